// Makes docs/console.png: the plan of the first join of `tenon demo`, on its tables.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { launch } from "./test/chromium.js";

const root = join(import.meta.dirname, "..");
const steps = readFileSync(join(root, "cmd/tenon/demo.sql"), "utf8").split("\n\n");
const isTable = (step) => step.includes("CREATE TABLE");

async function addressOf(server) {
  for await (const line of createInterface(server.stderr)) {
    const address = /console at (http[^"]+)/.exec(line)?.[1];
    if (address) return address;
  }
  throw new Error("the server did not start");
}

async function photograph(address) {
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
    await page.goto(`${address}#plan`);
    await page.getByRole("textbox", { name: "SQL" }).focus();
    await page.keyboard.insertText(steps.find((step) => !isTable(step)));
    await page.keyboard.press("ControlOrMeta+Shift+Enter");
    await page.getByRole("button", { name: "Fit to the window" }).click();
    await page.locator(".step > button", { hasText: "Join" }).last().click();
    await page.mouse.move(0, 0);
    await page.screenshot({ path: join(root, "docs/console.png") });
  } finally {
    await browser.close();
  }
}

const folder = mkdtempSync(join(tmpdir(), "tenon-screenshot-"));
try {
  const [tenon, data] = [join(folder, "tenon"), join(folder, "data")];
  execFileSync("go", ["build", "-o", tenon, "./cmd/tenon"], { cwd: root, stdio: "inherit" });
  execFileSync(tenon, ["sql", "--data", data, "-c", steps.filter(isTable).join("\n")]);
  const server = spawn(tenon, ["serve", "--data", data, "--pg", "127.0.0.1:0", "--http", "127.0.0.1:0"]);
  const ended = once(server, "exit");
  try {
    await photograph(await addressOf(server));
  } finally {
    server.kill();
    await ended;
  }
} finally {
  rmSync(folder, { recursive: true });
}
