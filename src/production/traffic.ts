// Sources to runs, in two stages: read/ reduces the spans to a compact table, and grade/ makes a run of each trace.
import type { Warning } from "../compare/verdict.js";
import { type Run, startOf } from "../runs/run.js";
import type { RunList } from "../runs/run-list.js";
import { integerScratch } from "../stats/sample.js";
import { mask, nameMasker } from "../trace/mask.js";
import { expand } from "../trace/read/sources.js";
import type { Tally } from "../trace/read/tally.js";
import type { Span } from "../trace/span.js";
import { type Assembled, assemble, earlyFailure, type Graded, graderFor } from "./grade/grade.js";
import { readOutcomeFiles } from "./grade/outcomes.js";
import { settlerFor } from "./grade/settle.js";
import { Census } from "./read/census.js";
import { collect } from "./read/collect.js";
import type { Collector, Survey } from "./read/collector.js";
import { collectGarbageAfter } from "./read/heap.js";
import { versionOf } from "./read/labels.js";
import type { TrafficSettings } from "./settings.js";
import { inputWarnings, unreadFiles } from "./warnings/input.js";
import { outcomeWarnings } from "./warnings/outcomes.js";

/** Everything that the sources held at one moment. */
export interface Traffic<List extends RunList = Run[]> {
  /** In the order of their start. */
  runs: List;
  /** Requests that ended in an error with no span of the agent, each with only its version and time. */
  failedEarly: Run[];
  warnings: Warning[];
  found: Survey;
  tally: Tally;
  /** Puts a run together again, with its calls. Undefined for one that came from a file of runs. */
  reassemble(traceId: string | undefined): Graded | undefined;
}

export interface Listeners {
  span?: (span: Span) => void;
  run?: (graded: Graded) => void;
  /** Gives what is kept in place of a run, before `run` hears of it. */
  keep?: ((run: Run, start: number) => Run) | undefined;
}

/** A conversation's later turns, such as "yes please", take the category of its first. */
async function categoriseRest(collected: Collector, settings: TrafficSettings): Promise<void> {
  if (!settings.categorise) return;
  const firsts = new Map<string, { start: number; input: string }>();
  const bare = [...collected.traces.values()].filter(({ category }) => category === undefined);
  for (const trace of bare) {
    const { start = 0, input } = assemble(trace, collected, settings)?.trajectory ?? {};
    const key = trace.conversation ?? trace.id;
    if (input !== undefined && !((firsts.get(key)?.start ?? Number.NaN) <= start)) firsts.set(key, { start, input });
  }
  if (firsts.size === 0) return;
  const categories = await settings.categorise([...firsts.values()].map(({ input }) => mask(input)));
  const byKey = new Map([...firsts.keys()].map((key, index) => [key, categories[index]]));
  for (const trace of bare) trace.category = byKey.get(trace.conversation ?? trace.id);
}

/** Exports overlap, and an output folder has each run both as a record and as spans. */
export function notYetSeen(recorded: readonly Run[], hasSpans: (traceId: string) => boolean): Run[] {
  const ids = new Set<string>();
  return recorded.filter(({ trace }) => trace === undefined || (!hasSpans(trace) && ids.size < ids.add(trace).size));
}

/** A stable merge sort that moves only what is out of order. The built-in one would copy a million runs twice over. */
function sortByKey(numbers: Int32Array, keys: Float64Array, spare: Int32Array, from: number, to: number): void {
  if (to - from < 2) return;
  const middle = (from + to) >> 1;
  sortByKey(numbers, keys, spare, from, middle);
  sortByKey(numbers, keys, spare, middle, to);
  const last = keys[numbers[middle - 1] as number] as number;
  let count = 0;
  for (; middle + count < to && (keys[numbers[middle + count] as number] as number) < last; count++)
    spare[count] = numbers[middle + count] as number;
  for (let left = middle - 1; count > 0; ) {
    const earlier = numbers[left] as number;
    const later = spare[count - 1] as number;
    const swaps = left >= from && (keys[earlier] as number) > (keys[later] as number);
    numbers[left + count] = swaps ? earlier : later;
    if (swaps) left--;
    else count--;
  }
}

