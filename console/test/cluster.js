import { eventually, exec, markup, quoted, scenario } from "./harness.js";

scenario("the nodes of a cluster show what they have loaded", "cluster", async (user) => {
  const { page } = user;
  await exec(
    `CREATE TABLE ${quoted(markup)} AS SELECT n, n % 1000 AS k FROM generate_series(1, 400000) n;
    CREATE TABLE everywhere AS SELECT n FROM generate_series(1, 200000) n;
    ALTER TABLE everywhere SET (distribution = 'broadcast'); CREATE TABLE small AS SELECT 1 AS a`,
    "cluster",
  );
  await eventually(() => exec("SELECT min(num_replicas) FROM sys.segments", "cluster"), [["2"]]);
  await user.visit("Cluster");
  await user.sees("3 nodes");
  const card = (name) => () => page.getByRole("article", { name }).innerText();
  await eventually(card("data1"), /ready[^]*<img.*\s+(\d+) of \1/);
  await eventually(card("broker3"), /^[^<]*everywhere\s+(\d+) of \1$/);
  await user.look("cluster");
  await user.visit("Plan");
  await user.explain(`SELECT count(*) FROM ${quoted(markup)} a JOIN ${quoted(markup)} b ON a.k = b.n`);
  await page.locator(".step", { hasText: "Gather" }).first().waitFor();
  await user.look("cluster-plan");
});
