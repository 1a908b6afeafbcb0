// Simulated exports, and `passgate canary` timed on them, for traces.mjs and state.mjs.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { otlp, rollout } from "../../test/support/traffic.mjs";

export const SPANS_PER_RUN = 6;
const cli = resolve(process.env.PASSGATE_DIST ?? "dist", "cli.js");
export const scratch = mkdtempSync(join(tmpdir(), "passgate-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const SUITE = `
always: { must_call: [search_policies] }
canary:
  category: app.intent
  outcomes: { resolved: { attribute: app.resolved, good: true } }
`;
const REPORT_USAGE = `
if (require("node:worker_threads").isMainThread) {
  process.on("exit", () => require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage())));
}
`;

writeFileSync(join(scratch, "suite.yaml"), SUITE);
writeFileSync(join(scratch, "usage.cjs"), REPORT_USAGE);

/**
 * Writes the `first` of `runs` runs into `files` files, `batch` spans to a line; `add` appends the rest. A run's spans
 * go to the files in turn, as from several services, so that with more than one file no trace is complete before the
 * last is read.
 */
export function writeExport(name, runs, { files, batch }, first = runs) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  const waiting = Array.from({ length: files }, () => []);
  const flush = (file) => {
    let text = "";
    while (waiting[file].length > 0) text += `${JSON.stringify(otlp(waiting[file].splice(0, batch)))}\n`;
    appendFileSync(join(folder, `${file}.jsonl`), text);
  };
  const behave = ({ random }) => ({ attributes: { "app.resolved": random() < 0.9 } });
  const all = rollout(Math.ceil(runs), behave, { share: 0.1 });
  function add(count = runs) {
    for (let left = count; left > 0; left--) {
      for (const [index, span] of all.next().value?.entries() ?? [])
        if (waiting[index % files].push(span) === 3000) flush(index % files);
    }
    for (const file of waiting.keys()) flush(file);
  }
  add(first);
  return { folder, add };
}

export const sizeOf = (folder) =>
  readdirSync(folder).reduce((sum, file) => sum + statSync(join(folder, file)).size, 0) / 2 ** 20;

export function timed(args) {
  const started = performance.now();
  const { status, stdout, stderr, output } = spawnSync(process.execPath, ["-r", "./usage.cjs", ...args], {
    cwd: scratch,
    // Node reads this file at every start, which is no work of passgate's.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    encoding: "utf8",
  });
  if (status !== 0 && status !== 3) throw new Error(`${args.join(" ")} exited ${status}:\n${stderr}${stdout}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output[3]);
  const seconds = (performance.now() - started) / 1000;
  return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, stdout };
}

export function judged(folder, runs, ...more) {
  const flags = ["--stable", "v1", "--canary", "v2", "--suite", "suite.yaml", "--format", "json", ...more];
  const result = timed([cli, "canary", folder, ...flags]);
  const verdict = JSON.parse(result.stdout);
  const { baseline, candidate } = verdict.totals;
  if (baseline.runs + candidate.runs < 0.99 * runs) throw new Error("Runs are missing from the verdict.");
  return { ...result, verdict };
}

export const least = (results, figure) => Math.min(...results.map((result) => result[figure]));
