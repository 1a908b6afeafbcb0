// A rollout's runs made fit to test: cut to the period in which both versions served, in order, and each once.
import { canonicalJson } from "../../input/json.js";
import { memoize } from "../../input/memoize.js";
import { enlarged } from "../../input/numbering.js";
import { counted } from "../../input/plain.js";
import { bySide, isFault, type Run, RunView, SIDES, type Side, startOf } from "../../runs/run.js";
import { countAlike, numberAlike, type RunList, type RunLists, runsWhere } from "../../runs/run-list.js";
import { integerScratch } from "../../stats/sample.js";
import { countWhile } from "../../stats/tally.js";
import { Table } from "../table.js";
import { objection, type Warning } from "../verdict.js";
import type { Names } from "../warnings/evidence.js";

export const VERSION_NAMES: Names = { baseline: "stable", candidate: "canary" };

/** One version's evidence, in order of time. The other lists go by the table's rows. */
export interface Stream {
  table: Table;
  times: Float64Array;
  /** The row of the first run of each row's unit. A run that names no unit is one. */
  units: Int32Array;
  /** The first row of a unit that has been there before, or else the number of rows. */
  firstReturn: number;
  /** The categories, and each row's place among them. */
  categories: { names: string[]; places: Int32Array };
}

export type Streams = Record<Side, Stream>;

export interface Traffic {
  /** Every run from the period in which both versions served, faults too. */
  attempts: RunLists;
  streams: Streams;
  /** Each side's runs in order, from before and after that period too. */
  all: Record<Side, Timed>;
  /** If not, a run's time is only its place in its list. */
  timed: boolean;
  warnings: Warning[];
}

export const categoryOf = (run: Run): string => run.category ?? "";

/** Zeros for each row of each side, in `room`. */
export function zeros<Numbers extends Int32Array | Float64Array>(
  room: (length: number) => Numbers,
  rows: Record<Side, number>,
) {
  const all = room(rows.baseline + rows.candidate).fill(0);
  return { baseline: all.subarray(0, rows.baseline) as Numbers, candidate: all.subarray(rows.baseline) as Numbers };
}

export function trafficOf(runs: RunLists): Traffic {
  const { all, served, timed, warnings } = whileBothServed(runs);
  const numberOf = unitNumberer(bySide((side) => served[side].runs));
  const named = bySide((side) => streamOf(served[side], numberOf));
  const streams = bySide((side) => named[side].stream);
  const { canaryUnits, onBoth } = sharedUnits(named.baseline.firstRows, named.candidate.firstRows);
  if (onBoth > canaryUnits / 10) {
    const message = `Both versions served ${onBoth} of the canary's ${counted(canaryUnits, "unit")}. Each counts once a side. Keep a user or conversation on one version.`;
    warnings.push({ code: "units-on-both-sides", message });
  }
  return { attempts: bySide((side) => served[side].runs), streams, all, timed, warnings };
}

function sharedUnits(stable: Int32Array, canary: Int32Array) {
  const counts = { canaryUnits: 0, onBoth: 0 };
  for (let unit = 0; unit < canary.length; unit++) {
    if (canary[unit] === 0) continue;
    counts.canaryUnits++;
    if (unit < stable.length && stable[unit] !== 0) counts.onBoth++;
  }
  return counts;
}

/** The evidence from a moment on. A unit that was there before counts again, by its runs since. */
export function streamsSince(streams: Streams, from: number): Streams {
  return bySide((side) => {
    const { table, times, units, categories } = streams[side];
    const start = countWhile(times, (time) => time < from);
    if (start === 0) return streams[side];
    const { firstRows: _, ...own } = unitsOf(
      times.length - start,
      (row) => units[start + row],
      integerScratch(units.length).fill(0),
    );
    return {
      table: new Table(table.runs.slice(start), table),
      times: times.subarray(start),
      ...own,
      categories: { names: categories.names, places: categories.places.subarray(start) },
    };
  });
}

const areViews = (runs: RunList): boolean => countAlike(runs, (run) => run instanceof RunView) === runs.length;

/** Gives each named unit a small number. */
function unitNumberer(runs: RunLists): (run: Run) => number | undefined {
  if (SIDES.every((side) => areViews(runs[side]))) return (run) => (run as RunView).unitNumber;
  const numbers = new Map<string, number>();
  return ({ unit }) => {
    if (unit === undefined) return undefined;
    return numbers.get(unit) ?? numbers.set(unit, numbers.size).size - 1;
  };
}

function categoriesOf(runs: RunList): Stream["categories"] {
  const names: string[] = [];
  const placeOf = memoize((name: string) => names.push(name) - 1);
  return { names, places: numberAlike(runs, (run) => placeOf(categoryOf(run))) };
}

/** `firstRows` has, for each named unit's number, its first row plus one. It starts as the zeros of `room`. */
function unitsOf(rows: number, numberAt: (row: number) => number | undefined, room: Int32Array = new Int32Array(rows)) {
  const units = new Int32Array(rows);
  let firstRows = room;
  let firstReturn = rows;
  for (let row = 0; row < rows; row++) {
    const unit = numberAt(row);
    if (unit !== undefined) {
      firstRows = enlarged(firstRows, unit + 1);
      firstRows[unit] ||= row + 1;
    }
    units[row] = unit === undefined ? row : (firstRows[unit] as number) - 1;
    if (units[row] !== row && row < firstReturn) firstReturn = row;
  }
  return { units, firstReturn, firstRows };
}

