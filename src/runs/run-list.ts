// Lists of runs. An object for each of a million runs would be most of a verdict's memory, so production runs are
// listed by number, and what those of one grade agree in is worked out once.
import { countOf, grouped, rowsBy } from "../stats/tally.js";
import { type Run, RunView, type Side } from "./run.js";

type Holds = (run: Run, row: number) => unknown;

/** An array, or a `ViewList`. The latter may give a new object each time, so runs cannot be told apart by identity. */
export interface RunList extends Iterable<Run> {
  readonly length: number;
  at(row: number): Run | undefined;
  slice(start?: number, end?: number): RunList;
  filter(holds: Holds): RunList;
  find(holds: Holds): Run | undefined;
  some(holds: Holds): boolean;
}

export type RunLists = Record<Side, RunList>;

/** Views of one `grade` are of one kind. A plain run among them is a kind by itself. */
export interface ViewSource {
  kindCount: number;
  runOf(number: number, kind: number): Run;
}

/** The first run of a kind, and how many have it. */
interface Alike {
  run: Run;
  row: number;
  count: number;
}

function picked(values: Int32Array, rows: Int32Array): Int32Array {
  const some = new Int32Array(rows.length);
  for (let at = 0; at < rows.length; at++) some[at] = values[rows[at] as number] as number;
  return some;
}

export class ViewList implements RunList {
  readonly length: number;
  private known: Alike[] | undefined;

  /** `numbers` and `kinds` go by row. */
  constructor(
    private readonly source: ViewSource,
    private readonly numbers: Int32Array,
    readonly kinds: Int32Array,
  ) {
    this.length = numbers.length;
  }

  /** `kinds` goes by number. */
  static of(source: ViewSource, numbers: Int32Array, kinds: Int32Array): ViewList {
    return new ViewList(source, numbers, picked(kinds, numbers));
  }

  at(row: number): Run | undefined {
    const at = row < 0 ? row + this.length : row;
    if (!(at >= 0 && at < this.length)) return undefined;
    return this.source.runOf(this.numbers[at] as number, this.kinds[at] as number);
  }

  *[Symbol.iterator](): Iterator<Run> {
    for (let row = 0; row < this.length; row++) yield this.at(row) as Run;
  }

  slice(start?: number, end?: number): ViewList {
    return new ViewList(this.source, this.numbers.subarray(start, end), this.kinds.subarray(start, end));
  }

  find(holds: Holds): Run | undefined {
    for (let row = 0; row < this.length; row++) {
      const run = this.at(row) as Run;
      if (holds(run, row)) return run;
    }
    return undefined;
  }

  some(holds: Holds): boolean {
    return this.find(holds) !== undefined;
  }

  filter(holds: Holds): ViewList {
    const places = new Int32Array(this.length);
    for (let row = 0; row < this.length; row++) places[row] = holds(this.at(row) as Run, row) ? 0 : -1;
    return this.split(places, 1)[0] as ViewList;
  }

  /** `count` lists, with each row in the one at its place, or in none. */
  split(places: Int32Array, count: number): ViewList[] {
    const { source, numbers, kinds } = this;
    return rowsBy(places, 0, count).map((rows) =>
      rows.length === this.length ? this : new ViewList(source, picked(numbers, rows), picked(kinds, rows)),
    );
  }

  /** In the order of their first runs. */
  get alike(): readonly Alike[] {
    if (this.known) return this.known;
    const { kinds } = this;
    const counts = new Int32Array(this.source.kindCount);
    const firsts: number[] = [];
    for (let row = 0; row < kinds.length; row++) if ((counts[kinds[row] as number] as number)++ === 0) firsts.push(row);
    this.known = firsts.map((row) => ({
      run: this.at(row) as Run,
      row,
      count: counts[kinds[row] as number] as number,
    }));
    return this.known;
  }

  /** For each kind, a value that its runs agree in. */
  byKind(read: (run: Run) => number): Float64Array {
    const values = new Float64Array(this.source.kindCount);
    for (const { run, row } of this.alike) values[this.kinds[row] as number] = read(run);
    return values;
  }
}

/** As a `ViewList`, if they end in a view. */
export function viewList(runs: readonly Run[]): RunList {
  if (!(runs.at(-1) instanceof RunView)) return runs;
  const [numbers, kinds] = [new Int32Array(runs.length), new Int32Array(runs.length)];
  const known = new Map<object, number>();
  for (let row = 0; row < runs.length; row++) {
    const run = runs[row] as Run;
    const key = run instanceof RunView ? run.grade : run;
    numbers[row] = row;
    kinds[row] = known.get(key) ?? known.set(key, known.size).size - 1;
  }
  return new ViewList({ kindCount: known.size, runOf: (number) => runs[number] as Run }, numbers, kinds);
}

export function totalOf(runs: RunList, value: (run: Run) => number): number {
  let total = 0;
  for (let row = 0; row < runs.length; row++) total += value(runs.at(row) as Run);
  return total;
}

// The functions below take only what the views of one grade agree in: not figures, scores, tools, times or ids.

/** A whole number for each run. */
export function numberAlike(runs: RunList, read: (run: Run) => number): Int32Array {
  if (!(runs instanceof ViewList)) return new Int32Array(Array.from(runs, read));
  return picked(new Int32Array(runs.byKind(read)), runs.kinds);
}

export function groupedAlike<Key>(runs: RunList, keyOf: (run: Run) => Key): Map<Key, RunList> {
  if (!(runs instanceof ViewList)) return grouped(runs, keyOf);
  const keys = new Map<Key, number>();
  const places = numberAlike(runs, (run) => keys.get(keyOf(run)) ?? keys.set(keyOf(run), keys.size).size - 1);
  const lists = runs.split(places, keys.size);
  return new Map([...keys].map(([key, place]) => [key, lists[place] as ViewList]));
}

/** Visits each run, but of views with one grade only the first, with how many they are. */
export function eachAlike(runs: RunList, visit: (run: Run, count: number) => void): void {
  if (runs instanceof ViewList) for (const { run, count } of runs.alike) visit(run, count);
  else for (const run of runs) visit(run, 1);
}

export function countAlike(runs: RunList, holds: (run: Run) => unknown): number {
  if (!(runs instanceof ViewList)) return countOf(runs, holds);
  return runs.alike.reduce((total, { run, count }) => total + (holds(run) ? count : 0), 0);
}

/** The very same list if all hold. */
export function runsWhere(runs: RunList, holds: (run: Run) => boolean): RunList {
  if (countAlike(runs, holds) === runs.length) return runs;
  if (!(runs instanceof ViewList)) return runs.filter(holds);
  const places = numberAlike(runs, (run) => (holds(run) ? 0 : -1));
  return runs.split(places, 1)[0] as ViewList;
}
