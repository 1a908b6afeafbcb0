import type { Run } from "../runs/run.js";
import { type CheckGroup, type Metric, tallyChecks } from "./metric.js";

/** Runs, read one metric at a time and once only. A rollout's are too many to visit again for each block. */
export class Table {
  private readonly columns = new Map<string, number[]>();
  private readonly names: Partial<Record<CheckGroup, string[]>> = {};

  constructor(readonly runs: readonly Run[]) {}

  /** Each run's value, or NaN where it is unknown. */
  column({ key, read }: Pick<Metric, "key" | "read">): readonly number[] {
    let column = this.columns.get(key);
    if (!column) {
      column = this.runs.map((run) => read(run) ?? Number.NaN);
      this.columns.set(key, column);
    }
    return column;
  }

  checkNames(group: CheckGroup): readonly string[] {
    this.names[group] ??= [...tallyChecks(this.runs, group).keys()];
    return this.names[group];
  }
}

/** Some of a table's runs. */
export interface Selection {
  table: Table;
  rows: readonly number[];
  /** Each row's unit, numbered from 0. Left out if every row is a unit by itself. */
  units?: readonly number[] | undefined;
}

export function allOf(runs: readonly Run[]): Selection {
  return { table: new Table(runs), rows: runs.map((_, row) => row) };
}

/** The known values of the selected rows. */
export function valuesOf({ rows }: Selection, column: readonly number[]): number[] {
  const values: number[] = [];
  for (const row of rows) if (!Number.isNaN(column[row])) values.push(column[row] as number);
  return values;
}

/** For each unit that has known values, their mean after `transform`. */
export function unitMeans(
  selection: Selection,
  column: readonly number[],
  transform?: (x: number) => number,
): number[] {
  const { rows, units } = selection;
  if (!units) return transform ? valuesOf(selection, column).map(transform) : valuesOf(selection, column);
  const sums = new Float64Array(rows.length);
  const counts = new Uint32Array(rows.length);
  for (let i = 0; i < rows.length; i++) {
    const value = column[rows[i] as number] as number;
    if (Number.isNaN(value)) continue;
    (sums[units[i] as number] as number) += transform ? transform(value) : value;
    (counts[units[i] as number] as number)++;
  }
  const means: number[] = [];
  counts.forEach((count, unit) => {
    if (count > 0) means.push((sums[unit] as number) / count);
  });
  return means;
}
