// Builds src/ into a folder that runs with no install: node .ci/bundle.mjs [FOLDER]
import { copyFileSync, existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(root, process.argv[2] ?? "dist");
const sources = readdirSync(join(root, "src"), { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && !entry.name.endsWith(".pyc"))
  .map((entry) => join(entry.parentPath, entry.name))
  .sort();
const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  minify: true,
  lineLimit: 500,
  entryNames: "[name]",
  metafile: true,
};

rmSync(outdir, { recursive: true, force: true });
// Everything lands in one flat folder, so any module finds a worker or an asset beside import.meta.url.
await build({
  ...common,
  entryPoints: [
    ...["cli", "action", "index"].map((name) => join(root, "src", `${name}.ts`)).filter(existsSync),
    ...sources.filter((file) => file.endsWith(".worker.ts")),
  ],
  platform: "node",
  target: "node20",
  format: "esm",
  splitting: true,
  external: ["@huggingface/transformers"],
  // Bundled CommonJS libraries call require for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
});
await build({
  ...common,
  entryPoints: sources.filter((file) => file.endsWith(".browser.ts")),
  format: "iife",
  target: "es2022",
});
for (const asset of sources.filter((file) => !file.endsWith(".ts"))) copyFileSync(asset, join(outdir, basename(asset)));
