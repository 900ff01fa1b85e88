import assert from "node:assert/strict";
import { eventually, exec, literal, markup, quoted, scenario } from "./harness.js";

scenario("a plan has rows, times, strategies and advice that can be followed", "open", async (user) => {
  const { page, button, sees } = user;
  const large = quoted(`large${markup}`);
  await exec(`CREATE TABLE ${large} AS SELECT n::text AS k, n AS v FROM generate_series(1, 200000) n;
    CREATE TABLE few AS SELECT * FROM (VALUES ('1'), ('2'), (${literal(markup)})) AS v (k)`);
  await user.visit("Plan");
  await sees("See how a query runs");
  await user.explain(`DROP TABLE few; SELECT v FROM few JOIN ${large} l USING (k)`);
  const join = page.locator(".step", { hasText: "Join inner" });
  assert.match(await join.innerText(), /Join inner\s+\w+\s+[<\d. ]+ms[^]*Keys with no match[^]*<img/);
  assert.ok((await page.locator(".canvas text").allTextContents()).includes("2 rows"));
  await user.look("advice");
  await button("Outline").click();
  await page.getByRole("row", { name: "Scan few" }).waitFor();
  await user.look("outline");

  await button("Put in the editor").click();
  assert.ok((await user.editor.innerText()).endsWith(`CREATE INDEX ON ${large} USING hash (k);`));
  await button("Run it").click();
  await button("Explain again").click();
  await eventually(() => join.locator(".badge").textContent(), "index");
});

scenario("explaining a write does not make it", "open", async ({ explain, button, sees }) => {
  await exec("CREATE TABLE safe AS SELECT 1 AS a");
  await explain("EXPLAIN ANALYZE DELETE FROM safe");
  await sees("Estimates only");
  await button("Run it, then roll back").click();
  await sees("was rolled back");
  assert.deepEqual(await exec("TABLE safe"), [["1"]]);
});
