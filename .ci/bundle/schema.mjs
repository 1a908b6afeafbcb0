import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const SOURCE = `
import * as z from "zod";
import { suiteSchema } from "./src/suite/schema.ts";
export default z.toJSONSchema(suiteSchema, { io: "input", target: "draft-7" });`;

/** Writes the JSON Schema for editors, from the definition that suites are checked against. */
export async function writeSchema({ outdir: _, ...options }, outdir) {
  const outfile = join(outdir, "schema.mjs");
  await build({ ...options, outfile, stdin: { contents: SOURCE, resolveDir: options.absWorkingDir } });
  const { default: schema } = await import(pathToFileURL(outfile));
  rmSync(outfile);
  writeFileSync(join(outdir, "suite.schema.json"), `${JSON.stringify(schema, null, 2)}\n`);
}
