import { expect, test } from "vitest";
import { project } from "../support/project.mjs";
import { canaryOf, codes, overall, regressions, warning } from "../support/rollouts.mjs";
import { jsonLines, otlpLines, rollout, runSpans, traceIdOf } from "../support/traffic.mjs";

const DAY = 86_400_000;
const suiteWith = (outcome) => `canary:\n  outcomes:\n    resolved: ${outcome}`;

async function graded(runs, outcome, more = {}) {
  const files = project({ t: otlpLines(runs), "s.yaml": suiteWith(outcome), ...more });
  const result = await files.passgate(["traces", "t", "--suite", "s.yaml", "--format", "json"]);
  const all = result.exitCode === 0 ? JSON.parse(result.stdout) : [];
  return {
    ...result,
    outcomes: all.map(({ checks }) => checks["outcome:resolved"]),
    passed: all.map(({ passed }) => passed),
  };
}
const withValues = (...values) => values.map((value, number) => runSpans(number, { attributes: { a: value } }));

test.each([
  ["{ attribute: a, good: true }", [true, "False", "pending", undefined], [true, false, null, null]],
  ["{ attribute: a, bad: [declined, expired] }", ["approved", "Declined", ""], [true, false, null]],
  ["{ attribute: a, at_least: 4, missing: bad }", [5, "3.5", undefined], [true, false, false]],
])("the outcome %s reads %j as %j", async (outcome, values, expected) => {
  const { outcomes, passed } = await graded(withValues(...values), outcome);
  expect(outcomes).toEqual(expected);
  expect(passed).toEqual(expected.map((good) => good ?? undefined));
});

test("a score is read from an evaluation event", async () => {
  const attributes = { "gen_ai.evaluation.name": "solved", "gen_ai.evaluation.score.label": "fail" };
  const runs = [runSpans(0, { events: [{ name: "gen_ai.evaluation.result", attributes }] })];
  expect((await graded(runs, "{ score: solved, good: true }")).outcomes).toEqual([false]);
});

test.each([
  [
    "CSV by trace id",
    `trace_id,resolved\n${traceIdOf(0)},true\n0x${traceIdOf(1).toUpperCase()},false\n${traceIdOf(2)},\n`,
  ],
  [
    "CSV from Excel, by conversation",
    "\ufeffTickets\r\n\r\nConversation ID;Resolved\r\nchat-0;TRUE\r\nchat-1;TRUE\r\nchat-1;FALSE\r\n",
  ],
  [
    "JSON Lines with a torn end",
    `${jsonLines([
      { sessionId: "chat-0", resolved: 1 },
      { sessionId: "chat-1", resolved: false },
    ])}{"sess`,
  ],
])("outcomes are joined from %s", async (_, text) => {
  const { outcomes } = await graded(withValues(1, 1, 1), "{ file: outcomes, good: true }", { outcomes: text });
  expect(outcomes).toEqual([true, false, null]);
});

test.each([
  ["id,resolved\nchat-0,true\n", /outcomes has no trace_id or conversation_id column, only id, resolved/],
  ["trace_id,solved\nabc,true\n", /outcomes has no column resolved, only trace_id, solved/],
  ["trace_id,resolved\nabc,maybe\n", /outcomes:2: resolved is "maybe". Write true or false/],
])("the file of outcomes %j is refused", async (outcomes, message) => {
  const { exitCode, stderr } = await graded(withValues(1), "{ file: outcomes, good: true }", { outcomes });
  expect(stderr).toMatch(message);
  expect(exitCode).toBe(2);
});

test("a late outcome is unknown until its wait is over, even if its row has come, and never fails a run", async () => {
  const runs = [9, 8, 2, 1].map((days, number) => runSpans(number, { start: Date.now() - days * DAY }));
  const rows = "conversation_id,again\nchat-0,yes\nchat-2,yes\n";
  const result = await graded(runs, "{ file: rows, column: again, bad: true, wait: 7d, missing: good }", { rows });
  expect(result.outcomes).toEqual([false, true, null, null]);
  expect(result.passed).toEqual([true, true, true, true]);
});

