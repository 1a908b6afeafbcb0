import { Z_95 } from "./distributions.js";

/** How a judge's answers fell against the labels. A false pass is a run labelled fail that the judge passed. */
export interface Agreement {
  truePasses: number;
  trueFails: number;
  falsePasses: number;
  falseFails: number;
}

export interface Kappa {
  value: number;
  low: number;
  high: number;
}

const GRID = Array.from({ length: 2001 }, (_, index) => (index - 1000) / 1000);

/**
 * Cohen's kappa (1960), or undefined unless the labels hold both passes and fails.
 *
 * The 95% interval is every kappa that the estimate is near, by that kappa's own variance (Bloch and Kraemer 1989),
 * as Wilson's is for a rate. The usual estimate ± 1.96 standard errors has no width after five agreements in five.
 */
export function cohensKappa({ truePasses, trueFails, falsePasses, falseFails }: Agreement): Kappa | undefined {
  const n = truePasses + trueFails + falsePasses + falseFails;
  if (truePasses + falseFails === 0 || trueFails + falsePasses === 0) return undefined;
  const [labelled, judged] = [(truePasses + falseFails) / n, (truePasses + falsePasses) / n];
  const chance = labelled * judged + (1 - labelled) * (1 - judged);
  const value = ((truePasses + trueFails) / n - chance) / (1 - chance);
  const p = (labelled + judged) / 2;
  const variance = (k: number) => ((1 - k) / n) * ((1 - k) * (1 - 2 * k) + (k * (2 - k)) / (2 * p * (1 - p)));
  // Below zero the formula holds only for common outcomes, and turns negative for rare ones.
  const near = GRID.filter((k) => (value - k) ** 2 <= Z_95 ** 2 * variance(Math.max(k, 0)));
  return { value, low: Math.min(value, ...near), high: Math.max(value, ...near) };
}
