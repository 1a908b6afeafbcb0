import { sampleOf } from "../../src/stats/sample.ts";

export const stratum = (baseline, candidate) => ({
  baseline: sampleOf(baseline),
  candidate: sampleOf(candidate),
  weight: 1,
});

const flags = (n, ones) => Array.from({ length: n }, (_, i) => Number(i < ones));

/** From each side's runs and failures. */
export const table = ([n0, x0, n1, x1]) => stratum(flags(n0, x0), flags(n1, x1));

/** Every way to deal `values` to the two sides, `size` of them to the candidate. */
export function deals(values, size) {
  const picks = Array.from({ length: 2 ** values.length }, (_, mask) => values.map((_, i) => (mask >> i) & 1));
  return picks
    .filter((pick) => pick.filter(Boolean).length === size)
    .map((pick) => [values.filter((_, i) => !pick[i]), values.filter((_, i) => pick[i])]);
}

/** Every way to deal each stratum's values again. */
export function relabellings(strata) {
  return strata.reduce(
    (ways, { baseline, candidate }) => {
      const own = deals([...baseline.values, ...candidate.values], candidate.n).map((sides) => stratum(...sides));
      return ways.flatMap((way) => own.map((one) => [...way, one]));
    },
    [[]],
  );
}
