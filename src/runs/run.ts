import { grouped, sumOf } from "../stats/tally.js";

export type Side = "baseline" | "candidate";

export const SIDES: readonly Side[] = ["baseline", "candidate"];

export function bySide<T>(value: (side: Side) => T): Record<Side, T> {
  return { baseline: value("baseline"), candidate: value("candidate") };
}

export type Runs = Record<Side, readonly Run[]>;

/** The grade and figures of one run of an agent, with no contents. A missing figure is unknown, never zero. */
export interface Run {
  /** Absent means 1. */
  format?: 1;
  case?: string;
  category?: string;
  trial?: number;
  /** Every check held. */
  passed?: boolean;
  /** By name, such as `outcome` or `must_call:search_policies`. Null is unknown; an absent check does not apply. */
  checks?: Record<string, boolean | null>;
  /** Checks that are shown but never block, such as the questions of a judge that has not been calibrated. */
  advice?: Record<string, boolean | null>;
  /** Numeric grades by name, each in its own units. Null is unknown; an absent score does not apply. */
  scores?: Record<string, number | null>;
  /** An `agent` error fails the trial. The other kinds are faults, which say nothing about the agent. */
  error?: { kind: "agent" | "provider" | "harness"; message: string };
  /** US dollars. */
  cost?: number;
  /** Model calls. */
  steps?: number;
  /** Tool calls, in order. */
  tools?: string[];
  inputTokens?: number;
  outputTokens?: number;
  /** Seconds from start to reply. */
  latency?: number;
  /** ISO 8601 start. */
  time?: string;
  /** The user or conversation that was assigned a version. */
  unit?: string;
  /** 1 / the chance that sampling kept this run. */
  weight?: number;
  /** The id of the trace that this run was graded from. */
  trace?: string;
  /** The version that served a production run. */
  version?: string;
  /** The first model call's tokens: read from the provider's cache, and not. `saving` is the US dollars that reading those too would save. */
  cache?: { read: number; missed: number; saving: number };
  /** The recording that this trial made, or started on. */
  replay?: Replayed;
}

/**
 * A production run that shares its fields with others, or reads them from columns, since a million plain ones would
 * not fit in memory. It cannot be spread or changed.
 */
export abstract class RunView {
  /** `time` in milliseconds. */
  abstract get start(): number;
  /** Stands for `unit`: a small number that the views of one reading share if they share that. */
  abstract get unitNumber(): number | undefined;
  /** The same object for views that differ only in their figures, scores, tools, times and ids. */
  abstract get grade(): { hasPassed: boolean | undefined };
  /** Whether `trace` is a key, without reading it from disk. */
  abstract isIn(traces: ReadonlyMap<string, unknown>): boolean;
  /** As a line of JSON. */
  abstract toLine(): string;

  toJSON(): Run {
    return JSON.parse(this.toLine());
  }
}

export const plainRun = (run: Run): Run => (run instanceof RunView ? run.toJSON() : run);

/** When a run began, in milliseconds, or NaN. */
export const startOf = (run: Run | undefined): number =>
  run instanceof RunView ? run.start : Date.parse(run?.time ?? "");

interface Alike {
  /** In order, the first view of each `grade`, and how many have it. A plain run is a group by itself. */
  groups: { run: Run; count: number }[];
  /** Each run's place in `groups`. */
  places: Int32Array;
}

const gradesIn = new WeakMap<readonly Run[], Alike>();

function byGrade(runs: readonly Run[]): Alike {
  const groups: Alike["groups"] = [];
  const places = new Int32Array(runs.length);
  const known = new Map<object, number>();
  for (let row = 0; row < runs.length; row++) {
    const run = runs[row] as Run;
    const key = run instanceof RunView ? run.grade : {};
    let place = known.get(key);
    if (place === undefined) {
      place = groups.push({ run, count: 0 }) - 1;
      known.set(key, place);
    }
    (groups[place] as Alike["groups"][number]).count++;
    places[row] = place;
  }
  return { groups, places };
}