function streamOf(served: Timed, numberOf: (run: Run) => number | undefined) {
  const runs = runsWhere(served.runs, (run) => !isFault(run));
  const times = runs === served.runs ? served.times : served.times.filter((_, i) => !isFault(served.runs.at(i) as Run));
  const { firstRows, ...units } = unitsOf(runs.length, (row) => numberOf(runs.at(row) as Run));
  const stream: Stream = { table: new Table(runs), times, ...units, categories: categoriesOf(runs) };
  return { stream, firstRows };
}

/** Runs in order of time, and their times. */
export interface Timed {
  runs: RunList;
  times: Float64Array;
}

function inOrder(runs: RunList): Timed {
  const times = new Float64Array(runs.length);
  let isSorted = true;
  for (let i = 0, last = Number.NEGATIVE_INFINITY; i < runs.length; i++) {
    const time = startOf(runs.at(i));
    isSorted &&= time >= last;
    times[i] = last = time;
  }
  if (isSorted) return { runs, times };
  const order = [...times.keys()].filter((i) => !Number.isNaN(times[i]));
  order.sort((a, b) => (times[a] as number) - (times[b] as number));
  return { runs: order.map((i) => runs.at(i) as Run), times: Float64Array.from(order, (i) => times[i] as number) };
}

/** Overlapping exports repeat runs. A repeat has the same time, and the same trace, or else unit and figures. */
function withoutRepeats({ runs, times }: Timed): Timed {
  // A store holds each trace once.
  if (areViews(runs)) return { runs, times };
  const repeats = new Set<number>();
  const seen = new Set<string>();
  for (let i = 0; i < runs.length; i++) {
    if (times[i] !== times[i - 1] && seen.size > 0) seen.clear();
    if (times[i] !== times[i - 1] && times[i] !== times[i + 1]) continue;
    const run = runs.at(i) as Run;
    if (run instanceof RunView) continue;
    const key = run.trace ?? (run.unit === undefined ? undefined : canonicalJson(run));
    if (key !== undefined && seen.size === seen.add(key).size) repeats.add(i);
  }
  const isFirst = (_: unknown, i: number): boolean => !repeats.has(i);
  return repeats.size > 0 ? { runs: runs.filter(isFirst), times: times.filter(isFirst) } : { runs, times };
}

/** A version was serving for a little before its first run and after its last: about five of its usual gaps. */
function periodOf({ times }: Timed): { from: number; to: number } {
  const gaps = Math.min(10, times.length - 1);
  const at = (index: number): number => times.at(index) ?? 0;
  const margin = (span: number): number => (5 * span) / Math.max(1, gaps);
  return { from: at(0) - margin(at(gaps) - at(0)), to: at(-1) + margin(at(-1) - at(-1 - gaps)) };
}

function during({ runs, times }: Timed, { from, to }: { from: number; to: number }): Timed {
  const [start, end] = [countWhile(times, (time) => time < from), countWhile(times, (time) => time <= to)];
  if (end - start === runs.length) return { runs, times };
  return { runs: runs.slice(start, end), times: times.subarray(start, end) };
}

/** Each version's runs from the period in which the other served too. */
function whileBothServed(given: RunLists): Omit<Traffic, "attempts" | "streams"> & { served: Record<Side, Timed> } {
  const ordered = bySide((side) => inOrder(given[side]));
  const dated = bySide((side) => withoutRepeats(ordered[side]));
  const undated =
    given.baseline.length + given.candidate.length - ordered.baseline.runs.length - ordered.candidate.runs.length;
  const noTimes = (consequence: string): Warning => ({
    code: "no-times",
    message: `${counted(undated, "run has", "runs have")} no valid time. ${consequence}`,
  });
  if (SIDES.some((side) => ordered[side].runs.length < given[side].length / 2)) {
    const served = bySide((side) => ({
      runs: given[side],
      times: new Float64Array(given[side].length).map((_, i, all) => i / all.length),
    }));
    const assumed =
      "Each list is taken to be in order, and to cover the same period. The bound on false blocks needs times.";
    return { all: served, served, timed: false, warnings: [noTimes(assumed)] };
  }
  const warnings = undated > 0 ? [noTimes("They are left out.")] : [];
  if (SIDES.some((side) => dated[side].runs.length === 0)) return { all: dated, served: dated, timed: true, warnings };

  const served = {
    baseline: during(dated.baseline, periodOf(dated.candidate)),
    candidate: during(dated.candidate, periodOf(dated.baseline)),
  };
  const left = bySide((side) => dated[side].runs.length - served[side].runs.length);
  const end = (side: Side, index: number): number => dated[side].times.at(index) ?? 0;
  const apart = end("baseline", -1) < end("candidate", 0) || end("candidate", -1) < end("baseline", 0);
  if (apart && left.baseline + left.candidate > 0) {
    const span = (side: Side): string => [0, -1].map((i) => new Date(end(side, i)).toISOString()).join(" to ");
    const message = `The versions never served at the same time (stable: ${span("baseline")}; canary: ${span("candidate")}). Give both versions' runs for the whole rollout.`;
    warnings.push(objection("coverage", "no-overlap", message));
  } else if (SIDES.some((side) => left[side] > dated[side].runs.length / 100)) {
    const message = `Left out: ${counted(left.baseline, "stable run")} and ${counted(left.candidate, "canary run")} from when the other version was not serving. The canary's last run was at ${new Date(end("candidate", -1)).toISOString()}.`;
    warnings.push({ code: "outside-period", message });
  }
  return { all: dated, served, timed: true, warnings };
}
