import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Writes the declarations that the library's exports reach, and no others. */
export function writeTypes(root, outdir) {
  const all = mkdtempSync(join(tmpdir(), "passgate-types-"));
  const options =
    "--ignoreConfig --strict --module nodenext --types node --noCheck --declaration --emitDeclarationOnly";
  const flags = [...options.split(" "), "--rootDir", ".", "--outDir", all, "src/index.ts"];
  execFileSync(join(root, "node_modules/.bin/tsc"), flags, { cwd: root, stdio: "inherit" });
  const reached = new Set(["index.d.ts"]);
  for (const file of reached) {
    const source = join(all, "src", file);
    for (const [, specifier] of readFileSync(source, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)) {
      if (!specifier.startsWith("."))
        throw new Error(`${file} needs the types of ${specifier}, which users do not have.`);
      reached.add(join(dirname(file), specifier).replace(/\.js$/, ".d.ts"));
    }
    cpSync(source, join(outdir, "types", file));
  }
  rmSync(all, { recursive: true });
}
