import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { eventually, exec, literal, markup, quoted, scenario } from "./harness.js";

scenario("names and values are shown, completed and quoted as they are", "open", async (user) => {
  const { page, editor, press, seesRows, button } = user;
  const [table, column] = [`odd${markup}`, `col${markup}`];
  await user.run(`CREATE TABLE ${quoted(table)} (${quoted(column)} text, "select" numeric(38,9), big bigint);
    INSERT INTO ${quoted(table)} VALUES (${literal(markup)}, 12345678901234567890123456789.123456789, 9007199254740993), ('', NULL, 1)`);
  await user.sees("2 rows inserted");
  await user.look("script");
  await page.locator("summary", { hasText: table }).click();
  await button("Show rows").click();
  await seesRows([
    [markup, "12345678901234567890123456789.123456789", "9007199254740993"],
    ["", "NULL", "1"],
  ]);
  await user.look("grid");
  await button("Chart").click();
  await page.locator(".u-over").hover({ position: { x: 200, y: 50 } });
  await eventually(() => page.locator(".u-value").allTextContents(), [markup, "9007199254740993"]);

  const complete = async (typed, offered) => {
    await page.keyboard.type(typed);
    await page.getByRole("option", { name: offered }).first().waitFor();
    await press("Tab");
  };
  await user.write("SELECT 1 FROM ");
  await complete("odd", table);
  await page.keyboard.type(" o");
  await page.getByRole("option").first().waitFor();
  await press("Enter");
  await complete("WHERE o.sele", "select");
  await complete(' > 0 AND "col', column);
  assert.equal(await editor.innerText(), `SELECT 1 FROM ${quoted(table)} o\nWHERE o."select" > 0 AND ${quoted(column)}`);
});

scenario("an error is marked in place, and the history keeps no password", "open", async (user) => {
  const { page, editor, sees, run } = user;
  await run("CREATE USER bob PASSWORD 'hidden'");
  await run("SELECT '😀é';\nSELECT '😀', totl FROM (SELECT 1 AS total) t; SELECT 3");
  assert.equal(await page.locator(".cm-lintRange-error").textContent(), "totl");
  for (const text of ["line 2, column 13 · SQLSTATE 42703", 'Did you mean "total"?', "The statement after it was not run"])
    await sees(text);
  await user.look("error");
  await user.button("Show 1 row").click();
  await user.seesRows([["😀é"]]);

  await run("SELECT 42");
  await page.reload();
  assert.equal(await editor.innerText(), "SELECT 42");
  await user.button("History").click();
  await page.getByRole("button", { name: "totl" }).click();
  assert.match(await editor.innerText(), /^SELECT '😀é'/);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /hidden/);
});

scenario("a result of any size pages, and a query can be cancelled", "open", async (user) => {
  const { page, button, sees, press } = user;
  await user.run("SELECT * FROM generate_series(1, 1000000000000)");
  await sees("At least");
  await button("Next page").click();
  await eventually(
    async () => (await user.cells("Result")).flat(),
    Array.from({ length: 100 }, (_, i) => String(101 + i)),
  );

  const endless = "SELECT count(*) FROM generate_series(1, 1000000000000)";
  await user.write(endless);
  await press("ControlOrMeta+Enter");
  await button("Cancel").waitFor();
  await user.look("running");
  await press("Escape");
  await sees("Cancelled");

  await user.run("SELECT 1");
  await user.write(endless);
  await button("Run").click();
  await user.visit("Cluster");
  await page.getByRole("row", { name: endless }).getByRole("button").click();
  await user.visit("Query");
  await sees("Cancelled");
});

scenario("paging and downloads do not write again", "open", async ({ page, run, button, sees }) => {
  await run(
    `CREATE TABLE once (n bigint, code text); INSERT INTO once SELECT n, '00' || n FROM generate_series(1, 30050) n RETURNING *`,
  );
  await button("Last page").click();
  await sees("30,001–30,050");
  await sees("30,050 rows, the first in");
  const download = async (name) => {
    const started = page.waitForEvent("download");
    await button("Download").click();
    await page.getByRole("menuitem", { name }).click();
    return (await started).path();
  };
  const [csv, sheet] = [
    readFileSync(await download("Exact values"), "utf8"),
    readFileSync(await download("spreadsheets"), "utf8"),
  ];
  assert.ok(csv.startsWith("n,code\n1,001\n") && csv.endsWith("\n30050,0030050\n"));
  assert.ok(sheet.startsWith('\ufeff"n","code"\r\n1,"=""001"""\r\n'));
  const parquet = literal(await download("Parquet"));
  assert.deepEqual(await exec(`SELECT count(*), (SELECT count(*) FROM once) FROM read_parquet(${parquet})`), [
    ["30050", "30050"],
  ]);

  await run("SELECT interval '-1 day'");
  await button("Download").click();
  await page.getByRole("menuitem", { name: "Parquet" }).click();
  await eventually(() => page.getByRole("alert").innerText(), /interval/);
});

scenario("nothing runs outside a transaction whose session has ended", "open", async ({ page, run, button, sees, seesRows }) => {
  let tab;
  page.on("request", (request) => (tab = /.*tabs\/\w+/.exec(request.url())?.[0] ?? tab));
  const endSession = () => fetch(tab, { method: "DELETE", headers: { "X-Tenon-Console": "none" } });
  await run("CREATE TABLE kept (a int); BEGIN; INSERT INTO kept VALUES (1)");
  await button("Commit").click();
  await page.getByText("In a transaction").waitFor({ state: "detached" });
  await endSession();
  await run("BEGIN; TABLE kept");
  await seesRows([["1"]]);
  await endSession();
  await run("DELETE FROM kept");
  await sees("nothing was run");
  assert.deepEqual(await exec("TABLE kept"), [["1"]]);
});

scenario("a double click or a held key runs a write once", "open", async (user) => {
  const { page, button, run, write } = user;
  const { keyboard, mouse } = page;
  /** Repeats a gesture only when the statement that it started has ended. */
  const twice = async (first, again = first) => {
    await write("INSERT INTO clicks VALUES (1)");
    const replied = page.waitForResponse("**/run");
    await first();
    await (await replied).finished();
    await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
    await again();
    await keyboard.up("Enter");
    await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
  };
  await run("CREATE TABLE clicks (a int)");
  await twice(
    () => button("Run").click(),
    () => mouse.down({ clickCount: 2 }).then(() => mouse.up({ clickCount: 2 })),
  );
  await twice(() =>
    button("Run")
      .focus()
      .then(() => keyboard.down("Enter")),
  );
  await twice(() => keyboard.down("ControlOrMeta").then(() => keyboard.down("Enter")));
  await keyboard.up("ControlOrMeta");
  await run("SELECT count(*) FROM clicks");
  await user.seesRows([["3"]]);
});
