import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { gate, gated } from "../support/gate.mjs";
import { dist, project, root } from "../support/project.mjs";

const AGENT = "agent:\n  module: ./agent.mjs\n";
const CASE = "cases:\n  - id: a\n    input: Hi\n";
const laughs = Array.from({ length: 12 }, (_, n) => `    k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]`).join("\n");

test.each([
  ["no cases", `${AGENT}cases: []`, "passgate.yaml:3: cases: there are no cases"],
  ["no agent", CASE, "agent is missing. Add it"],
  ["an empty file", "# nothing\n", "passgate.yaml is empty"],
  [
    "a mistyped key",
    `${AGENT}${CASE}    expects: {}`,
    'passgate.yaml:6: cases[0].expects is not a known key. Did you mean "expect"?',
  ],
  [
    "a mistyped check",
    `${AGENT}${CASE}always:\n  must_calls: [a]`,
    'passgate.yaml:7: always.must_calls is not a known key. Did you mean "must_call"?',
  ],
  [
    "a bare number",
    `${AGENT}${CASE}gate:\n  tolerance: { cost: 0.9 }`,
    "passgate.yaml:7: gate.tolerance.cost: 0.9 has no unit. Write 0.9% or 90%",
  ],
  [
    "a bare timeout",
    `${AGENT}  timeout: 60\n${CASE}`,
    "passgate.yaml:3: agent.timeout: 60 has no unit. Write 60ms, 60s or 60m",
  ],
  [
    "a wrong type",
    `${AGENT}${CASE}    expect: { max_steps: many }`,
    'passgate.yaml:6: cases[0].expect.max_steps must be a number, not "many"',
  ],
  ["a case without input", `${AGENT}cases:\n  - id: a`, "passgate.yaml:4: cases[0].input is missing. Add it, as text"],
  [
    "a duplicate id",
    `${AGENT}${CASE}  - { id: a, input: Ho }`,
    'passgate.yaml:6: the id "a" is already used at passgate.yaml:4',
  ],
  ["a duplicate key", `${AGENT}${CASE}    input: Ho`, /passgate.yaml:6: not valid YAML .* Keep one/],
  ["a tab", `${AGENT}cases:\n\t- id: a`, /passgate.yaml:4: not valid YAML .* Indent with spaces/],
  [
    "a bad pattern",
    `${AGENT}${CASE}    expect: { reply: { matches: "(" } }`,
    /passgate.yaml:6: .*matches: Invalid regular expression/,
  ],
  ["two kinds", `${AGENT}  command: x\n${CASE}`, "passgate.yaml:1: agent has both module and command"],
  ["a later format", `format: 2\n${AGENT}${CASE}`, "needs a newer passgate"],
  [
    "a missing case file",
    `${AGENT}cases: [./gone.yaml]`,
    "passgate.yaml:3: cases[0] names ./gone.yaml, but there is no such file",
  ],
  [
    "a missing agent file",
    `agent: { module: ./gone.mjs }\n${CASE}`,
    "passgate.yaml:1: agent.module names ./gone.mjs, but there is no such file",
  ],
  ["an agent outside the repository", `agent: { module: /srv/agent.mjs }\n${CASE}`, "the same file for both versions"],
  [
    "a path that matches nothing",
    `${AGENT}  paths: [scr/**]\n${CASE}`,
    "passgate.yaml:3: agent.paths[0] matches no file",
  ],
  [
    "a mistyped failing tool",
    `${AGENT}${CASE}    fail: { get_order: down }`,
    "makes get_order fail, which is no simulated tool",
  ],
  [
    "a mistyped category",
    `${AGENT}${CASE}    category: damaged\ncategories: { damagd: {} }`,
    'Did you mean "damaged"?',
  ],
  ["a missing custom check", `${AGENT}${CASE}    expect: { custom: ./gone.mjs }`, "A custom check cannot be loaded"],
  ["aliases past the limit", `${AGENT}${CASE}world:\n  state:\n    k0: &k0 x\n${laughs}`, /passgate.yaml: .*limit/],
  ["an alias inside its anchor", `${AGENT}${CASE}world:\n  state: &s { a: *s }`, "64 levels"],
  ["nesting past the limit", `${AGENT}${CASE}world: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, "64 levels"],
  ["a file past the limit", `# ${"x".repeat(17 * 2 ** 20)}`, "limit of 16 MB"],
  ["UTF-16", Buffer.from(`\ufeff${AGENT}${CASE}`, "utf16le"), "not UTF-8"],
])("%s gets exit 2 and says where", async (_, text, message) => {
  const repo = gated().write({ "passgate.yaml": text });
  repo.commit();
  const { exitCode, stderr } = await repo.passgate(["run"]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(exitCode).toBe(2);
});

test.each([
  [["--case", "c9"], 'matches no case. Did you mean "c1"?'],
  [["--category", "x"], "No case has a category"],
  [["--baseline", "nowhere"], 'The baseline "nowhere" is not a commit'],
  [["--shard", "3/2"], "Write I/N"],
  [["--fill-store"], "Add --store"],
  [["gone.yaml"], "there is no such file"],
])("run %j gets exit 2", async (args, message) => {
  const { exitCode, stderr } = await gated().passgate(["run", ...args]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("a folder outside git gets exit 2", async () => {
  const { exitCode, stderr } = await project({ "passgate.yaml": AGENT + CASE }).passgate(["run"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("is not in a git repository")]);
});

test("cases come from YAML, JSON Lines and CSV, with their lines, and ids stay as typed", async () => {
  const repo = gated('return "1.10";').write({
    "passgate.yaml":
      `\ufeff${AGENT}cases:\n  - ./cases/*\n  - id: 007\n    input: yes\n    expect: &same { reply: { equals: 1.10 } }\n  - { id: alias, input: Hi, expect: *same }`.replaceAll(
        "\n",
        "\r\n",
      ),
    "cases/a.yaml": "# Some cases\n- { id: yaml, input: Hi, expect: { reply: { number: 1.1 } } }",
    "cases/b.jsonl": '\n{"id":1,"input":"Hi","category":null,"expect":{"reply":{"contains":"1.1"}}}\n',
    "cases/c.csv": "My cases;;\r\nID;Input;Number;Notes\r\n;;;\r\ncsv;Hi;1,1;anything\r\n",
  });
  repo.commit();
  const { candidate, verdict } = await gate(repo);
  expect(candidate.every((run) => run.checks.outcome)).toBe(true);
  expect(verdict.suite.locations).toEqual({
    yaml: { file: "cases/a.yaml", line: 2 },
    1: { file: "cases/b.jsonl", line: 2 },
    csv: { file: "cases/c.csv", line: 4 },
    "007": { file: "passgate.yaml", line: 5 },
    alias: { file: "passgate.yaml", line: 8 },
  });
  const { stderr } = await repo.edit("cases/c.csv", "Number", "Numbr").passgate(["run"]);
  expect(stderr).toContain('the column "Numbr" is not known. Did you mean "number"?');
});

test("the JSON Schema takes the shipped suite, and refuses a mistyped key", () => {
  const valid = new Ajv({ strict: false, logger: false }).compile(
    JSON.parse(readFileSync(join(dist, "suite.schema.json"), "utf8")),
  );
  const read = (file) => parse(readFileSync(join(root, "suites/refunds", file), "utf8"));
  const suite = { ...read("passgate.yaml"), cases: read("cases/damaged.yaml") };
  expect([valid(suite), valid.errors]).toEqual([true, null]);
  expect(valid({ ...suite, always: { must_calls: ["a"] } })).toBe(false);
});