/** Undefined for a list of plain runs. */
export function alikeIn(runs: readonly Run[]): Alike | undefined {
  if (!gradesIn.has(runs) && runs.at(-1) instanceof RunView) gradesIn.set(runs, byGrade(runs));
  return gradesIn.get(runs);
}

/** `grouped`, by what the views of one `grade` agree in. The groups then need not be searched for their grades. */
export function groupedAlike<Key>(runs: readonly Run[], keyOf: (run: Run) => Key): Map<Key, Run[]> {
  const alike = alikeIn(runs);
  if (!alike) return grouped(runs, keyOf);
  const lists = new Map<Key, Run[]>();
  const homes = new Array<{ list: Run[]; places: Int32Array; next: { row: number }; place: number }>(
    alike.groups.length,
  );
  for (const [key, members] of grouped(alike.groups.entries(), ([, { run }]) => keyOf(run))) {
    const size = sumOf(members, ([, { count }]) => count);
    const [list, places, next] = [new Array<Run>(size), new Int32Array(size), { row: 0 }];
    for (const [place, [group]] of members.entries()) homes[group] = { list, places, next, place };
    gradesIn.set(list, { groups: members.map(([, group]) => group), places });
    lists.set(key, list);
  }
  for (let row = 0; row < runs.length; row++) {
    const { list, places, next, place } = homes[alike.places[row] as number] as (typeof homes)[number];
    places[next.row] = place;
    list[next.row++] = runs[row] as Run;
  }
  return lists;
}

/** Puts each run's value, which must be the same for views of one `grade`, into a new array of zeros. */
export function fillAlike<Column extends Float32Array | Int32Array>(
  column: Column,
  runs: readonly Run[],
  read: (run: Run) => number,
): Column {
  const alike = alikeIn(runs);
  if (!alike) {
    column.set(runs.map(read));
    return column;
  }
  const { groups, places } = alike;
  const values = Float64Array.from(groups, ({ run }) => read(run));
  // Memory that is never written costs nothing, and many checks never fail.
  if (values.every((value) => value === 0)) return column;
  for (let row = 0; row < places.length; row++) column[row] = values[places[row] as number] as number;
  return column;
}

/** Visits each run, but of views with one `grade` only the first, with how many they are. */
export function eachAlike(runs: readonly Run[], visit: (run: Run, count: number) => void): void {
  const groups = alikeIn(runs)?.groups;
  if (groups) for (const { run, count } of groups) visit(run, count);
  else for (const run of runs) visit(run, 1);
}

/** `countOf`, for what the views of one `grade` agree in. */
export function countAlike(runs: readonly Run[], holds: (run: Run) => unknown): number {
  let total = 0;
  eachAlike(runs, (run, count) => {
    if (holds(run)) total += count;
  });
  return total;
}

/** Those that `holds`, which must be the same for views of one `grade`. The very same list if all do. */
export const runsWhere = (runs: readonly Run[], holds: (run: Run) => boolean): readonly Run[] =>
  countAlike(runs, holds) === runs.length ? runs : runs.filter(holds);

export interface Replayed {
  recording: string;
  /** The positions of the recorded calls that answered this trial's, in rising order. */
  served: number[];
  /** Some call went to the model. */
  live?: true;
  difference?: Difference;
}

/** A trial's first request that its recording lacks. */
export interface Difference {
  /** Passgate calls a model for the judge and the simulated customer. */
  caller: "agent" | "passgate";
  /** From 1. */
  call: number;
  /** Where it differs from the nearest recorded one, such as `messages[0]`. None if no recorded one is left. */
  parts: string[];
}

/** What was really paid for. */
export interface Spent {
  modelCalls: number;
  usd: number;
}

/** A trial of a case whose checks the candidate edits. `former` is its grade by the baseline's checks. */
export interface TwiceGraded extends Run {
  former?: Pick<Run, "checks" | "scores">;
}

/** Whether the run failed through no fault of the agent, and so is not evidence. */
export function isFault(run: Run): boolean {
  return run.error !== undefined && run.error.kind !== "agent";
}

/** How many runs it stands for, where traffic is sampled. */
export const weightOf = (run: Run): number => run.weight ?? 1;
