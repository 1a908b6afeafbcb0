// Sets the catch rates that `passgate plan` predicts beside those measured on the simulated refund agent.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { seeded } from "../test/support/traffic.mjs";

const dist = resolve(process.env.PASSGATE_DIST ?? "dist");
const { gate } = await import(pathToFileURL(join(dist, "index.js")).href);
const [POOL, PILOT, PILOTS, REPEATS] = [48, 8, 3, 300];

const folder = mkdtempSync(join(tmpdir(), "passgate-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
const read = (file) => readFileSync(join(folder, file), "utf8");
const write = (file, text) => writeFileSync(join(folder, file), text);
const git = (...args) =>
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", ...args], { cwd: folder });

function passgate(...args) {
  const command = [join(dist, "cli.js"), ...args, "--format", "json"];
  const { stdout, stderr } = spawnSync(process.execPath, command, { cwd: folder, encoding: "utf8", maxBuffer: 1e8 });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

// One long real run records the agent as it is, and with a model that slips far more often.
cpSync(new URL("../suites/refunds", import.meta.url), folder, { recursive: true });
const suite = read("passgate.yaml");
write("passgate.yaml", `${suite}gate: { k: ${POOL} }\n`);
git("init", "-q");
git("add", "-A");
git("commit", "-qm", "The agent as it is");
write("model.mjs", read("model.mjs").replace(/slip: [\d.]+/, "slip: 0.7"));
passgate("run", "--baseline", "HEAD", "--out", "out");
write("passgate.yaml", suite);
const [sound, slipping] = ["baseline", "candidate"].map((side) =>
  read(`out/${side}.jsonl`)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)),
);
const cases = [...new Map(sound.map((run) => [run.case, { id: run.case, category: run.category }])).values()];
const poolsOf = (runs) => new Map(cases.map(({ id }) => [id, runs.filter((run) => run.case === id)]));
const pools = { sound: poolsOf(sound), slipping: poolsOf(slipping) };
const passRate = (runs) => runs.filter(({ passed }) => passed).length / runs.length;
const fullDrop = passRate(sound) - passRate(slipping);

/** The share of pull requests that the gate blocks, when its trials are drawn from the recorded ones. */
async function measured({ drop = 0, costRise = 0, name }) {
  const random = seeded(1);
  let blocked = 0;
  const trial = async (side, id) => {
    const isHarmed = side === "candidate" && (name === undefined || pools.sound.get(id)[0].category === name);
    const pool = (isHarmed && random() < drop / fullDrop ? pools.slipping : pools.sound).get(id);
    const { passed, checks, cost, steps } = pool[Math.floor(random() * pool.length)];
    return { passed, checks, steps, cost: cost * (isHarmed ? 1 + costRise : 1) };
  };
  for (let i = 0; i < REPEATS; i++) if ((await gate({ cases, trial })).status === "regression") blocked++;
  return blocked / REPEATS;
}

const percent = (share) => `${(100 * share).toFixed(0)}%`;
const known = new Map();
let worst = 0;
console.log("| Pilot | Harm | Predicted | Measured |\n| --- | --- | ---: | ---: |");
for (let pilot = 0; pilot < PILOTS; pilot++) {
  const runs = sound.filter(({ trial }) => Math.floor(trial / PILOT) === pilot);
  write("pilot.jsonl", runs.map((run) => JSON.stringify(run)).join("\n"));
  const { current, categories, catches } = passgate("plan", "--runs", "pilot.jsonl");
  const { name, drop } = categories[pilot];
  const smallest = [{ drop: current.drop }, { costRise: current.costRise }, { name, drop }];
  for (const { blocked = 0.8, trials: _, ...harm } of [...catches, ...smallest]) {
    const size = harm.drop
      ? `pass rate −${(100 * harm.drop).toFixed(1)}pt`
      : `cost +${(100 * harm.costRise).toFixed(1)}%`;
    const label = harm.name ? `${size} in ${harm.name}` : size;
    if (!known.has(label)) known.set(label, await measured(harm));
    // The smallest rise in cost is rounded up, so all that is predicted of it is 80% or more.
    const isFloor = harm.costRise === current.costRise;
    const gap = blocked - known.get(label);
    worst = Math.max(worst, isFloor ? gap : Math.abs(gap));
    console.log(
      `| ${pilot + 1} | ${label} | ${isFloor ? "≥ " : ""}${percent(blocked)} | ${percent(known.get(label))} |`,
    );
  }
}
console.log(`\nThe largest gap is ${(100 * worst).toFixed(0)} points; the target is at most 10.`);
process.exitCode = worst <= 0.1 ? 0 : 1;
