import { appendFileSync, existsSync, readdirSync, rmSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { agentOf, casesOf, gate, gated, withoutLatency } from "../support/gate.mjs";
import { dist, plainEnv, project } from "../support/project.mjs";

const seeded = (failures) =>
  `return { output: task.seed % 100 < ${failures} ? "no" : "ok", cost: 0.01 + (task.seed % 7) / 1000 };`;
const counting = (body) => `fs.appendFileSync(process.env.CALLS, ".");${body}`;

function counter() {
  const scratch = project();
  const take = () => {
    const calls = existsSync(scratch.path("calls")) ? scratch.read("calls").length : 0;
    rmSync(scratch.path("calls"), { force: true });
    return calls;
  };
  return { take, options: { env: { CALLS: scratch.path("calls") } } };
}

test("the same contents give the same verdict without a trial; an uncommitted edit or --fresh rolls again", async () => {
  const { take, options } = counter();
  const repo = gated(counting('return Math.random() < 0.2 ? "no" : "ok";'));
  const first = await gate(repo, [], options);
  expect(take()).toBeGreaterThanOrEqual(32);
  const [journal] = readdirSync(repo.path("out/trials"));
  for (const file of readdirSync(repo.path(`out/trials/${journal}`)).filter((name) => name.endsWith(".jsonl"))) {
    appendFileSync(repo.path(`out/trials/${journal}/${file}`), '{"torn":');
  }
  const again = await gate(repo, [], options);
  expect([take(), again.verdict]).toEqual([0, first.verdict]);
  expect(repo.readLines("out/traces.jsonl")).toHaveLength(first.baseline.length + first.candidate.length);
  await gate(repo, ["--fresh"], options);
  expect(take()).toBeGreaterThanOrEqual(32);
  await gate(repo.write({ "prompt.md": "new" }), [], options);
  expect(take()).toBeGreaterThanOrEqual(32);
});

test("shards and their merge agree with one run, and a missing shard is never a pass", async () => {
  const repo = gated(seeded(10), { cases: casesOf(9) }).write({ "agent.mjs": agentOf(seeded(25)) });
  const scratch = project();
  const whole = await repo.verdict(["run", "--out", scratch.path("whole")]);
  const merge = (out) => repo.verdict(["run", "--merge", scratch.path("shards"), "--out", scratch.path(out)]);
  expect((await merge("none")).exitCode).toBe(3);
  const shard = (index) => repo.passgate(["run", "--shard", `${index}/2`, "--out", scratch.path(`shards/${index}`)]);
  expect((await shard(1)).exitCode).toBe(0);
  const partial = await merge("partial");
  expect([partial.exitCode, partial.verdict.warnings[0].message]).toEqual([3, expect.stringContaining("2/2")]);
  await shard(2);
  expect(whole.verdict.looks).toBeGreaterThan(1);
  expect(withoutLatency((await merge("merged")).verdict)).toEqual(withoutLatency(whole.verdict));
});

test("stored trials stand in for the baseline's, until the case changes or they are too old", async () => {
  const { take, options } = counter();
  const repo = gated(counting('return "ok";'), { cases: casesOf(12) });
  expect((await repo.passgate(["run", "--store", "store", "--fill-store"], options)).exitCode).toBe(0);
  expect(take()).toBeGreaterThanOrEqual(48);
  const withStore = () => gate(repo, ["--store", "store"], options);

  repo.write({ "prompt.md": "harmless" });
  const cheap = await withStore();
  expect([cheap.exitCode, take() < 96]).toEqual([0, true]);

  repo.edit("passgate.yaml", "input: Hello", "input: Good day");
  const changed = await withStore();
  expect(changed.baseline.filter((run) => run.case === "c1").length).toBeGreaterThanOrEqual(4);

  const blocked = await gate(repo.edit("agent.mjs", '"ok"', '"no"'), ["--store", "store"], options);
  expect([blocked.exitCode, blocked.baseline.length > 0]).toEqual([1, true]);

  repo.git("checkout", ".");
  repo.write({ "prompt.md": "harmless again" });
  for (const file of readdirSync(repo.path("store"))) repo.edit(`store/${file}`, /"time":"\d{4}/g, '"time":"2020');
  take();
  await withStore();
  expect(take()).toBe(96);
});

test("a log of the command is no part of the contents, and a stray file that is gets named", async () => {
  const repo = gated();
  for (const _ of [1, 2])
    await execa("sh", ["-c", '"$0" "$1" run >> gate.log 2>&1', process.execPath, `${dist}/cli.js`], {
      cwd: repo.dir,
      env: plainEnv,
      extendEnv: false,
    });
  expect(repo.read("gate.log")).toContain("Carrying on from 32 trials");
  expect((await repo.passgate(["run"])).stderr).toContain("Changed since the last run: gate.log.");
});
