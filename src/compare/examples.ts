// Cases that show a regression: the tools that each side usually calls there.
import type { Run } from "../runs/run.js";
import { isPaired } from "../stats/sample.js";
import { grouped } from "../stats/tally.js";
import type { Block } from "./blocks.js";
import { PASS, STEPS } from "./metrics.js";
import type { ScopeResult } from "./rows.js";
import type { Column } from "./table.js";
import { rejects, type Violation } from "./tests.js";
import type { PathExample } from "./verdict.js";

const MOST_EXAMPLES = 3;

function commonestPath(runs: readonly Run[]): string[] | undefined {
  const traced = runs.filter(({ tools }) => Array.isArray(tools));
  const paths = [...grouped(traced, ({ tools }) => JSON.stringify(tools)).values()];
  return paths.sort((a, b) => b.length - a.length)[0]?.[0]?.tools;
}

/** The usual path of the baseline's better runs beside that of the candidate's worse ones, if they differ. */
function exampleOf(block: Block, metric: Column): PathExample | undefined {
  const usual = block.stratum(metric).baseline.mean + 1e-12;
  const baseline = commonestPath(block.runs.baseline.filter((run) => (metric.read(run) ?? 0) <= usual));
  const candidate = commonestPath(block.runs.candidate.filter((run) => (metric.read(run) ?? 0) > usual));
  if (!baseline || !candidate || JSON.stringify(baseline) === JSON.stringify(candidate)) return undefined;
  return { case: block.name, baseline, candidate };
}

/** A few cases that show the regressions best. Checks go first, since a path explains them most directly. */
export function pathExamples(results: readonly ScopeResult[], found: readonly Violation[]): PathExample[] {
  const regressed = results
    .flatMap(({ analysis }) => analysis.tests.filter(rejects).map((test) => ({ analysis, test })))
    .sort(
      (a, b) => Number(b.test.kind === "check") - Number(a.test.kind === "check") || a.test.p.worse - b.test.p.worse,
    );
  const examples = new Map<string, PathExample>();
  const add = (block: Block, metric: Column): void => {
    const example = examples.size < MOST_EXAMPLES && !examples.has(block.name) && exampleOf(block, metric);
    if (example) examples.set(block.name, example);
  };
  for (const { block, metric } of found) add(block, metric);
  for (const { analysis, test } of regressed) {
    if (examples.size === MOST_EXAMPLES) break;
    const { read, kind } = test.metric;
    const metric = read ? { ...test.metric, read } : kind === "runaways" ? STEPS : PASS;
    const harm = (block: Block): number => {
      const stratum = block.stratum(metric);
      return isPaired(stratum) ? stratum.candidate.mean - stratum.baseline.mean : 0;
    };
    for (const block of analysis.blocks.filter((one) => harm(one) > 0).sort((a, b) => harm(b) - harm(a)))
      add(block, metric);
  }
  return [...examples.values()];
}