test("a late outcome rolls a canary back once it has settled, and not before", async () => {
  const behave =
    (start) =>
    ({ canary, random, number }) => ({
      start: start + 1000 * number,
      attributes: { a: random() > (canary ? 0.4 : 0.1) },
    });
  const suite = suiteWith("{ attribute: a, good: true, wait: 7d }");
  const early = await canaryOf(rollout(500, behave(Date.now() - DAY)), suite);
  expect(regressions(early.verdict)).toEqual([]);
  expect(warning(early.verdict, "no-outcome")).toContain("only path, cost and errors");
  const late = await canaryOf(rollout(500, behave(Date.now() - 8 * DAY)), suite);
  expect(regressions(late.verdict)).toEqual(["outcome:resolved"]);
  expect(overall(late.verdict, "outcome:resolved").candidate).toBeCloseTo(0.6, 1);
});

test("an outcome that is misspelt, joins no run or stops being reported prevents a pass", async () => {
  const runs = () => rollout(500, ({ canary }) => ({ attributes: { "app.resolved": canary ? undefined : true } }));
  const misspelt = await canaryOf(runs(), suiteWith("{ attribute: app.resloved, good: true }"));
  expect(warning(misspelt.verdict, "outcome-not-found")).toMatch(/Attributes found: app.resolved/);
  const unjoined = await canaryOf(runs(), suiteWith("{ file: o, bad: true, missing: good }"), [], {
    o: "conversation_id,resolved\nticket-1,true",
  });
  expect(warning(unjoined.verdict, "outcome-not-found")).toContain("ticket-1");
  const dropped = await canaryOf(runs(), suiteWith("{ attribute: app.resolved, good: true, wait: 1h }"));
  expect(codes(dropped.verdict)).toContain("stopped-reporting");
  expect([misspelt.exitCode, dropped.exitCode]).toEqual([3, 3]);
});

test("an outcome that was never seen prevents a pass, whichever run the export lists first", async () => {
  const began = Date.now() - 600 * 10_000;
  const runs = [...rollout(600, ({ number }) => ({ start: began + 10_000 * number }))];
  const suite = `${suiteWith("{ attribute: app.resolved, good: true, wait: 1h }")}
categories: { absent: { expect: { max_steps: 3 } } }`;
  const [oldestFirst, newestFirst] = [await canaryOf(runs, suite), await canaryOf(runs.toReversed(), suite)];
  expect([newestFirst.exitCode, codes(newestFirst.verdict)]).toEqual([
    3,
    expect.arrayContaining(["outcome-not-found"]),
  ]);
  expect(warning(newestFirst.verdict, "unused-category")).toBe(warning(oldestFirst.verdict, "unused-category"));
});

test("declared scores are read from evaluation events and attributes, and roll a canary back", async () => {
  const rated = (value) => ({
    name: "gen_ai.evaluation.result",
    attributes: { "gen_ai.evaluation.name": "helpful", "gen_ai.evaluation.score.value": value },
  });
  const runs = rollout(300, ({ canary, number }) => ({
    events: [rated((canary ? 2 : 4) + (number % 2))],
    attributes: { unsupported: "0.25" },
  }));
  const { verdict } = await canaryOf(
    runs,
    "gate: { scores: { helpful: { range: [1, 5] }, unsupported: { better: lower } } }",
  );
  expect(regressions(verdict)).toEqual(["score:helpful"]);
  expect(overall(verdict, "score:unsupported")).toMatchObject({ baseline: 0.25, candidate: 0.25 });
});

test("crashed runs that name no version prevent a pass", async () => {
  const runs = [...rollout(200, ({ canary, random }) => canary && random() < 0.3 && { error: "boom", version: "" })];
  const { verdict } = await canaryOf(runs, "canary: { rule_out: 30pt }");
  expect([verdict.status, warning(verdict, "no-version")]).toEqual([
    "inconclusive",
    expect.stringContaining("may be the canary's"),
  ]);
});
