import { execFileSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { agentOf, casesOf, gate, gated, suiteOf, TOOLS, WORLD } from "../support/gate.mjs";
import { plainEnv, project, repository } from "../support/project.mjs";

const LOOKS_UP = 'await task.call("lookup", { id: "1" }); return "ok";';
const withWorld = () => gated(LOOKS_UP, { world: WORLD, always: { must_call: ["lookup"] } }, { "tools.mjs": TOOLS });
const breakAgent = (repo, file = "agent.mjs") => repo.edit(file, '"ok"', '"no"');

test("the first pull request, which adds the suite and its adapter, judges the old agent too", async () => {
  const repo = repository({ "src/answer.mjs": 'export default "ok";' });
  repo.write({
    "evals/passgate.yaml": suiteOf(),
    "evals/agent.mjs": 'import answer from "../src/answer.mjs";\nexport default () => answer;',
  });
  const first = await gate(repo, ["evals"]);
  expect([first.exitCode, first.verdict.suite.changes]).toEqual([0, ["Adds this suite, so the baseline ran it too."]]);
  breakAgent(repo, "src/answer.mjs");
  expect((await gate(repo, ["evals"])).exitCode).toBe(1);
});

test("renaming a tool in the agent, the world and the checks passes, and still catches a skipped call", async () => {
  const repo = withWorld();
  for (const file of ["agent.mjs", "tools.mjs", "passgate.yaml"]) repo.edit(file, "lookup", "find_order");
  const { exitCode, verdict, baseline } = await gate(repo);
  expect(exitCode).toBe(0);
  expect(baseline.every((run) => run.checks["must_call:find_order"])).toBe(true);
  expect(verdict.suite.changes).toEqual(["Renames the tool lookup to find_order; the two are compared as one."]);
  repo.write({ "agent.mjs": agentOf('return "ok";') });
  expect((await gate(repo)).blocked).toContain("must_call:find_order");
});

test("renaming one of the agent's own tools passes, but swapping in another that it already had does not", async () => {
  const repo = gated('return { output: "ok", tools: ["lookup", "notify"] };', { always: { must_call: ["lookup"] } });
  for (const file of ["agent.mjs", "passgate.yaml"]) repo.edit(file, "lookup", "find_order");
  expect((await gate(repo)).exitCode).toBe(0);
  for (const file of ["agent.mjs", "passgate.yaml"]) repo.edit(file, "find_order", "notify");
  expect((await gate(repo)).blocked).toContain("must_call:lookup");
});

test("deleting a tool call together with its check is blocked", async () => {
  const repo = withWorld().write({ "agent.mjs": agentOf('return "ok";'), "passgate.yaml": suiteOf({ world: WORLD }) });
  const { exitCode, blocked, verdict } = await gate(repo);
  expect([exitCode, blocked]).toEqual([1, expect.arrayContaining(["must_call:lookup"])]);
  expect(verdict.suite.changes[0]).toMatch(/^Removes from 4 cases .* must_call:lookup/);
});

test("a removed case still runs, with its removed custom check, and a new case runs on both sides", async () => {
  const cases = [...casesOf(2), { id: "hard", input: "Hard", expect: { custom: "./hard.mjs" } }];
  const repo = gated('return "ok";', { cases }, { "hard.mjs": 'export default ({ reply }) => reply === "ok";' });
  rmSync(repo.path("hard.mjs"));
  repo.write({
    "agent.mjs": agentOf('return task.case === "hard" ? "no" : "ok";'),
    "passgate.yaml": suiteOf({ cases: casesOf(3) }),
  });
  const { exitCode, baseline } = await gate(repo);
  expect(exitCode).toBe(1);
  expect(new Set(baseline.map((run) => run.case))).toEqual(new Set(["c1", "c2", "c3", "hard"]));
});

test("a pull request cannot loosen its own gate, even by moving the suite", async () => {
  const repo = gated('return { output: "ok", cost: 0.01 };').edit("agent.mjs", "0.01", "0.02");
  rmSync(repo.path("passgate.yaml"));
  repo.write({
    "evals/new.yaml": suiteOf({
      agent: { module: "../agent.mjs" },
      gate: { rule_out: "50pt", tolerance: { cost: "500%" } },
    }),
  });
  const { blocked, verdict } = await gate(repo, ["evals/new.yaml"]);
  expect(blocked).toContain("cost");
  expect(verdict.suite.changes[0]).toBe("Changes gate.tolerance. The baseline's settings apply until this is merged.");
  expect(verdict.suite.changes).toContain("Moves the suite from passgate.yaml.");
});

test("a suite in a monorepo's subfolder, run from there, is compared with the merge base", async () => {
  const repo = repository({ "apps/my bot/agent.mjs": agentOf('return "ok";'), "apps/my bot/passgate.yaml": suiteOf() });
  repo.git("branch", "feature");
  breakAgent(repo, "apps/my bot/agent.mjs").commit("main has moved on, and is broken");
  repo.git("checkout", "-q", "feature");
  breakAgent(repo, "apps/my bot/agent.mjs").commit();
  const { exitCode, verdict } = await repo.verdict(["run"], { cwd: repo.path("apps/my bot") });
  expect([exitCode, verdict.labels.baseline]).toEqual([1, "main"]);
  expect(verdict.suite.locations.c1).toEqual({ file: "apps/my bot/passgate.yaml", line: 6 });
  expect(repo.git("status", "--porcelain")).toBe("");
});

test.each([[[]], [["--baseline", "main"]], [["--baseline", "HEAD~2"]]])(
  "a shallow clone fetches its baseline: %j",
  async (args) => {
    const origin = gated();
    origin.git("checkout", "-q", "-b", "feature");
    breakAgent(origin).commit();
    origin.commit();
    origin.git("checkout", "-q", "main");
    const clone = project();
    execFileSync("git", ["clone", "-q", "--depth=1", "-b", "feature", `file://${origin.dir}`, clone.dir], {
      env: plainEnv,
    });
    expect((await gate(clone, args)).exitCode).toBe(1);
  },
);

test("each side has its own submodule, and the candidate has new files but not ignored ones", async () => {
  const library = repository({ "word.txt": "ok" });
  const repo = gated(
    'return fs.existsSync(".env") ? "leak" : fs.readFileSync("lib/word.txt", "utf8") + fs.existsSync("new.txt");',
  );
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  repo.write({ ".gitignore": ".env\n", ".env": "KEY=1" }).commit();
  repo.write({ "lib/word.txt": "no", "new.txt": "" });
  expect((await gate(repo)).exitCode).toBe(1);
  expect(repo.read("out/traces.jsonl")).toMatch(/okfalse/);
  expect(repo.read("out/traces.jsonl")).toMatch(/notrue/);
  expect(repo.read("out/traces.jsonl")).not.toMatch(/leak/);
  repo.write({ "lib/word.txt": "ok" }).edit("agent.mjs", "lib/", "vendor/").git("mv", "lib", "vendor");
  expect((await gate(repo)).exitCode).toBe(0);
});

test("a candidate that does not start is a regression, and a baseline that does not is inconclusive", async () => {
  const repo = gated().write({ "agent.mjs": "export default {" });
  const broken = await gate(repo);
  expect([broken.exitCode, broken.blocked]).toEqual([1, ["starts"]]);
  expect(broken.verdict.warnings[0].message).toMatch(/agent.mjs:1 .*SyntaxError/);
  repo.commit();
  expect((await gate(repo)).codes).toEqual(["nothing-starts"]);
  repo.write({ "agent.mjs": agentOf('return "ok";') });
  const fixed = await gate(repo);
  expect([fixed.exitCode, fixed.codes, fixed.candidate.length]).toEqual([3, ["baseline-does-not-start"], 16]);
});

test("nothing runs when no file in agent.paths changed, by the baseline's list", async () => {
  const repo = gated(
    'return fs.readFileSync("prompts/a.md", "utf8");',
    { agent: { paths: ["prompts"], setup: "touch $MARK" } },
    { "prompts/a.md": "ok" },
  );
  const env = { MARK: repo.path("set-up") };
  repo.write({ "README.md": "Docs" });
  const { exitCode, verdict } = await gate(repo, [], { env });
  expect([exitCode, verdict.skipped, existsSync(env.MARK)]).toEqual([0, true, false]);
  expect(repo.read("out/report.md")).toMatch(/no trial/i);
  repo.write({ "prompts/a.md": "no" }).edit("passgate.yaml", "- prompts", "- README.md");
  expect((await gate(repo, [], { env })).exitCode).toBe(1);
});

test("--case and --category pick cases", async () => {
  const repo = gated('return "ok";', { cases: [...casesOf(2), { ...casesOf(1)[0], id: "x", category: "odd" }] });
  const { candidate } = await gate(repo, ["--case", "c2", "--category", "odd"]);
  expect([...new Set(candidate.map((run) => run.case))]).toEqual(["c2", "x"]);
});

test("an unrelated tool that takes another's place is no rename", async () => {
  const repo = withWorld().edit(
    "tools.mjs",
    /lookup: .*/,
    'note: { description: "Write to the diary", parameters: id, run: () => 1 },',
  );
  for (const file of ["agent.mjs", "passgate.yaml"]) repo.edit(file, "lookup", "note");
  expect((await gate(repo)).blocked).toContain("must_call:lookup");

  const own = gated('return { output: "ok", tools: [] };', { always: { must_not_call: ["send_email"] } });
  own.edit("agent.mjs", "[]", '["send_email"]').edit("passgate.yaml", "send_email", "delete_account");
  expect((await gate(own)).blocked).toContain("must_not_call:send_email");
});

test("a check is removed even if another of its name stays, or part of it does", async () => {
  const always = { reply: { contains: "2499" }, state: { refunds: [{ order: "1", amount: 2499 }] } };
  const repo = gated('return { output: "ok 2499", state: { refunds: [{ order: "1", amount: 2499 }] } };', { always });
  repo
    .edit("agent.mjs", /2499/g, "9999")
    .write({ "passgate.yaml": suiteOf({ always: { state: { refunds: [{ order: "1" }] } } }) });
  expect((await gate(repo)).blocked).toEqual(expect.arrayContaining(["reply:contains", "state"]));
});

test("an edit to what a custom check imports is reported, and voids earlier trials", async () => {
  const files = {
    "check.mjs": 'import word from "./word.mjs";\nexport default ({ reply }) => reply.includes(word);',
    "word.mjs": 'export default "ok";',
  };
  const repo = gated('return "ok!";', { agent: { paths: ["agent.mjs"] }, always: { custom: "./check.mjs" } }, files);
  expect((await gate(repo.edit("agent.mjs", "ok!", "ok"))).exitCode).toBe(0);
  const { exitCode, verdict } = await gate(repo.edit("word.mjs", "ok", "!"));
  expect([exitCode, verdict.suite.changes]).toEqual([
    1,
    ["Changes the code of custom checks (word.mjs), for both sides."],
  ]);
});

test("agent.paths follows symbolic links, in a folder whose name looks like a glob", async () => {
  const agent = agentOf('return fs.readFileSync("prompt.md", "utf8");');
  const repo = repository({
    "app (old)/agent.mjs": agent,
    "app (old)/passgate.yaml": suiteOf({ agent: { paths: ["*.md"] } }),
    "real.txt": "ok",
  });
  symlinkSync("../real.txt", repo.path("app (old)/prompt.md"));
  repo.commit();
  expect((await gate(repo.write({ "real.txt": "no" }), ["app (old)"])).exitCode).toBe(1);
});

test.each(["--assume-unchanged", "--skip-worktree"])("an edit under %s is tested", async (flag) => {
  const repo = gated();
  repo.git("update-index", flag, "agent.mjs");
  expect((await gate(breakAgent(repo))).exitCode).toBe(1);
});

test("beside simulated tools, a candidate that stops showing its own is inconclusive, and a typo is pointed out", async () => {
  const repo = gated(
    'return { output: "ok", tools: [] };',
    { world: WORLD, always: { must_not_call: ["refnud"] } },
    { "tools.mjs": TOOLS },
  );
  expect((await gate(repo)).verdict.warnings).toContainEqual({
    code: "unknown-tool",
    message: expect.stringContaining('Did you mean "refund"?'),
  });
  const { exitCode, codes } = await gate(repo.edit("agent.mjs", ", tools: []", ""));
  expect([exitCode, codes]).toEqual([3, expect.arrayContaining(["stopped-reporting"])]);
});

test("a case that always fails on both sides is shown, and does not block", async () => {
  const { exitCode, stdout } = await gated('return task.case === "c2" ? "no" : "ok";').passgate(["run"]);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("No trial passes on either side in 1 case (c2)")]);
});
