import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readResults } from "../../src/runs/results.ts";
import { project, root } from "../support/project.mjs";

const read = (name, contents, pick = "") => readResults(project({ [name]: contents }).path(name) + pick);
const lines = (records) => records.map((record) => JSON.stringify(record)).join("\n");

const RUNS = [
  {
    case: "4471",
    category: "late",
    trial: 0,
    passed: true,
    cost: 0.025,
    inputTokens: 1200,
    tools: ["get", "pay"],
    checks: { "must_call:get": true },
  },
  { case: "é, 2", category: "late", trial: 1, passed: false, cost: 1.5, checks: { "must_call:get": false } },
];

describe("the same runs, as they are saved by", () => {
  test.each([
    ["passgate", "r.jsonl", lines(RUNS)],
    ["Notepad", "r.jsonl", `\ufeff${lines(RUNS).replaceAll("\n", "\r\n\r\n")}\r\n`],
    ["JSON.stringify", "r.json", JSON.stringify(RUNS, null, 2)],
    [
      "pandas' to_json",
      "r.jsonl",
      `{"case":4471,"category":"late","trial":0.0,"passed":1.0,"cost":0.025,"input_tokens":1200.0,"tools":["get","pay"],"checks":{"must_call:get":true},"error":null}
{"case":"\\u00e9, 2","category":"late","trial":1.0,"passed":0.0,"cost":1.5,"input_tokens":null,"tools":null,"checks":{"must_call:get":false},"error":null}`,
    ],
    [
      "a script",
      "r.csv",
      'case,category,trial,passed,cost,input_tokens,tools,must_call:get\n4471,late,0,true,0.025,1200,get pay,true\n"é, 2",late,1,false,1.5,,,false\n',
    ],
    [
      "pandas' to_csv",
      "r.csv",
      `,case,category,trial,passed,cost,inputTokens,tools,checks\n0,4471,late,0,True,0.025,1200.0,"['get', 'pay']",{'must_call:get': True}\n1,"é, 2",late,1,False,1.5,,,{'must_call:get': False}\n`,
    ],
    [
      "a German Excel, under a title",
      "r.csv",
      "\ufeffResults, October;;;;;;;\r\n;;;;;;;\r\nCASE;Category;Trial;Passed;Cost;Input Tokens;Tools;Must Call: Get\r\n4471;late;0;WAHR;0,025;1.200;get > pay;WAHR\r\n;;;;;;;\r\né, 2;late;1;FALSCH;1,5;;;FALSCH\r\n",
    ],
    [
      "Excel, as tab-separated text",
      "r.txt",
      "case\tcategory\ttrial\tpassed\tcost\tinput_tokens\ttools\tcheck:must_call:get\r\n4471\tlate\t0\tTRUE\t$0.025\t1,200\tget, pay\tTRUE\r\né, 2\tlate\t1\tFALSE\t$1.50\t#N/A\t\tFALSE\r\n",
    ],
  ])("%s", (_, name, contents) => {
    expect(read(name, contents)).toEqual({ runs: RUNS, warnings: [] });
  });
});

