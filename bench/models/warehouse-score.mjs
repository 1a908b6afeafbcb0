// Scores one side's warehouse runs in two ways, and sorts them by what the model did with its calculator.
import { percent } from "./scratch.mjs";

const KINDS = {
  through: "Right through the calculator",
  without: "Right without it",
  question: "Wrong question put to it",
  ignored: "Result ignored",
  none: "No calculator",
  cut: "Cut off",
};

const lines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

function attribute({ attributes }, name) {
  const text = attributes.find(({ key }) => key === name)?.value.stringValue;
  return text === undefined ? undefined : JSON.parse(text);
}

function kindOf({ checks, tools = [] }, results, answer) {
  if (checks.not_truncated === false) return "cut";
  if (checks["reply:number"]) return results.includes(answer) ? "through" : "without";
  if (tools.length === 0) return "none";
  return results.includes(answer) ? "ignored" : "question";
}

/** `runs` and `traces` are the text of a side's results file and of traces.jsonl. */
export function scoreRows(runs, traces, cases) {
  const spans = lines(traces).flatMap(({ resourceSpans }) =>
    resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)),
  );
  const scored = lines(runs).map((run) => {
    const own = spans.filter(({ traceId }) => traceId === run.trace);
    const all = (name) => own.flatMap((span) => attribute(span, name) ?? []);
    const answer = cases.find(({ id }) => id === run.case).expect.reply.number;
    const reply = all("gen_ai.output.messages").at(-1)?.parts[0].content ?? "";
    const [, stated = ""] = /^Answer: *\$?(-?[\d,]+(?:\.\d+)?)/m.exec(reply) ?? [];
    return {
      case: run.case,
      byLine: Number(stated.replaceAll(",", "")) === answer,
      byNumber: run.checks["reply:number"] === true,
      kind: kindOf(run, all("gen_ai.tool.call.result"), answer),
    };
  });
  const share = (some, holds) => percent(some.filter(holds).length / some.length);
  return {
    Runs: scored.length,
    "Right by the `Answer:` line": share(scored, ({ byLine }) => byLine),
    "Right by the last number": share(scored, ({ byNumber }) => byNumber),
    "pass^5 by the last number": share(cases, ({ id }) => scored.every((run) => run.case !== id || run.byNumber)),
    ...Object.fromEntries(
      Object.entries(KINDS).map(([kind, name]) => [name, scored.filter((run) => run.kind === kind).length]),
    ),
  };
}
