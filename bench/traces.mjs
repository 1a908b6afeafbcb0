// Times `passgate canary` on a million simulated spans against merely parsing their lines: node bench/traces.mjs [SPANS]
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { otlp, rollout } from "../test/support/traffic.mjs";

const SPANS = Number(process.argv[2] ?? 1e6);
const SPANS_PER_RUN = 6;
const REPEATS = 3;
const TARGET = { againstParsing: 2, megabytes: 512, tenfold: 12 };
const cli = resolve(process.env.PASSGATE_DIST ?? "dist", "cli.js");
const scratch = mkdtempSync(join(tmpdir(), "passgate-bench-"));

const SUITE = `
always: { must_call: [search_policies] }
canary:
  category: app.intent
  outcomes: { resolved: { attribute: app.resolved, good: true } }
`;
const PARSE = `
import { createReadStream, readdirSync } from "node:fs";
import { createInterface } from "node:readline";
for (const file of readdirSync(process.argv[2])) {
  for await (const line of createInterface({ input: createReadStream(process.argv[2] + "/" + file) })) JSON.parse(line);
}
`;
const REPORT_USAGE = `
if (require("node:worker_threads").isMainThread) {
  process.on("exit", () => require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage())));
}
`;

/**
 * Writes `spans` spans into `files` files, `batch` to a line. A run's spans go to the files in turn, as from several
 * services, so that with more than one file no trace is complete before the last is read.
 */
function writeExport(name, spans, { files, batch }) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  const waiting = Array.from({ length: files }, () => []);
  const flush = (file) => {
    let text = "";
    while (waiting[file].length > 0) text += `${JSON.stringify(otlp(waiting[file].splice(0, batch)))}\n`;
    appendFileSync(join(folder, `${file}.jsonl`), text);
  };
  const behave = ({ random }) => ({ attributes: { "app.resolved": random() < 0.9 } });
  for (const run of rollout(Math.ceil(spans / SPANS_PER_RUN), behave, { share: 0.1 })) {
    for (const [index, span] of run.entries()) if (waiting[index % files].push(span) === 3000) flush(index % files);
  }
  for (const file of waiting.keys()) flush(file);
  return folder;
}

function timed(args) {
  const started = performance.now();
  const { status, stdout, stderr, output } = spawnSync(process.execPath, ["-r", "./usage.cjs", ...args], {
    cwd: scratch,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    encoding: "utf8",
  });
  if (status !== 0 && status !== 3) throw new Error(`${args.join(" ")} exited ${status}:\n${stderr}${stdout}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output[3]);
  const seconds = (performance.now() - started) / 1000;
  return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, stdout };
}

function judged(folder, spans) {
  const flags = ["--stable", "v1", "--canary", "v2", "--suite", "suite.yaml", "--format", "json"];
  const result = timed([cli, "canary", folder, ...flags]);
  const { baseline, candidate } = JSON.parse(result.stdout).totals;
  if (baseline.runs + candidate.runs < (0.99 * spans) / SPANS_PER_RUN)
    throw new Error("Runs are missing from the verdict.");
  return result;
}

const least = (results, figure) => Math.min(...results.map((result) => result[figure]));

writeFileSync(join(scratch, "suite.yaml"), SUITE);
writeFileSync(join(scratch, "parse.mjs"), PARSE);
writeFileSync(join(scratch, "usage.cjs"), REPORT_USAGE);
console.log(
  "| Layout | Size | Parsing | passgate canary | Ratio | Ratio of CPU time | Peak memory | Against a tenth |",
);
console.log("|---|---|---|---|---|---|---|---|");
try {
  for (const [name, layout] of Object.entries({
    "A run on each line": { files: 1, batch: SPANS_PER_RUN },
    "Every trace spread over 3 files, 500 spans a line": { files: 3, batch: 500 },
  })) {
    const [whole, tenth] = [writeExport("whole", SPANS, layout), writeExport("tenth", SPANS / 10, layout)];
    const [parsing, full, small] = [[], [], []];
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      parsing.push(timed(["parse.mjs", whole]));
      full.push(judged(whole, SPANS));
      small.push(judged(tenth, SPANS / 10));
    }
    const size = readdirSync(whole).reduce((sum, file) => sum + statSync(join(whole, file)).size, 0) / 2 ** 20;
    const againstParsing = least(full, "seconds") / least(parsing, "seconds");
    const megabytes = Math.max(...full.map((result) => result.megabytes));
    const tenfold = least(full, "seconds") / least(small, "seconds");
    const cells = [
      name,
      `${size.toFixed(0)} MB`,
      ...[parsing, full].map((results) => `${least(results, "seconds").toFixed(1)} s`),
      `${againstParsing.toFixed(2)}×`,
      `${(least(full, "cpu") / least(parsing, "cpu")).toFixed(2)}×`,
      `${megabytes.toFixed(0)} MB`,
      `${tenfold.toFixed(1)}×`,
    ];
    console.log(`| ${cells.join(" | ")} |`);
    for (const [figure, value] of Object.entries({ againstParsing, megabytes, tenfold })) {
      if (value <= TARGET[figure]) continue;
      console.error(`${name}: ${figure} is ${value.toFixed(2)}, over the target of ${TARGET[figure]}.`);
      process.exitCode = 1;
    }
    for (const folder of [whole, tenth]) rmSync(folder, { recursive: true });
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