test.each([
  ["r.csv", "case;cost\na;1.234\n", 'r.csv:2: "1.234" in the column cost could mean 1.234 or 1234'],
  ["r.csv", "case,passed\na,maybe\n", 'r.csv:2: "maybe" in the column passed is neither true nor false'],
  ["r.csv", "case,cost\na,0,5\n", "r.csv:2: 3 cells, but the header has 2"],
  ["r.csv", 'case,cost\na,1\n"b,2\n', "r.csv:3: not valid CSV"],
  ["r.csv", "case,cost\na,1\n,1\n", "r.csv:3: this row names no case"],
  ["r.csv", "case,cost\na,1\nb,2\nTotal,3\n", 'r.csv:4: "Total" looks like a total or a note'],
  ["r.csv", "case,cost\na,1\nExported on Monday\n", "r.csv:3: "],
  ["r.csv", "name,passed\na,true\n", "has no column named case (it has name, passed)"],
  ["r.csv", "case,score\na,1\n", /has nothing to compare.*not used: score/s],
  ["r.csv", "case,passed\n", "holds no runs"],
  ["r.csv", Buffer.from("case,passed\né,true\n", "latin1"), "Save it as UTF-8"],
  ["r.jsonl", " \n", "r.jsonl is empty"],
  ["r.jsonl", '{"passed":true}\n{"passed":tr', "r.jsonl:2: not valid JSON"],
  ["r.jsonl", '{"passed":true}\n{"cost":-1}', "r.jsonl:2: cost is -1, but must be a number, 0 or more"],
  ["r.jsonl", '{"passed":0.5}', "passed is 0.5, but must be true or false"],
  ["r.jsonl", '{"format":2,"passed":true}', "Upgrade passgate"],
  ["r.json", '[\n{"passed":true},', "r.json is not valid JSON"],
  ["r.json", '[{"passed":true}, 7]', "r.json, record 2: 7 is not a run"],
  ["r.json", '{"status":"pass","rows":[]}', "has nothing to compare"],
  ["r.json", '[{"task_id":0,"reward":"high"}]', "not a tau-bench result (reward:"],
])("%s holding %j is refused", (name, contents, message) => {
  expect(() => read(name, contents)).toThrow(message);
});

test.each(["json", "csv"])("the manual's %s is read whole", (type) => {
  const manual = readFileSync(`${root}/docs/results.md`, "utf8");
  const { runs, warnings } = read(`r.${type}`, manual.split(`\`\`\`${type}\n`)[1].split("```")[0]);
  expect(runs.at(-1)).toMatchObject({ case: "late-1", cost: 0.021, checks: { "must_call:get_order": false } });
  expect(warnings).toEqual([]);
});

test("a mistyped field is a warning, not a silent gap", () => {
  expect(read("r.jsonl", '{"passed":true,"csot":1}').warnings[0].message).toContain("csot");
});

test("tau-bench: only a full reward passes, the path is the agent's, and an outage is no failure", () => {
  const traj = [
    { role: "user" },
    { role: "assistant", tool_calls: [{ function: { name: "get_user" } }] },
    { role: "tool" },
    { role: "assistant", tool_calls: null },
  ];
  const episodes = [
    { task_id: 0, trial: 0, reward: 0.9999999, info: { user_cost: 3 }, traj },
    { task_id: 0, trial: 1, reward: 0.5, info: {}, traj },
    { task_id: 1, trial: 0, reward: 0, info: { error: "KeyError: 'order 503'\nTraceback" }, traj: [] },
    { task_id: 1, trial: 1, reward: 0, info: { error: "litellm.RateLimitError" }, traj: [] },
  ];
  expect(read("tau.json", JSON.stringify(episodes)).runs).toEqual([
    { case: "0", trial: 0, passed: true, steps: 2, tools: ["get_user"] },
    { case: "0", trial: 1, passed: false, steps: 2, tools: ["get_user"] },
    { case: "1", trial: 0, passed: false, error: { kind: "agent", message: "KeyError: 'order 503'" } },
    { case: "1", trial: 1, passed: false, error: { kind: "provider", message: "litellm.RateLimitError" } },
  ]);
});

