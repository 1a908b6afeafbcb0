// What the benchmarks with real weights share.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parse, stringify } from "yaml";

const cli = resolve(process.env.PASSGATE_DIST ?? "dist", "cli.js");

/** A copy of one of the shipped suites. It is kept, since it takes minutes to fill and its reports are worth reading. */
export function scratchSuite(name) {
  const dir = mkdtempSync(join(tmpdir(), `passgate-${name}-`));
  cpSync(new URL(`../../suites/${name}`, import.meta.url), dir, { recursive: true });
  console.error(`Working in ${dir}`);
  const read = (file) => readFileSync(join(dir, file), "utf8");
  const write = (file, text) => writeFileSync(join(dir, file), text);
  return {
    dir,
    read,
    write,
    editSuite(change) {
      const suite = parse(read("passgate.yaml"));
      change(suite);
      write("passgate.yaml", stringify(suite));
    },
    /** Runs the real command, and returns what it prints as JSON. */
    passgate(...args) {
      const options = { cwd: dir, stdio: ["ignore", "pipe", "inherit"], encoding: "utf8" };
      const { status, stdout } = spawnSync(process.execPath, [cli, ...args, "--format", "json"], options);
      if (status === 2) process.exit(2);
      return JSON.parse(stdout);
    },
  };
}

/** The model that the command line gives as YAML, such as '{ local: /models/smol, dtype: q8 }'. */
export function modelArgument() {
  return parse(process.argv[2] ?? "{ local: default }");
}

export function printTable(header, rows) {
  for (const cells of [header, header.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
  console.log();
}

export const percent = (share) => `${Math.round(100 * share)}%`;
