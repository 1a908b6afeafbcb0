// Runs as columns of numbers, and samples of some of their rows. A rollout has too many runs to visit for each block.
import type { Run } from "../runs/run.js";
import { countAlike, eachAlike, type RunList, ViewList } from "../runs/run-list.js";
import { integerScratch, largeSample, MANY_VALUES, type Sample, sampleOf, scratch } from "../stats/sample.js";
import { sumOf } from "../stats/tally.js";

/** The fields of a run that hold results by name. */
export type Group = "checks" | "advice" | "scores";

/** A number that is read from each run, on a scale where more is worse: a failure is 1. Undefined is unknown. */
export interface Column {
  /** Unique, so that a check called "cost" stays apart from the cost. */
  key: string;
  read(run: Run): number | undefined;
  /** Set if it reads one of a run's named results. */
  entry?: { group: Group; name: string };
  /** It is the same for views of one `grade`. */
  isGrade?: boolean;
}

/** Each row's value in a column, or NaN where it is unknown. */
export class ColumnValues {
  /** With `places`, rows share their numbers, so a check takes no memory for each run. */
  constructor(
    private readonly numbers: readonly number[] | Float32Array | Float64Array,
    private readonly places?: Int32Array,
  ) {}

  at(row: number): number {
    return this.numbers[this.places ? (this.places[row] as number) : row] as number;
  }

  from(row: number): ColumnValues {
    const { numbers, places } = this;
    if (places) return new ColumnValues(numbers, places.subarray(row));
    return new ColumnValues("subarray" in numbers ? numbers.subarray(row) : numbers.slice(row));
  }
}

const MANY_ROWS = 4096;
const needsDouble = (value: number): boolean => Math.abs(Math.fround(value) - value) > 0;

function valuesIn(runs: RunList, { read, isGrade }: Column): ColumnValues {
  const known = (run: Run): number => read(run) ?? Number.NaN;
  if (runs.length < MANY_ROWS) return new ColumnValues(Array.isArray(runs) ? runs.map(known) : Array.from(runs, known));
  if (isGrade && runs instanceof ViewList) return new ColumnValues(runs.byKind(known), runs.kinds);
  // Four bytes a run where that loses nothing, as for every count.
  let numbers = new (runs.slice(0, 100).some((run) => needsDouble(known(run))) ? Float64Array : Float32Array)(
    runs.length,
  );
  for (let row = 0; row < runs.length; row++) {
    const value = known(runs.at(row) as Run);
    if (needsDouble(value) && numbers instanceof Float32Array) numbers = new Float64Array(numbers);
    if (value !== 0) numbers[row] = value;
  }
  return new ColumnValues(numbers);
}

/** Runs, read one column at a time and once only. */
export class Table {
  private readonly columns = new Map<string, ColumnValues>();
  private readonly known: Partial<Record<Group, Set<string>>> = {};

  /** `whole` is a table that ends with these runs. */
  constructor(
    readonly runs: RunList,
    private readonly whole?: Table,
  ) {}

  column(of: Column): ColumnValues {
    let column = this.columns.get(of.key);
    if (!column) {
      const { runs, whole } = this;
      column = whole ? whole.column(of).from(whole.runs.length - runs.length) : valuesIn(runs, of);
      this.columns.set(of.key, column);
    }
    return column;
  }

  names(group: Group): ReadonlySet<string> {
    let names = this.known[group];
    if (!names) {
      const found = new Set<string>();
      const add = (run: Run): void => {
        for (const name in run[group]) found.add(name);
      };
      if (group !== "scores") eachAlike(this.runs, add);
      else if (countAlike(this.runs, ({ scores }) => scores) > 0) for (const run of this.runs) add(run);
      names = found;
      this.known[group] = names;
    }
    return names;
  }
}

/** Some of a table's runs. */
export interface Selection {
  table: Table;
  rows: readonly number[] | Int32Array;
  /** For each row of the table, the first of its unit. Left out if every selected row is a unit by itself. */
  units?: Int32Array | undefined;
}

/** The known values of the selected rows, in `scratch`. */
export function knownValues(selections: readonly Selection[], of: Column): Float64Array {
  const values = scratch(sumOf(selections, ({ rows }) => rows.length));
  let count = 0;
  for (const { table, rows } of selections) {
    const column = table.column(of);
    for (let i = 0; i < rows.length; i++) {
      const value = column.at(rows[i] as number);
      if (!Number.isNaN(value)) values[count++] = value;
    }
  }
  return values.subarray(0, count);
}

type Transform = ((value: number) => number) | undefined;

/** For each unit that has known values, their mean after `transform`, in `scratch`. */
function unitMeans({ table, rows }: Selection, units: Int32Array, of: Column, transform: Transform): Float64Array {
  const column = table.column(of);
  // By a unit's first row, its place among the selected units.
  const places = integerScratch(units.length);
  let size = 0;
  for (let i = 0; i < rows.length; i++) places[units[rows[i] as number] as number] = -1;
  for (let i = 0; i < rows.length; i++) {
    const unit = units[rows[i] as number] as number;
    if (places[unit] === -1) places[unit] = size++;
  }
  // The sums, and after them the counts.
  const sums = scratch(2 * size).fill(0);
  for (let i = 0; i < rows.length; i++) {
    const value = column.at(rows[i] as number);
    if (Number.isNaN(value)) continue;
    const place = places[units[rows[i] as number] as number] as number;
    (sums[place] as number) += transform ? transform(value) : value;
    (sums[size + place] as number)++;
  }
  let known = 0;
  for (let place = 0; place < size; place++) {
    const count = sums[size + place] as number;
    if (count > 0) sums[known++] = (sums[place] as number) / count;
  }
  return sums.subarray(0, known);
}

/** One value for each unit of a selection in which the column is known. */
export function sampleIn(selection: Selection, of: Column, transform?: Transform): Sample {
  const { table, rows, units } = selection;
  if (units) {
    const means = () => unitMeans(selection, units, of, transform);
    return rows.length < MANY_VALUES ? sampleOf(Array.from(means())) : largeSample(means);
  }
  if (rows.length >= MANY_VALUES) {
    return largeSample(() => {
      const values = knownValues([selection], of);
      if (transform) for (let i = 0; i < values.length; i++) values[i] = transform(values[i] as number);
      return values;
    });
  }
  const column = table.column(of);
  const values: number[] = [];
  for (let i = 0; i < rows.length; i++) {
    const value = column.at(rows[i] as number);
    if (!Number.isNaN(value)) values.push(transform ? transform(value) : value);
  }
  return sampleOf(values);
}
