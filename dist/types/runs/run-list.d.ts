import { type Run, type Side } from "./run.js";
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
export declare class ViewList implements RunList {
    private readonly source;
    private readonly numbers;
    readonly kinds: Int32Array;
    readonly length: number;
    private known;
    /** `numbers` and `kinds` go by row. */
    constructor(source: ViewSource, numbers: Int32Array, kinds: Int32Array);
    /** `kinds` goes by number. */
    static of(source: ViewSource, numbers: Int32Array, kinds: Int32Array): ViewList;
    at(row: number): Run | undefined;
    [Symbol.iterator](): Iterator<Run>;
    slice(start?: number, end?: number): ViewList;
    find(holds: Holds): Run | undefined;
    some(holds: Holds): boolean;
    filter(holds: Holds): ViewList;
    /** `count` lists, with each row in the one at its place, or in none. */
    split(places: Int32Array, count: number): ViewList[];
    /** In the order of their first runs. */
    get alike(): readonly Alike[];
    /** For each kind, a value that its runs agree in. */
    byKind(read: (run: Run) => number): Float64Array;
}
/** As a `ViewList`, if they end in a view. */
export declare function viewList(runs: readonly Run[]): RunList;
export declare function totalOf(runs: RunList, value: (run: Run) => number): number;
/** A whole number for each run. */
export declare function numberAlike(runs: RunList, read: (run: Run) => number): Int32Array;
export declare function groupedAlike<Key>(runs: RunList, keyOf: (run: Run) => Key): Map<Key, RunList>;
/** Visits each run, but of views with one grade only the first, with how many they are. */
export declare function eachAlike(runs: RunList, visit: (run: Run, count: number) => void): void;
export declare function countAlike(runs: RunList, holds: (run: Run) => unknown): number;
/** The very same list if all hold. */
export declare function runsWhere(runs: RunList, holds: (run: Run) => boolean): RunList;
export {};
