// Calibrates the default rubric on refund runs whose right answers are known: node bench/models/judge.mjs ['MODEL']
import { jsonLines, otlpLines, runSpans, traceIdOf } from "../../test/support/traffic.mjs";
import { refundRuns } from "./refund-runs.mjs";
import { modelArgument, percent, printTable, scratchSuite } from "./scratch.mjs";

const runs = refundRuns(60);

function spansOf({ calls, talk }, index) {
  const messages = talk.map((content, turn) => ({
    role: turn % 2 ? "assistant" : "user",
    parts: [{ type: "text", content }],
  }));
  return runSpans(index, {
    tools: calls.map((call) => ({
      ...call,
      arguments: JSON.stringify(call.arguments),
      result: JSON.stringify(call.result ?? null),
    })),
    attributes: {
      "passgate.case": `run-${index}`,
      "gen_ai.input.messages": JSON.stringify(messages.slice(0, -1)),
      "gen_ai.output.messages": JSON.stringify(messages.slice(-1)),
    },
  });
}

const suite = scratchSuite("refunds");
suite.editSuite((settings) => Object.assign(settings, { judge: { model: modelArgument() } }));
suite.write("traces.jsonl", otlpLines(runs.map(spansOf)));
suite.write("labels.jsonl", jsonLines(runs.map(({ labels }, index) => ({ trace: traceIdOf(index), ...labels }))));
const report = suite.passgate("calibrate", "traces.jsonl", "--labels", "labels.jsonl");
suite.write("report.json", JSON.stringify(report));

printTable(
  ["Question", "Agreement", "Kappa (95%)", "False passes", "False fails", "Result"],
  report.questions.map(({ question, agreement, kappa, counts, meetsThreshold }) => [
    `\`${question}\``,
    percent(agreement),
    `${kappa.value.toFixed(2)} (${kappa.low.toFixed(2)} to ${kappa.high.toFixed(2)})`,
    `${counts.falsePasses} of ${counts.falsePasses + counts.trueFails}`,
    `${counts.falseFails} of ${counts.falseFails + counts.truePasses}`,
    meetsThreshold ? "can block" : "advice",
  ]),
);
