// Builds src/ into a folder that runs with no install: node .ci/bundle.mjs [FOLDER]
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { writeLicences } from "./bundle/licences.mjs";
import { priceListAsJson } from "./bundle/price-list.mjs";
import { writeSchema } from "./bundle/schema.mjs";
import { writeTypes } from "./bundle/types.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(root, process.argv[2] ?? "dist");
const sources = readdirSync(join(root, "src"), { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && !entry.name.endsWith(".pyc"))
  .map((entry) => join(entry.parentPath, entry.name))
  .sort();
// Names are kept, so that a stack trace in a bug report can be read.
const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  preserveSymlinks: true,
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "none",
  lineLimit: 500,
  entryNames: "[name]",
  metafile: true,
};
// Importing one of Node's modules evaluates all its lazy exports: node:http alone loads undici. Requiring it does not.
const requireBuiltins = {
  name: "require-builtins",
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace: "builtin" } : undefined,
    );
    // esbuild looks at each of a module's own properties, which in Node 24 loads those of node:util.
    build.onLoad({ filter: /^node:util$/, namespace: "builtin" }, () => ({
      contents: 'module.exports = Object.create(require("node:util"));',
    }));
    build.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
  },
};
// Bundled CommonJS libraries call require for Node's own modules.
const REQUIRE =
  'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';
const forNode = {
  plugins: [requireBuiltins, priceListAsJson],
  ...common,
  platform: "node",
  target: "node20",
  format: "esm",
  external: ["@huggingface/transformers"],
  banner: { js: REQUIRE },
};
const ending = (suffix) => sources.filter((file) => file.endsWith(suffix));

rmSync(outdir, { recursive: true, force: true });
// Everything lands in one flat folder, so any module finds a worker or an asset beside import.meta.url.
const builds = await Promise.all([
  build({
    ...forNode,
    splitting: true,
    // A thread is started once, and shares the command's code.
    entryPoints: [...sources.filter((file) => /\/src\/(cli|action|index)\.ts$/.test(file)), ...ending(".thread.ts")],
  }),
  // A worker is started many times, and one file loads faster than several.
  build({ ...forNode, entryPoints: ending(".worker.ts") }),
  build({ ...common, entryPoints: ending(".browser.ts"), format: "iife", target: "es2022" }),
]);
// Only a file that holds esbuild's own wrapper of require needs it, and a command loads a hundred others.
for (const file of readdirSync(outdir).map((name) => join(outdir, name))) {
  const text = readFileSync(file, "utf8");
  if (!/\btypeof\s+require\b/.test(text)) writeFileSync(file, text.replace(`${REQUIRE}\n`, ""));
}
for (const asset of sources.filter((file) => !file.endsWith(".ts"))) copyFileSync(asset, join(outdir, basename(asset)));
// The folder also runs where it is vendored, under a package.json that is not passgate's.
writeFileSync(join(outdir, "package.json"), '{ "type": "module" }\n');
writeLicences(
  root,
  outdir,
  builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
);
writeTypes(root, outdir);
await writeSchema(forNode, outdir);
