import assert from "node:assert/strict";
import { eventually, scenario } from "./harness.js";

scenario("a newcomer goes through every page with the keyboard alone", "empty", async (user) => {
  const { page, press, tabTo, sees, look, focused } = user;
  const enter = async (name, key) => {
    await tabTo(name, key);
    await press("Enter");
  };
  await sees("Welcome to Tenon");
  await eventually(focused, "SQL");
  await look("welcome");
  await enter("Try sample data");
  await eventually(async () => (await user.cells("Result")).length, 5);

  await tabTo("Europe");
  await press("ArrowDown", "End", "Home", "Enter");
  assert.equal(await page.getByRole("dialog", { name: "region" }).locator("pre").textContent(), "Americas");
  await press("Escape");
  await eventually(focused, "Americas");
  await enter("Chart", "Shift+Tab");
  await page.getByRole("img", { name: "A chart of revenue" }).locator("canvas").waitFor();
  await look("chart");

  await press("ControlOrMeta+Shift+Enter");
  await sees("Slowest steps");
  await enter("Join inner");
  await sees("Estimated rows");
  await look("plan");

  await enter("Data", "Shift+Tab");
  await sees("foreign key");
  await enter("orders, table");
  await sees("Refers to customers (customer → id)");
  assert.equal(await page.locator(".edge.by-key").count(), 3);
  await look("data");
  await enter("Streams", "Shift+Tab");
  await eventually(async () => (await user.cells("Live rows")).map(([wood]) => wood), ["ash", "birch", "oak", "walnut"]);
  await enter("Cluster");
  await sees("A single node");
  await eventually(() => page.getByRole("region", { name: "Storage" }).innerText(), /orders\s+200,000/);
  await look("node");
});

scenario("the theme follows the system until one is chosen", "open", async ({ page, button, press }) => {
  const isDark = () => page.evaluate(() => /\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)[0] < 128);
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await button("Theme").press("Enter");
  await press("ArrowDown", "Enter");
  await page.reload();
  assert.equal(await isDark(), false);
});
