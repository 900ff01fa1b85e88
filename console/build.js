// Bundles src into the Go package that embeds it. With --check, fails if that is out of date.
import { build } from "esbuild";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const root = import.meta.dirname;
const assets = join(root, "../internal/httpapi/console/assets");

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: { console: "src/main.tsx" },
  outdir: assets,
  bundle: true,
  minify: true,
  write: false,
  metafile: true,
  preserveSymlinks: true, // so that it makes no difference where node_modules lies
  target: ["chrome123", "firefox120", "safari17.5"],
  loader: { ".sql": "text" },
  legalComments: "none",
  banner: { js: "/* Generated. The licences of the libraries in this file are in licenses.txt. */" },
});

function licenses() {
  const names = Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []);
  // dagre comes with its graph library built in.
  const notices = [...new Set([...names, "@dagrejs/graphlib"])].sort().map((name) => {
    const folder = join(root, "node_modules", name);
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${name} has no licence file`);
    return `${name}\n${"=".repeat(name.length)}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
  return ["Tenon's console includes these libraries.\n", ...notices].join("\n\n");
}

const files = new Map([
  ...outputFiles.map((file) => [basename(file.path), file.text]),
  ...["index.html", "icon.svg"].map((name) => [name, readFileSync(join(root, "src", name), "utf8")]),
  ["licenses.txt", licenses()],
]);

if (process.argv.includes("--check")) {
  const found = readdirSync(assets);
  if (found.length !== files.size || found.some((name) => readFileSync(join(assets, name), "utf8") !== files.get(name))) {
    console.error("The console's bundle is out of date: run `npm run build` in console/, and commit it.");
    process.exit(1);
  }
} else {
  rmSync(assets, { recursive: true, force: true });
  mkdirSync(assets);
  for (const [name, text] of files) writeFileSync(join(assets, name), text);
}
