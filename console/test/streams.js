import { addresses, eventually, exec, literal, markup, quoted, scenario } from "./harness.js";

scenario("streams show their lag and rejected messages, and a view updates", "open", async (user) => {
  const { page, button, seesRows, sees } = user;
  await user.visit("Streams");
  await sees("Nothing is streaming in");
  await user.look("no-streams");
  await exec(`CREATE TABLE events (id bigint PRIMARY KEY, note text);
    CREATE MATERIALIZED VIEW ${quoted(`live${markup}`)} AS SELECT id AS ${quoted(markup)}, note FROM events;
    CREATE SUBSCRIPTION ${quoted(markup)} CONNECTION 'kafka://${addresses.kafka}' PUBLICATION events WITH (table = 'events')`);
  await page.reload();
  await eventually(() => page.getByRole("row", { name: "events → events" }).innerText(), /running\s+0\s+\S+\s+3\s+1$/);
  await eventually(
    async () => (await user.cells("Rejected messages"))[0]?.[1],
    `<img src="http://127.0.0.1:1/" onerror=alert(1)> é`,
  );

  const second = ["2", "NULL"];
  await seesRows([["1", "NULL"], second], "Live rows");
  await exec(`UPDATE events SET id = 9007199254740993, note = ${literal(markup)} WHERE id = 1`);
  const changed = ["9007199254740993", markup];
  await seesRows([second, changed], "Live rows");
  await user.look("streams");
  await page.getByRole("grid", { name: "Live rows" }).getByRole("button", { name: "<img" }).click();
  await seesRows([changed, second], "Live rows");
  await button("Changes").click();
  await seesRows([changed, ["1", "NULL"]], "Latest changes");
});
