import { chromium } from "playwright-core";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

function executable() {
  const folders = process.env.PATH.split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((dir) => join(dir, name)));
  const found = process.env.TENON_TEST_CHROMIUM || candidates.find(existsSync);
  if (!found) throw new Error("there is no Chromium on the PATH: install it, or set TENON_TEST_CHROMIUM");
  return found;
}

export const launch = () =>
  chromium.launch({
    executablePath: executable(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