describe("promptfoo", () => {
  const result = (label, vars, more) => ({
    provider: { id: "file://agent.py#run", label },
    testCase: { vars },
    success: true,
    cost: 0,
    response: {},
    ...more,
  });
  const file = (...results) => JSON.stringify({ results: { version: 3, results } });

  test("repeats of a test are trials of one case, whose name holds none of its variables", () => {
    const rows = [{ q: "my card", n: 1 }, { q: "other" }, { n: 1, q: "my card" }].map((vars, testIdx) =>
      result("old", vars, { testIdx }),
    );
    const { runs } = read("p.json", file(...rows, result("new", {})), "#old");
    expect(runs.map(({ trial }) => trial)).toEqual([0, 0, 1]);
    expect(runs[2]).toEqual({ case: runs[0].case, trial: 1, passed: true });
    expect(runs[0].case).toMatch(/^test-\w{8}$/);
  });

  test("assertions become checks, in its JSON Lines too", () => {
    const componentResults = [
      { pass: false, assertion: { type: "contains" } },
      { pass: true, assertion: { type: "contains" } },
      { pass: true, assertion: { type: "javascript", metric: "policy" } },
    ];
    const testCase = { description: "late", metadata: { category: "delivery" } };
    const response = { cost: 0.5, tokenUsage: { prompt: 9, completion: 2 }, metadata: { steps: 3, tools: [{}] } };
    const row = result("old", {}, { success: false, testCase, response, gradingResult: { componentResults } });
    expect(read("p.jsonl", lines([row, row])).runs[0]).toEqual({
      case: "late",
      category: "delivery",
      trial: 0,
      passed: false,
      checks: { contains: false, policy: true },
      cost: 0.5,
      steps: 3,
      inputTokens: 9,
      outputTokens: 2,
    });
  });

  test("two prompts can be the two sides, and are otherwise kept apart", () => {
    const rows = ["long", "short"].map((label, promptIdx) =>
      result("one", {}, { promptIdx, prompt: { label }, success: !promptIdx }),
    );
    expect(read("p.json", file(...rows), "#short").runs).toMatchObject([{ passed: false }]);
    expect(new Set(read("p.json", file(...rows)).runs.map((run) => run.case)).size).toBe(2);
  });

  test("a cached reply is a warning, and has no cost", () => {
    const { runs, warnings } = read("p.json", file(result("old", {}, { response: { cached: true, cost: 0 } })));
    expect([runs[0].cost, warnings[0].code]).toEqual([undefined, "cached-results"]);
  });

  test("providers must be picked by a name that is there", () => {
    const both = file(result("old", {}), result("new", {}));
    expect(() => read("p.json", both)).toThrow(/2 providers \(old, new\).*p.json#old/);
    expect(() => read("p.json", both, "#nwe")).toThrow('Did you mean "new"?');
    expect(() => read("p.json", both, "#file://agent.py#run")).toThrow("2 providers");
    expect(() => read("r.jsonl", lines(RUNS), "#old")).toThrow("no provider to pick");
  });

  test("the command compares two providers of one file", async () => {
    const rows = Array.from({ length: 24 }, (_, index) => [
      result("old", { n: index % 6 }),
      result("new", { n: index % 6 }, { success: index % 6 > 3 }),
    ]);
    const { exitCode, verdict } = await project({ "p.json": file(...rows.flat()) }).verdict([
      "compare",
      "p.json#old",
      "p.json#new",
    ]);
    expect([exitCode, verdict.labels]).toEqual([1, { baseline: "old", candidate: "new" }]);
  });
});

test("the command takes k from its flag, else from a suite, and exits 2 on bad input", async () => {
  const rows = Array.from({ length: 8 }, (_, trial) => `a,${trial < 6}\n`).join("");
  const folder = project({ "r.csv": `case,passed\n${rows}`, "s.yaml": "gate: { k: 2 }" });
  const reliability = async (...flags) =>
    (await folder.verdict(["compare", "r.csv", "r.csv", "--suite", "s.yaml", ...flags])).verdict.rows.find(
      ({ metric }) => /^pass\^[^1]/.test(metric),
    );
  expect(await reliability()).toMatchObject({ metric: "pass^2", baseline: expect.closeTo(15 / 28) });
  expect(await reliability("--k", "4")).toMatchObject({ metric: "pass^4", baseline: expect.closeTo(0.214, 3) });
  const { exitCode, stderr } = await folder.passgate(["compare", "r.csv", "gone.csv"]);
  expect([exitCode, stderr]).toEqual([2, "passgate: Cannot read gone.csv: there is no such file. Check the path."]);
});
