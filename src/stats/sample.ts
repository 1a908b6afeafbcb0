import { countWhile, sumOf } from "./tally.js";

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

export function sampleOf(values: readonly number[]): Sample {
  const { n, sum, mean, squares, cubes, binary } = momentsOf(values);
  return { values, n, sum, mean, squares, cubes, binary };
}

function momentsOf(values: ArrayLike<number>): Omit<Sample, "values"> {
  const n = values.length;
  let sum = 0;
  let binary = true;
  for (let i = 0; i < n; i++) {
    const value = values[i] as number;
    sum += value;
    binary &&= value === 0 || value === 1;
  }
  const mean = n === 0 ? 0 : sum / n;
  let squares = 0;
  let cubes = 0;
  for (let i = 0; i < n; i++) {
    const deviation = (values[i] as number) - mean;
    squares += deviation * deviation;
    cubes += deviation * deviation * deviation;
  }
  return { n, sum, mean, squares, cubes, binary };
}

/** With this many values, a copy of them for every figure of every block is most of a rollout's memory. */
export const MANY_VALUES = 1000;

/** A sample that works its values out again whenever they are read. `compute` gives them in `scratch`. */
class Unkept {
  constructor(readonly compute: () => Float64Array) {}

  get values(): readonly number[] {
    return Array.from(this.compute());
  }
}

export function largeSample(compute: () => Float64Array): Sample {
  return Object.assign(new Unkept(compute), momentsOf(compute()));
}

export function mapped(sample: Sample, transform: (value: number) => number): Sample {
  if (!(sample instanceof Unkept)) return sampleOf(sample.values.map(transform));
  return largeSample(() => {
    const values = sample.compute();
    for (let i = 0; i < values.length; i++) values[i] = transform(values[i] as number);
    return values;
  });
}

/** Every look of a rollout asks again about the blocks of the looks before it. */
const knownEqual = new WeakMap<Sample, Sample>();

export function sameValues(a: Sample, b: Sample | undefined): boolean {
  if (a.n !== b?.n || a.sum !== b.sum) return false;
  if (knownEqual.get(a) === b) return true;
  const own = a instanceof Unkept ? a.compute().slice() : a.values;
  const others = b instanceof Unkept ? b.compute() : b.values;
  for (let i = 0; i < own.length; i++) if (own[i] !== others[i]) return false;
  if (a instanceof Unkept) knownEqual.set(a, b);
  return true;
}

export function isPaired({ baseline, candidate }: Stratum): boolean {
  return baseline.n > 0 && candidate.n > 0;
}

/** The weighted mean of one side's stratum means, or undefined if that side has no values. */
export function meanOver(strata: readonly Stratum[], side: "baseline" | "candidate"): number | undefined {
  const weight = sumOf(strata, (stratum) => (stratum[side].n > 0 ? stratum.weight : 0));
  return weight > 0 ? sumOf(strata, (stratum) => stratum.weight * stratum[side].mean) / weight : undefined;
}

function reusable<Numbers extends Float64Array | Int32Array>(Type: new (length: number) => Numbers) {
  let spare = new Type(0);
  return (length: number): Numbers => {
    if (spare.length < length) spare = new Type(length + (length >> 3));
    return spare.subarray(0, length) as Numbers;
  };
}

/** Room for numbers, until the next call. New arrays of a rollout's size are freed too late to keep memory low. */
export const scratch = reusable(Float64Array);
export const integerScratch = reusable(Int32Array);

function copyOf(values: ArrayLike<number>): Float64Array {
  const copy = scratch(values.length);
  copy.set(values);
  return copy;
}

/** The value that would be at `rank` if they were sorted, by Hoare's selection. It reorders them. */
export function select(values: Float64Array, rank: number): number | undefined {
  if (values.length < MANY_VALUES) return values.sort()[rank];
  for (let [left, right] = [0, values.length - 1]; left < right; ) {
    // The result does not depend on the pivot, and a random one is quick on values in any order.
    const pivot = values[left + Math.floor(Math.random() * (right - left))] as number;
    let i = left;
    let j = right;
    while (i <= j) {
      while ((values[i] as number) < pivot) i++;
      while ((values[j] as number) > pivot) j--;
      if (i > j) break;
      const value = values[i] as number;
      values[i++] = values[j] as number;
      values[j--] = value;
    }
    if (j < rank) left = i;
    if (rank < i) right = j;
  }
  return values[rank];
}

export function median(values: ArrayLike<number>): number | undefined {
  const all = copyOf(values);
  const [lower, upper] = [select(all, (all.length - 1) >> 1), select(all, all.length >> 1)];
  return lower === undefined || upper === undefined ? undefined : (lower + upper) / 2;
}

/** The smallest value that at least `share` of the values, or of their `weights`, do not exceed. */
export function quantile(values: ArrayLike<number>, share: number, weights?: readonly number[]): number | undefined {
  if (weights === undefined) return select(copyOf(values), Math.ceil(share * values.length) - 1);
  const weightUpTo = (limit: number): number =>
    weights.reduce((sum, weight, i) => sum + ((values[i] as number) <= limit ? weight : 0), 0);
  return weightedQuantile(copyOf(values), share, weightUpTo);
}

/** `quantile`, given the weight of the values that do not exceed a limit. It reorders them. */
export function weightedQuantile(values: Float64Array, share: number, weightUpTo: (limit: number) => number) {
  // Less a little, since sums are rounded.
  const needed = share * weightUpTo(Number.POSITIVE_INFINITY) * (1 - 1e-10);
  return values[countWhile(values.sort(), (value) => weightUpTo(value) < needed)];
}

/** Drops the noise of floating point, so that 1 - 0.58 reads 0.42. */
export const tidy = (value: number): number => Number(value.toPrecision(12)) || 0;
