import type { Run } from "../../runs/run.js";
import { quantile } from "../../stats/sample.js";
import type { Runs } from "../evidence.js";
import { PASS } from "../metric.js";
import { reliabilityName } from "../reliability.js";
import { bySide, type Figures, stratumFigures, tidy } from "../rows.js";
import type { Row } from "../verdict.js";
import { weightOf } from "./traffic.js";

/** Figures over all of `runs`, each standing for as many as its sampling weight. */
export function weightedFigures(runs: Runs): Figures {
  const isEven = (some: readonly Run[]): boolean => some.every((run) => run.weight === some[0]?.weight);
  const even = bySide((side) => isEven(runs[side]));
  return (measure, side) => {
    const { metric, kind } = measure;
    if (!metric) return stratumFigures(measure, side);
    const values: number[] = [];
    const weights: number[] = [];
    let sum = 0;
    let total = 0;
    for (const run of runs[side]) {
      const value = metric.read(run);
      if (value === undefined) continue;
      values.push(value);
      if (!even[side]) weights.push(weightOf(run));
      sum += value * weightOf(run);
      total += weightOf(run);
    }
    const p95 = kind === "amount" ? quantile(values, 0.95, even[side] ? undefined : weights) : undefined;
    return { mean: total > 0 ? sum / total : undefined, p95, runs: values.length };
  };
}

/** Production repeats no case, so pass^k can only be shown as p^k, after the row of the pass rate. */
export function withPowerOfPass(rows: readonly Row[], k: number): Row[] {
  const [pass, ...others] = rows;
  if (k === 1 || pass?.metric !== PASS.name) return [...rows];
  const power: Row = {
    scope: pass.scope,
    ...(pass.name !== undefined && { name: pass.name }),
    metric: reliabilityName("pass^k", k),
    ...bySide((side) => (pass[side] === null ? null : tidy(pass[side] ** k))),
    status: pass.status,
    assumesIndependence: true,
  };
  return [pass, power, ...others];
}
