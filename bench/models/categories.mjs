// Sorts reworded requests into the refund suite's categories: node bench/models/categories.mjs ['EMBEDDING MODEL']
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { otlpLines, runSpans, traceIdOf } from "../../test/support/traffic.mjs";
import { modelArgument, percent, printTable, scratchSuite } from "./scratch.mjs";

const GOAL = 0.9;
const load = (file) => Object.entries(parse(readFileSync(new URL(file, import.meta.url), "utf8")));
const requests = load("requests.yaml").flatMap(([category, texts]) => texts.map((text) => ({ category, text })));
const asked = (content) => ({ "gen_ai.input.messages": JSON.stringify([{ role: "user", content }]) });

const suite = scratchSuite("refunds");
suite.write("traces.jsonl", otlpLines(requests.map(({ text }, index) => runSpans(index, { attributes: asked(text) }))));

function sortedWith(categories) {
  suite.editSuite((settings) =>
    Object.assign(settings, { embeddings: modelArgument(), categories, canary: undefined }),
  );
  const runs = suite.passgate("traces", "traces.jsonl", "--suite", "passgate.yaml");
  return requests.map(({ category }, index) => ({
    category,
    right: runs.find(({ trace }) => trace === traceIdOf(index)).category === category,
  }));
}

const withExamples = Object.fromEntries(load("examples.yaml").map(([category, examples]) => [category, { examples }]));
const results = [sortedWith(undefined), sortedWith(withExamples)];
const rightShare = (some) => some.filter(({ right }) => right).length / some.length;
const row = (name, belongs) => [
  name,
  requests.filter(belongs).length,
  ...results.map((sorted) => percent(rightShare(sorted.filter(belongs)))),
];
const isReworded = ({ category }) => category !== "other";
printTable(
  ["Requests", "Count", "Right, from the cases alone", "Right, with `examples`"],
  [
    row("All four categories", isReworded),
    ...load("requests.yaml").map(([name]) => row(`\`${name}\``, ({ category }) => category === name)),
  ],
);
process.exitCode = results.some((sorted) => rightShare(sorted.filter(isReworded)) >= GOAL) ? 0 : 1;
