/** Some numbers, with the sums of their squared and cubed deviations from the mean. */
export interface Sample {
    values: readonly number[];
    n: number;
    sum: number;
    mean: number;
    squares: number;
    cubes: number;
    /** Every value is 0 or 1. */
    binary: boolean;
}
/** Two samples that differ only by chance if nothing changed. `weight` is their part in an estimate. */
export interface Stratum {
    baseline: Sample;
    candidate: Sample;
    weight: number;
}
export declare function sampleOf(values: readonly number[]): Sample;
/** With this many values, a copy of them for every figure of every block is most of a rollout's memory. */
export declare const MANY_VALUES = 1000;
export declare function largeSample(compute: () => Float64Array): Sample;
export declare function mapped(sample: Sample, transform: (value: number) => number): Sample;
export declare function sameValues(a: Sample, b: Sample | undefined): boolean;
export declare function isPaired({ baseline, candidate }: Stratum): boolean;
/** The weighted mean of one side's stratum means, or undefined if that side has no values. */
export declare function meanOver(strata: readonly Stratum[], side: "baseline" | "candidate"): number | undefined;
/** Room for numbers, until the next call. New arrays of a rollout's size are freed too late to keep memory low. */
export declare const scratch: (length: number) => Float64Array<ArrayBuffer>;
export declare const integerScratch: (length: number) => Int32Array<ArrayBuffer>;
/** The value that would be at `rank` if they were sorted, by Hoare's selection. It reorders them. */
export declare function select(values: Float64Array, rank: number): number | undefined;
export declare function median(values: ArrayLike<number>): number | undefined;
/** The smallest value that at least `share` of the values, or of their `weights`, do not exceed. */
export declare function quantile(values: ArrayLike<number>, share: number, weights?: readonly number[]): number | undefined;
/** `quantile`, given the weight of the values that do not exceed a limit. It reorders them. */
export declare function weightedQuantile(values: Float64Array, share: number, weightUpTo: (limit: number) => number): number;
/** Drops the noise of floating point, so that 1 - 0.58 reads 0.42. */
export declare const tidy: (value: number) => number;