/** Sorts runs' numbers by start, and then by id. Runs with no time start at 0, and have only the order of the file. */
export function sortByStart(numbers: Int32Array, starts: Float64Array, idOf: (number: number) => string | undefined) {
  sortByKey(numbers, starts, integerScratch(numbers.length), 0, numbers.length);
  // Ids are read only to break ties, and then in order, since a state has them on disk.
  for (let from = 0, to = 1; from < numbers.length; from = to++) {
    const start = starts[numbers[from] as number];
    while (to < numbers.length && starts[numbers[to] as number] === start) to++;
    if (to - from === 1 || !start) continue;
    const tied = Array.from(numbers.subarray(from, to), (number) => ({ number, id: idOf(number) ?? "" }));
    tied.sort((a, b) => Number(a.id > b.id) - Number(a.id < b.id));
    for (const [at, { number }] of tied.entries()) numbers[from + at] = number;
  }
  return numbers;
}

/** Reads the sources once, and grades each agent's trace in them as a run. */
export async function readTraffic(
  given: readonly string[],
  settings: TrafficSettings,
  listeners: Listeners = {},
): Promise<Traffic> {
  const files = await readOutcomeFiles(settings);
  const { sources, unread } = expand(given, settings.ignored);
  const ranges = sources.map((source) => ({ source }));
  const collected = await collect(ranges, settings, { ...settings.contents, span: listeners.span });
  collected.reader.finish();
  collectGarbageAfter(collected.traces.size);
  await settings.pricer.prepare([...collected.models].map((model) => ({ model })));
  await categoriseRest(collected, settings);

  const { outcomeCode, settle, regrade, joined } = settlerFor(collected.traces.values(), settings, files, Date.now());
  const census = new Census(collected.reader.tally, collected.found, collected.recorded, joined);
  const [gradeAlone, masked] = [graderFor(settings), nameMasker()];
  function grade(assembled: Assembled): Graded {
    const graded = gradeAlone(assembled);
    const { run, trace, trajectory } = graded;
    const version = versionOf(trace, settings.versions);
    if (typeof version === "string") run.version = settings.versions.find((one) => one === version) ?? masked(version);
    settle(run, outcomeCode(trajectory.start, trace.id, trace.conversation ?? ""));
    return graded;
  }

  const runs = notYetSeen(collected.recorded, (id) => collected.traces.has(id)).map((run) =>
    regrade(run, outcomeCode(startOf(run), run.trace ?? "", run.unit ?? "")),
  );
  const failedEarly: Run[] = [];
  const starts = runs.map((run) => startOf(run) || 0);
  for (const trace of collected.traces.values()) {
    const version = versionOf(trace, settings.versions);
    census.count(trace, trace.unit !== undefined, version);
    const assembled = assemble(trace, collected, settings);
    if (!assembled) {
      const start = earlyFailure(trace, collected);
      if (start !== undefined && version) failedEarly.push({ version, time: new Date(start).toISOString() });
      continue;
    }
    const graded = grade(assembled);
    if (listeners.keep) graded.run = listeners.keep(graded.run, assembled.trajectory.start);
    runs.push(graded.run);
    starts.push(assembled.trajectory.start);
    listeners.run?.(graded);
  }
  const order = sortByStart(Int32Array.from(runs.keys()), new Float64Array(starts), (at) => runs[at]?.trace);
  const sorted = Array.from(order, (at) => runs[at] as Run);
  return {
    runs: sorted,
    warnings: [
      ...unreadFiles(unread),
      ...inputWarnings(census, settings, sorted),
      ...outcomeWarnings(census, settings, files, sorted),
    ],
    failedEarly,
    found: collected.found,
    tally: collected.reader.tally,
    reassemble(traceId) {
      const trace = collected.traces.get(traceId ?? "");
      const assembled = trace && assemble(trace, collected, settings);
      return assembled && grade(assembled);
    },
  };
}
