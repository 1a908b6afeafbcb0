import type { Warning } from "../compare/verdict.js";
import type { Run } from "../runs/run.js";
import { mask } from "../trace/mask.js";
import type { Tally } from "../trace/read.js";
import { expandExcept } from "../trace/sources.js";
import type { Span } from "../trace/span.js";
import { collect } from "./collect.js";
import type { Collector, Found } from "./collector.js";
import { collectGarbageAfter } from "./garbage.js";
import { type Graded, graderFor, open } from "./grade.js";
import { inputWarnings } from "./input-warnings.js";
import { outcomeWarnings } from "./outcome-warnings.js";
import { type OutcomeFile, readOutcomeFile } from "./outcomes.js";
import type { Reading } from "./reading.js";

/** Everything that the sources held at one moment. */
export interface Traffic {
  /** In the order of their start. */
  runs: Run[];
  /** Requests that ended in an error with no span of the agent, each with only its version and time. */
  failedEarly: Run[];
  warnings: Warning[];
  found: Found;
  tally: Tally;
  /** Puts a run together again, with its calls. Undefined for one that came from a file of runs. */
  reopen(traceId: string | undefined): Graded | undefined;
}

export interface Watchers {
  span?: (span: Span) => void;
  run?: (graded: Graded) => void;
}

/** A conversation's later turns, such as "yes please", take the category of its first. */
async function categoriseRest(collected: Collector, reading: Reading): Promise<void> {
  if (!reading.categorise) return;
  const firsts = new Map<string, { start: number; input: string }>();
  const bare = [...collected.traces.values()].filter(({ category }) => category === undefined);
  for (const trace of bare) {
    const { start = 0, input } = open(trace, collected, reading)?.trajectory ?? {};
    const key = trace.conversation ?? trace.id;
    if (input !== undefined && !((firsts.get(key)?.start ?? Number.NaN) <= start)) firsts.set(key, { start, input });
  }
  if (firsts.size === 0) return;
  const categories = await reading.categorise([...firsts.values()].map(({ input }) => mask(input)));
  const byKey = new Map([...firsts.keys()].map((key, index) => [key, categories[index]]));
  for (const trace of bare) trace.category = byKey.get(trace.conversation ?? trace.id);
}

/** Reads the sources once, and grades each agent's trace in them as a run. */
export async function readTraffic(given: readonly string[], reading: Reading, watch: Watchers = {}): Promise<Traffic> {
  const files = new Map<string, OutcomeFile>();
  for (const [name, outcome] of Object.entries(reading.block.outcomes ?? {})) {
    if (outcome.file !== undefined) files.set(name, await readOutcomeFile(name, outcome, reading.folder));
  }
  const collected = await collect(
    given.flatMap((source) => expandExcept(source, reading.ignored)),
    reading,
    { ...reading.contents, span: watch.span },
  );
  collectGarbageAfter(collected.traces.size);
  await reading.pricer.prepare([...collected.models].map((model) => ({ model })));
  await categoriseRest(collected, reading);

  const { grade, regrade } = graderFor(collected, reading, files, Date.now());
  // Exports overlap, and an output folder has each run both as a record and as spans.
  const recordedIds = new Set<string>();
  const isNew = ({ trace }: Run): boolean =>
    trace === undefined || (!collected.traces.has(trace) && recordedIds.size < recordedIds.add(trace).size);
  const runs = collected.recorded.filter(isNew).map(regrade);
  const failedEarly: Run[] = [];
  const starts = runs.map(({ time }) => Date.parse(time ?? "") || 0);
  for (const trace of collected.traces.values()) {
    const opened = open(trace, collected, reading);
    if (!opened) {
      const root = collected.table.spansOf(trace.lastRow).find(({ parent }) => parent === undefined);
      if (root?.error !== undefined && trace.version)
        failedEarly.push({ version: trace.version, time: new Date(root.start).toISOString() });
      continue;
    }
    const graded = grade(opened);
    runs.push(graded.run);
    starts.push(opened.trajectory.start);
    watch.run?.(graded);
  }
  const order = Array.from(runs.keys()).sort((a, b) => (starts[a] as number) - (starts[b] as number));
  return {
    runs: order.map((index) => runs[index] as Run),
    warnings: [...inputWarnings(collected, reading, runs), ...outcomeWarnings(collected, reading, files, runs)],
    failedEarly,
    found: collected.found,
    tally: collected.reader.tally,
    reopen(traceId) {
      const trace = collected.traces.get(traceId ?? "");
      const opened = trace && open(trace, collected, reading);
      return opened && grade(opened);
    },
  };
}
