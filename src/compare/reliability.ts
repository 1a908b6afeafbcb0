import { exactTest } from "../stats/exact.js";
import { passAtK, passHatK } from "../stats/pass-k.js";
import { type Sample, type Stratum, sampleOf } from "../stats/sample.js";
import type { Tails } from "../stats/tails.js";
import type { Block } from "./block.js";
import { PASS } from "./metric.js";
import type { Rules } from "./settings-schema.js";

export type Reliability = Rules["reliability"];

const ESTIMATORS = { "pass^k": passHatK, "pass@k": passAtK };

/** A case's score is rounded to this many steps, so that the sum's distribution can be worked out in full. */
const STEPS = 32;

export function reliabilityName(kind: Reliability, k: number): string {
  return kind.replace("k", String(k));
}

/** Each case as one value a side: its chance of missing pass^k or pass@k. A side with under k trials has none. */
export function reliabilityStrata(blocks: readonly Block[], kind: Reliability, k: number): Stratum[] {
  const missed = ({ n, sum }: Sample): Sample => sampleOf(n < k ? [] : [1 - ESTIMATORS[kind](n, n - sum, k)]);
  return blocks.map((block) =>
    block.cached(kind, () => {
      const { baseline, candidate } = block.stratum(PASS);
      return { baseline: missed(baseline), candidate: missed(candidate), weight: 1 };
    }),
  );
}

export function reliabilityTest(failures: readonly Stratum[], kind: Reliability, k: number): Tails {
  const estimate = (n: number, failed: number): number => ESTIMATORS[kind](n, n - failed, k);
  const enough = failures.filter(({ baseline, candidate }) => baseline.n >= k && candidate.n >= k);
  const steps = enough.every(({ baseline, candidate }) => baseline.n === k && candidate.n === k) ? 1 : STEPS;
  return exactTest(enough, ({ baseline, candidate }, before, after) => {
    const drop = estimate(baseline.n, before) - estimate(candidate.n, after);
    return Math.sign(drop) * Math.round(steps * Math.abs(drop));
  });
}
