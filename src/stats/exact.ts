import { SMALLEST_P } from "./distributions.js";
import type { Stratum } from "./sample.js";
import { NO_EVIDENCE, type Tails } from "./tails.js";

/** The chances of `first`, `first + 1` and so on. */
interface Distribution {
  first: number;
  chances: number[];
}

/** Chances below this are dropped. Together they stay far below the smallest p-value that is given. */
const NEGLIGIBLE = 1e-22;

/** How many of `marked` items are among `drawn` of `total`. Built outwards from the mode, so nothing overflows. */
function hypergeometric(total: number, marked: number, drawn: number): Distribution {
  const mode = Math.floor(((drawn + 1) * (marked + 1)) / (total + 2));
  const rise = (x: number): number => ((marked - x) * (drawn - x)) / ((x + 1) * (total - marked - drawn + x + 1));
  const chances: number[] = [];
  for (let x = mode, chance = 1; x > Math.max(0, marked + drawn - total) && chance > NEGLIGIBLE; x--) {
    chance /= rise(x - 1);
    chances.push(chance);
  }
  const first = mode - chances.length;
  chances.reverse();
  for (let x = mode, chance = 1; chance > NEGLIGIBLE; chance *= rise(x++)) chances.push(chance);
  const sum = chances.reduce((a, b) => a + b);
  return { first, chances: chances.map((chance) => chance / sum) };
}

/** The distribution of `sum` plus a term that takes each of the rising `scores` with the matching chance. */
function convolve(sum: Distribution, scores: readonly number[], chances: readonly number[]): Distribution {
  const least = scores[0] ?? 0;
  const before = sum.chances;
  const after = new Array<number>(before.length + (scores.at(-1) ?? 0) - least).fill(0);
  for (let j = 0; j < scores.length; j++) {
    const shift = (scores[j] as number) - least;
    const chance = chances[j] as number;
    for (let i = 0; i < before.length; i++) (after[i + shift] as number) += chance * (before[i] as number);
  }
  const start = after.findIndex((chance) => chance > NEGLIGIBLE);
  const end = after.findLastIndex((chance) => chance > NEGLIGIBLE) + 1;
  return { first: sum.first + least + start, chances: end - start < after.length ? after.slice(start, end) : after };
}

/** A whole number for a stratum whose sides have these counts of ones. It must not fall as ones move to the candidate. */
export type Score = (stratum: Stratum, baselineOnes: number, candidateOnes: number) => number;

/**
 * The exact stratified permutation test on zeros and ones: given each stratum's total, the candidate's count is
 * hypergeometric, and the strata's scores are convolved. With the default score this is the exact
 * Cochran-Mantel-Haenszel test (Birch 1964), and on one stratum Fisher's.
 */
export function exactTest(strata: readonly Stratum[], score: Score = (_, __, ones) => ones): Tails {
  let sum: Distribution = { first: 0, chances: [1] };
  let observed = 0;
  for (const stratum of strata) {
    const { baseline, candidate } = stratum;
    const ones = baseline.sum + candidate.sum;
    if (ones === 0 || ones === baseline.n + candidate.n) continue;
    const { first, chances } = hypergeometric(baseline.n + candidate.n, ones, candidate.n);
    const scores = chances.map((_, i) => score(stratum, ones - first - i, first + i));
    sum = convolve(sum, scores, chances);
    observed += score(stratum, baseline.sum, candidate.sum);
  }
  return sum.chances.length === 1 ? NO_EVIDENCE : tailsAt(sum.chances, observed - sum.first);
}

function tailsAt(chances: readonly number[], index: number): Tails {
  const upper = [...chances];
  for (let i = upper.length - 2; i >= 0; i--) (upper[i] as number) += upper[i + 1] as number;
  let lower = 0;
  for (let i = Math.min(index, chances.length - 1); i >= 0; i--) lower += chances[i] as number;
  const asP = (chance: number): number => Math.min(1, Math.max(SMALLEST_P, chance));
  const worse = asP(upper[Math.max(0, index)] ?? 0);
  return {
    worse,
    better: asP(lower),
    mid: asP(worse - (chances[index] ?? 0) / 2),
    size(level) {
      let [low, high] = [0, upper.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((upper[middle] as number) <= level) high = middle;
        else low = middle + 1;
      }
      return upper[low] ?? 0;
    },
  };
}
