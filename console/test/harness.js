// The tests are started by those of internal/httpapi/console, which run the servers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch } from "./chromium.js";

export const addresses = JSON.parse(process.env.TENON_TEST_ADDRESSES);
/** It would run a script, or ask another origin for a picture, if it were ever taken for HTML. */
export const markup = `<img src=//127.0.0.1:1 onerror=alert(1)>"'\\`;
export const quoted = (name) => `"${name.replaceAll('"', '""')}"`;
export const literal = (text) => `'${text.replaceAll("'", "''")}'`;

const patience = 30_000;
const browser = await launch();
// One profile for all, whose caches save much time.
const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
after(() => browser.close());

/** Runs a script as another client would, and returns the rows of its last statement. */
export async function exec(sql, server = "open") {
  const call = async (method, path, body) => {
    const options = { method, headers: { "X-Tenon-Console": "none" }, body: JSON.stringify(body) };
    return (await fetch(`${addresses[server]}console/${path}`, options)).json();
  };
  const tab = await call("POST", "tabs");
  const last = (await call("POST", `tabs/${tab}/run`, { sql })).outcomes.at(-1);
  await call("DELETE", `tabs/${tab}`);
  assert.equal(last.failure, undefined);
  return last.result?.first.rows;
}

/** Waits until something that is read again and again is as wanted. */
export async function eventually(read, wanted) {
  for (const deadline = Date.now() + patience; ;) {
    const got = await read();
    try {
      return wanted instanceof RegExp ? assert.match(got, wanted) : assert.deepEqual(got, wanted);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

function userOf(page) {
  const editor = page.getByRole("textbox", { name: "SQL" });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const write = async (sql) => {
    await editor.press("ControlOrMeta+a");
    await page.keyboard.insertText(sql);
  };
  const submit = async (sql, keys, route) => {
    await write(sql);
    const replied = page.waitForResponse(`**/${route}`);
    await press(keys);
    await (await replied).finished();
    await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
  };
  const cells = (name) =>
    page
      .getByRole("grid", { name, exact: true })
      .locator("tbody tr")
      .evaluateAll((rows) => rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent)));
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  return {
    page,
    editor,
    press,
    write,
    cells,
    focused,
    run: (sql) => submit(sql, "ControlOrMeta+Enter", "run"),
    explain: (sql) => submit(sql, "ControlOrMeta+Shift+Enter", "explain"),
    button: (name) => page.getByRole("button", { name, exact: true }),
    visit: (name) => page.getByRole("link", { name, exact: true }).click(),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    seesRows: (rows, name = "Result") => eventually(() => cells(name), rows),
    async tabTo(name, key = "Tab") {
      for (let presses = 0; !(await focused()).startsWith(name); presses++) {
        assert.ok(presses < 100, `${key} never reaches ${name}`);
        await press(key);
      }
    },
    /** Saves a picture in each theme, if TENON_TEST_SCREENSHOTS names a folder. */
    async look(name) {
      const folder = process.env.TENON_TEST_SCREENSHOTS;
      for (const colorScheme of folder ? ["dark", "light"] : []) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
      }
    },
  };
}

/** Is a test in a new tab. It fails if the page has an error, opens a dialog or asks another origin for anything. */
export function scenario(title, server, steps) {
  test(title, async () => {
    const page = await context.newPage();
    const faults = [];
    page.setDefaultTimeout(patience);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    // What the security policy blocks is reported here. So is each refusal by the server, which is no fault.
    page.on("console", (message) => /status of 4\d\d/.test(message.text()) || faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(addresses[server]) || faults.push(`request: ${request.url()}`));
    try {
      await page.goto(addresses[server]);
      await steps(userOf(page));
      assert.deepEqual(faults, []);
    } catch (error) {
      console.error(faults, await page.locator("body").innerText());
      throw error;
    } finally {
      await page.evaluate(() => localStorage.clear());
      await page.close();
    }
  });
}
