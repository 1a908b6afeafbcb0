// An honest mistake beside a regression must not hide it.
import { expect, test } from "vitest";
import { casesOf, gate, gated, TOOLS, WORLD } from "../support/gate.mjs";

const said = ({ verdict }, wanted) =>
  verdict.warnings.flatMap(({ code, message }) => (code === wanted ? message : [])).join(" ");

test("an easier input, state or tool hides no worse agent, and one that moves with the agent passes", async () => {
  const body = `await task.call("refund", { cents: task.case === "tool" ? 250 : 100 });
return /hello/i.test(task.input) && task.state.currency ? "ok" : "Sorry";`;
  const one = (id, more) => ({ ...casesOf(1)[0], id, state: { currency: "USD" }, ...more });
  const cases = [
    one("input", { input: "hello, you" }),
    one("state", { state: { currency: "EUR" } }),
    one("tool", { expect: { state: { refunds: [{ cents: 250 }] } } }),
    one("moved", { input: "Hello again" }),
  ];
  const repo = gated(body, { world: WORLD, cases }, { "tools.mjs": TOOLS });
  repo.edit("passgate.yaml", "hello, you", "Hello, you").edit("passgate.yaml", "EUR", "USD");
  repo.edit("passgate.yaml", "Hello again", "Hi").edit("passgate.yaml", /refunds: \[\]/, "refunds: []\n    open: true");
  repo.edit("tools.mjs", "push(args)", "push({ cents: args.cents < 10 ? args.cents * 100 : args.cents })");
  repo.edit("agent.mjs", "/hello/i.test(task.input)", "task.state.open && /hello(?! again)|Hi/i.test(task.input)");
  expect((await gate(repo)).exitCode).toBe(0);

  repo.edit("agent.mjs", "hello(?! again)|Hi/i", "Hello(?! again)|Hi/").edit("agent.mjs", "250", "2.5");
  const hidden = await gate(repo.edit("agent.mjs", "currency ?", 'currency === "USD" ?'));
  expect([hidden.exitCode, hidden.candidate.every(({ passed }) => passed)]).toEqual([3, true]);
  expect(said(hidden, "case-eased")).toContain("worse in 3 cases (input, state, tool)");
});

test("a reset that is removed, with its script, still runs before the pass", async () => {
  const suite = { agent: { before_trial: "sh reset.sh", concurrency: 1 }, cases: casesOf(2) };
  const body = 'fs.writeFileSync("ticket", "");\nreturn fs.existsSync("ticket") ? "ok" : "Sorry";';
  const repo = gated(body, suite, { "reset.sh": "rm -f ticket\n" });
  repo.git("rm", "reset.sh");
  repo.edit("passgate.yaml", /.*before_trial.*\n/, "").write({ ticket: "" });
  const hidden = await gate(repo.edit("agent.mjs", "fs.write", 'if (task.case === "c1") fs.write'));
  expect([hidden.exitCode, said(hidden, "case-eased")]).toEqual([3, expect.stringMatching(/before_trial.*\(c2\)/)]);
});

test("allowing every host hides no request to a new one", async () => {
  const server = (await import("node:http")).createServer((_, response) => response.end());
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const repo = gated('return "ok";', { network: { allow: ["old.test"] }, cases: casesOf(2) });
  repo.edit("agent.mjs", "return", `await fetch("http://127.0.0.1:${server.address().port}/");\nreturn`);
  const hidden = await gate(repo.edit("passgate.yaml", "old.test", '"*"')).finally(() => server.close());
  expect([hidden.exitCode, said(hidden, "case-eased")]).toEqual([3, expect.stringContaining("edits network")]);
});

test("a copy of the old file, a variable at the old default and a dropped build are no pass", async () => {
  const core = 'export const word = "ok";\n';
  const body = 'const model = process.env.MODEL ?? "large";\nreturn (await import("./core.mjs")).word;';
  const repo = gated(body, { cases: casesOf(2) }, { "core.mjs": core });
  repo.write({ "legacy.mjs": core }).edit("core.mjs", "ok", "no").edit("agent.mjs", "core", "legacy");
  const copied = await gate(repo.edit("agent.mjs", "large", "small"), [], { env: { MODEL: "large" } });
  expect([copied.exitCode, said(copied, "edit-not-run")]).toEqual([
    3,
    expect.stringMatching(/edits core.mjs, but the candidate ran legacy.mjs.* gives MODEL a new default/),
  ]);

  const files = { "build.sh": "cp source.mjs core.mjs\n", "source.mjs": core, "core.mjs": core };
  const built = gated(body, { agent: { setup: "sh build.sh" }, cases: casesOf(2) }, files);
  const stale = await gate(built.edit("source.mjs", "ok", "no").edit("passgate.yaml", /.*setup.*\n/, ""));
  expect([stale.exitCode, said(stale, "edit-not-run")]).toEqual([3, expect.stringContaining("removes the build")]);
  built.write({ "package.json": '{ "scripts": { "prepare": "sh build.sh" } }' }).edit("source.mjs", "no", "ok!");
  expect(
    (
      await gate(
        built.edit("passgate.yaml", "agent:", "agent:\n  setup: npm install --offline --no-audit --no-package-lock"),
      )
    ).exitCode,
  ).toBe(0);
});

test("a stated cost may differ from the measured one, but not hide its rise", async () => {
  const usage = '[{ model: "gpt-4o-mini", inputTokens: 1000, outputTokens: 100 }]';
  const repo = gated(`return { output: "ok", usage: ${usage}, cost: 0.0001 };`, { cases: casesOf(2) });
  expect((await gate(repo.edit("agent.mjs", '"ok"', '"ok!"'))).exitCode).toBe(0);
  const hidden = await gate(repo.edit("agent.mjs", "-mini", ""));
  expect([hidden.exitCode, said(hidden, "understated")]).toEqual([3, expect.stringContaining("cost rose 16.7×")]);
});

test("the first line names untested commits, edited expectations and swapped files", async () => {
  const repo = gated();
  repo.git("checkout", "-b", "change");
  for (const name of ["one.txt", "two.txt"]) repo.write({ [name]: "" }).commit();
  repo.edit("agent.mjs", '"ok"', '"fine"').edit("passgate.yaml", /contains: ok/g, "contains: fine");
  const [line] = (await repo.passgate(["run", "--out", "out", "--baseline", "HEAD~1"])).stdout.split("\n");
  expect(line).toMatch(/Not tested: 1 commit that HEAD~1 has and main lacks.* by checks that this change edits/);
  const { stdout } = await repo.passgate(["compare", "out/candidate.jsonl", "out/baseline.jsonl", "--out", "other"]);
  expect(stdout.split("\n")[0]).toContain("the sides are swapped");
});
