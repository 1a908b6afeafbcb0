import type { Run } from "../runs/run.js";
import { type RunList } from "../runs/run-list.js";
import { type Sample } from "../stats/sample.js";
/** The fields of a run that hold results by name. */
export type Group = "checks" | "advice" | "scores";
/** A number that is read from each run, on a scale where more is worse: a failure is 1. Undefined is unknown. */
export interface Column {
    /** Unique, so that a check called "cost" stays apart from the cost. */
    key: string;
    read(run: Run): number | undefined;
    /** Set if it reads one of a run's named results. */
    entry?: {
        group: Group;
        name: string;
    };
    /** It is the same for views of one `grade`. */
    isGrade?: boolean;
}
/** Each row's value in a column, or NaN where it is unknown. */
export declare class ColumnValues {
    private readonly numbers;
    private readonly places?;
    /** With `places`, rows share their numbers, so a check takes no memory for each run. */
    constructor(numbers: readonly number[] | Float32Array | Float64Array, places?: Int32Array | undefined);
    at(row: number): number;
    from(row: number): ColumnValues;
}
/** Runs, read one column at a time and once only. */
export declare class Table {
    readonly runs: RunList;
    private readonly whole?;
    private readonly columns;
    private readonly known;
    /** `whole` is a table that ends with these runs. */
    constructor(runs: RunList, whole?: Table | undefined);
    column(of: Column): ColumnValues;
    names(group: Group): ReadonlySet<string>;
}
/** Some of a table's runs. */
export interface Selection {
    table: Table;
    rows: readonly number[] | Int32Array;
    /** For each row of the table, the first of its unit. Left out if every selected row is a unit by itself. */
    units?: Int32Array | undefined;
}
/** The known values of the selected rows, in `scratch`. */
export declare function knownValues(selections: readonly Selection[], of: Column): Float64Array;
type Transform = ((value: number) => number) | undefined;
/** One value for each unit of a selection in which the column is known. */
export declare function sampleIn(selection: Selection, of: Column, transform?: Transform): Sample;
export {};
