import assert from "node:assert/strict";
import { scenario } from "./harness.js";

scenario("a server with passwords has a login, and a user's rights hold", "locked", async (user) => {
  const { page, button, sees, run } = user;
  await page.getByLabel("User").fill("ann");
  await page.getByLabel("Password").fill("wrong");
  await user.press("Enter");
  await sees("the user or the password is wrong");
  await user.look("login");
  await page.keyboard.type("hers\n");
  await run("SELECT current_user, a FROM shown");
  await user.seesRows([["ann", "1"]]);
  const download = page.waitForEvent("download");
  await button("Download").click();
  await user.press("Enter");
  assert.equal(await (await download).failure(), null);

  await page.reload();
  await run("TABLE hidden");
  await sees("permission denied for table hidden");
  await page.locator("input[type=file]").setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("a\n1\n") });
  await sees("may not create or write any table");
  await user.press("Escape");

  await button("Log out").click();
  await page.getByLabel("Password").fill("secret");
  await user.press("Enter");
  await button("History").click();
  await sees("What you run is listed here");
  await run("ALTER USER ann NOLOGIN; TABLE hidden");
  await sees("No rows");
  await button("Log out").click();
  await button("Log in").waitFor();
  await page.reload();
  await button("Log in").waitFor();
});
