// What passgate itself costs, beside promptfoo on the same work: node bench/overhead.mjs
// Needs Linux, Node 24 and the right to run `unshare -rn`, since promptfoo calls home whatever its settings.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const REPEATS = 5;
const cli = resolve(process.env.PASSGATE_DIST ?? "dist", "cli.js");
const scratch = mkdtempSync(join(tmpdir(), "passgate-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
if (Number.parseInt(process.versions.node, 10) < 24) throw new Error("Run this with Node 24, which promptfoo needs.");

// Node reads this file at every start, which would be charged to whoever starts more processes.
const measuredEnv = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const read = (path) => {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
};
const familyOf = (pid) => [
  pid,
  ...read(`/proc/${pid}/task/${pid}/children`).split(" ").filter(Boolean).flatMap(familyOf),
];
const megabytes = (pid, file, field) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(read(`/proc/${pid}/${file}`))?.[1] ?? 0) / 1024;

/** Runs Node with no network but loopback. Watching memory takes time, so it is done in runs of its own. */
async function measure(args, cwd, { watch = false } = {}) {
  const env = {
    ...measuredEnv,
    PROMPTFOO_DISABLE_TELEMETRY: "1",
    PROMPTFOO_DISABLE_UPDATE: "1",
    PROMPTFOO_CONFIG_DIR: join(scratch, "home"),
  };
  const log = join(scratch, "printed");
  const file = openSync(log, "w");
  const started = performance.now();
  const child = spawn(
    "unshare",
    ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", process.execPath, ...args],
    { cwd, env, stdio: ["ignore", file, file] },
  );
  const peak = { largest: 0, all: 0 };
  const sample = () => {
    const family = familyOf(child.pid);
    peak.largest = Math.max(peak.largest, ...family.map((pid) => megabytes(pid, "status", "VmHWM")));
    peak.all = Math.max(
      peak.all,
      family.reduce((sum, pid) => sum + megabytes(pid, "smaps_rollup", "Pss"), 0),
    );
  };
  const timer = watch && setInterval(sample, 25);
  const [status] = await once(child, "close");
  clearInterval(timer);
  const printed = read(log);
  if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}:\n${printed}`);
  return { seconds: (performance.now() - started) / 1000, printed, ...peak };
}

function folderOf(name, files) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
  return folder;
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function gateOn(name, { cases, trials, concurrency, agent = 'export default async () => "ok";' }) {
  const suite = {
    agent: { module: "./agent.mjs", concurrency },
    gate: { k: trials, max_trials: trials },
    cases: times(cases, (index) => ({
      id: `case-${index}`,
      input: `Question ${index}`,
      expect: { reply: { contains: "ok" } },
    })),
  };
  const cwd = folderOf(name, { "agent.mjs": agent, "passgate.yaml": JSON.stringify(suite) });
  const commit = "git init -qb main && git add . && git -c user.name=b -c user.email=b@example.com commit -qm start";
  execFileSync("sh", ["-c", commit], { cwd });
  const runs = () =>
    ["baseline", "candidate"].flatMap((side) =>
      read(join(cwd, `.passgate/${name}/${side}.jsonl`))
        .trim()
        .split("\n"),
    );
  return async (options) => {
    rmSync(join(cwd, ".passgate"), { recursive: true, force: true });
    const result = await measure([cli, "run"], cwd, options);
    if (runs().length !== 2 * cases * trials) throw new Error(`${name} ran ${runs().length} trials.`);
    return { ...result, runs };
  };
}

function promptfoo() {
  const home = resolve(".cache/promptfoo");
  const manifest = join(home, "node_modules/promptfoo/package.json");
  if (!existsSync(manifest)) execFileSync("npm", ["install", "--prefix", home, "--ignore-scripts", "promptfoo@0.123"]);
  const { bin, version } = JSON.parse(read(manifest));
  const provider = (id) =>
    `export default class { id() { return "${id}"; } async callApi() { return { output: "ok" }; } }`;
  const config = {
    prompts: ["{{input}}"],
    providers: ["file://baseline.mjs", "file://candidate.mjs"],
    tests: times(80, (index) => ({
      vars: { input: `Question ${index}` },
      assert: [{ type: "contains", value: "ok" }],
    })),
  };
  const cwd = folderOf("promptfoo", {
    "baseline.mjs": provider("baseline"),
    "candidate.mjs": provider("candidate"),
    "promptfooconfig.json": JSON.stringify(config),
  });
  const args = [
    join(manifest, "..", bin.promptfoo),
    ..."eval --no-cache --no-write --no-table --repeat 40 -j 4".split(" "),
  ];
  const run = async (options) => {
    const result = await measure(args, cwd, options);
    // Its summary is sometimes lost at shutdown, but it exits with 0 only if every trial passed.
    if (!/Running 6,?400 test cases/.test(result.printed))
      throw new Error(`promptfoo did not run 6,400 trials:\n${result.printed}`);
    return result;
  };
  return { version, run };
}

/** The median of each contender's `figure`, taking turns so that a busy moment hits all alike. */
async function medians(contenders, figure = ({ seconds }) => seconds, repeats = REPEATS) {
  const figures = contenders.map(() => []);
  for (let round = 0; round < repeats; round++) {
    for (const [index, contender] of contenders.entries()) figures[index].push(figure(await contender()));
  }
  return figures.map(median);
}

const rival = promptfoo();
const small = gateOn("small", { cases: 80, trials: 40, concurrency: 4 });
const large = gateOn("large", { cases: 800, trials: 40, concurrency: 4 });
const [ours, theirs] = await medians([small, rival.run]);
const { seconds: tenfold } = await large();
const [ourPeak, theirPeak] = [await small({ watch: true }), await rival.run({ watch: true })];

const agent = 'export default () => new Promise((resolve) => setTimeout(resolve, 200, "ok"));';
const lookSeconds = ({ runs }) => {
  const spans = runs()
    .map((line) => JSON.parse(line))
    .map(({ time, latency }) => [Date.parse(time) / 1000, latency]);
  return Math.max(...spans.map(([start, latency]) => start + latency)) - Math.min(...spans.map(([start]) => start));
};
const [look] = await medians([gateOn("sleepy", { cases: 40, trials: 4, concurrency: 16, agent })], lookSeconds);
const ideal = (320 * 0.2) / 16;

const startOf = (args) => () => {
  const started = performance.now();
  spawnSync(process.execPath, args, { env: measuredEnv });
  return performance.now() - started;
};
const [version, bare] = await medians([startOf([cli, "--version"]), startOf(["-e", "0"])], Number, 41);

const rows = [
  ["6,400 no-op trials", ours, `promptfoo ${rival.version}`, theirs, "s", 0.2],
  ["Their memory, largest process", ourPeak.largest, "promptfoo", theirPeak.largest, "MB", 0.5],
  ["Their memory, all processes (PSS)", ourPeak.all, "promptfoo", theirPeak.all, "MB", 0.5],
  ["64,000 no-op trials", tenfold, "6,400 trials", ours, "s", 12],
  ["A look of 320 trials of 200 ms, 16 at once", look, "the ideal", ideal, "s", 1.1],
  ["`--version`", version, "bare Node", bare, "ms", 2],
];
console.log("| Work | passgate | Against | Ratio | Target |\n|---|---|---|---|---|");
for (const [work, value, name, other, unit, target] of rows) {
  const shown = (figure) => `${figure.toFixed(unit === "s" ? 2 : 0)} ${unit}`;
  const missed = value / other > target;
  console.log(
    `| ${work} | ${shown(value)} | ${name}: ${shown(other)} | ${(value / other).toFixed(2)} | at most ${target}${missed ? " (missed)" : ""} |`,
  );
  if (missed) process.exitCode = 1;
}
