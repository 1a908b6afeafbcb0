import { expect, test } from "vitest";
import { chatServer, verdictOf } from "../support/chat-server.mjs";
import { project } from "../support/project.mjs";
import { otlpLines, runSpans } from "../support/traffic.mjs";

const asked = (content, more) => ({ "gen_ai.input.messages": JSON.stringify([{ role: "user", content }]), ...more });

async function categorised(answer) {
  const { model, requests } = await chatServer(answer, { words: ["broken", "parcel", "4471"] });
  const categories = { damaged: { examples: ["It is broken."] }, late: { examples: ["Order 4471, my parcel."] } };
  const attributes = [
    asked("Order 4471 is broken."),
    asked("A parcel?"),
    asked("Hello"),
    asked("broken", { "passgate.category": "own" }),
  ];
  const folder = project({
    "passgate.yaml": JSON.stringify({ embeddings: model, categories }),
    "traces.jsonl": otlpLines(attributes.map((own, index) => runSpans(index, { attributes: own }))),
  });
  return {
    requests,
    ...(await folder.passgate(["traces", "traces.jsonl", "--suite", "passgate.yaml", "--format", "json"])),
  };
}

test("runs with no category get the nearest, whatever their order numbers, or other", async () => {
  const { stdout, requests } = await categorised();
  expect(JSON.parse(stdout).map(({ category }) => category)).toEqual(["damaged", "late", "other", "own"]);
  expect(JSON.stringify(requests.map(({ body }) => body))).not.toContain("4471");
});

test("an outage of the embedding model is reported plainly", async () => {
  const { exitCode, stderr } = await categorised(() => ({ status: 503, message: "Overloaded" }));
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/^passgate: mock at .*Overloaded$/);
});

test.each([
  [["policy_retrieved"], "regression"],
  [[], "pass"],
])("with %j trusted, a canary that only the judge faults is a %s", async (trusted, status) => {
  const { model } = await chatServer(({ messages }) => verdictOf(messages[1].content.includes("search_policies")));
  const runs = Array.from({ length: 240 }, (_, index) =>
    runSpans(index, index % 2 ? { version: "v2", tools: ["get_order", "guess"] } : {}),
  );
  const judge = { model, questions: { policy_retrieved: "default" }, trusted, sample: "30%" };
  const suite = { judge, canary: { rule_out: "30pt" } };
  const folder = project({ "passgate.yaml": JSON.stringify(suite), "traces.jsonl": otlpLines(runs) });
  const { verdict } = await folder.verdict([
    "canary",
    "traces.jsonl",
    "--stable",
    "v1",
    "--canary",
    "v2",
    "--suite",
    "passgate.yaml",
  ]);
  expect(verdict.status).toBe(status);
  expect(verdict.rows).toContainEqual(
    expect.objectContaining({ metric: "judge:policy_retrieved", baseline: 1, candidate: 0 }),
  );
});
