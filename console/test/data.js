import assert from "node:assert/strict";
import { eventually, exec, markup, quoted, scenario } from "./harness.js";

scenario("a dropped file shows its types, and loads", "open", async (user) => {
  const { page, button, sees } = user;
  const csv = `id,${quoted(markup)},price,day\n1,${quoted(markup)},1.5,01/02/2024\n2,007,2.25,03/04/2024\n`;
  const dataTransfer = await page.evaluateHandle(
    ([text, name]) => {
      const data = new DataTransfer();
      data.items.add(new File([text], name));
      return data;
    },
    [csv, `${markup}.csv`],
  );
  await user.editor.dispatchEvent("dragenter", { dataTransfer });
  await sees("Drop the file");
  await user.editor.dispatchEvent("drop", { dataTransfer });
  await eventually(() => page.getByRole("alert").innerText(), /01\/02\/2024[^]*under “Dates”/);
  await user.look("load-error");
  await page.getByLabel("Dates").selectOption("day/month/year");
  await eventually(() => page.locator(".choices option:checked").allTextContents(), ["bigint", "text", "numeric(18,2)", "date"]);
  await page.getByLabel("Type of price").selectOption("text");
  await sees(/^1\.5$/);
  await page.getByLabel("id is in the primary key").check();
  await page.getByLabel("Table", { exact: true }).fill(`new${markup}`);
  await user.look("load");
  await button("Create the table").click();
  await sees(`Loaded 2 rows into new${markup}`);
  await button("Show rows").click();
  await user.seesRows([
    ["1", markup, "1.5", "2024-02-01"],
    ["2", "007", "2.25", "2024-04-03"],
  ]);
});

scenario("tables are drawn and listed with their keys, and a chosen file adds to one", "open", async (user) => {
  const { page, button, sees } = user;
  const [parent, child] = [`mother${markup}`, `child${markup}`];
  await exec(`CREATE SCHEMA "a.b"; CREATE TABLE "a.b".${quoted(parent)} (id int PRIMARY KEY, up int REFERENCES "a.b".${quoted(parent)}, zip text);
    CREATE TABLE ${quoted(child)} (${quoted(markup)} int REFERENCES "a.b".${quoted(parent)})`);
  await user.visit("Data");
  await button(`${child}, table`).click();
  await sees(`Refers to a.b.${parent} (${markup} → id)`);
  const box = await button(`a.b.${parent}, table`).boundingBox();
  const label = await page.locator(".canvas text", { hasText: /^up$/ }).boundingBox();
  assert.ok(label.x > box.x && label.y < box.y, "a key to its own table is drawn on top of it");
  await user.look("diagram");
  await button("List").click();
  await page.getByRole("searchbox").fill("child");
  await eventually(
    () => page.getByRole("table").locator("tbody :is(th, td)").allTextContents(),
    [child, "table", "0", "1", `a.b.${parent}`],
  );

  const asked = page.waitForEvent("filechooser");
  await button("Load a file").press("Enter");
  await (await asked).setFiles({ name: "more.csv", mimeType: "text/csv", buffer: Buffer.from("ZIP,Id\n1.50,7\n2.125,8\n") });
  await page.getByLabel("Type of Id").waitFor();
  await page.getByLabel("Schema").selectOption("a.b");
  await page.getByLabel("Table", { exact: true }).fill(parent);
  await button("Add the rows").click();
  await sees("Loaded 2 rows");
  assert.deepEqual(await exec(`SELECT zip FROM "a.b".${quoted(parent)} ORDER BY id`), [["1.50"], ["2.125"]]);
});
