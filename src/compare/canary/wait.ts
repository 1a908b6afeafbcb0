// How much longer a pass should take. It is advice, and bears on no verdict.
import { counted, lengthOfTime } from "../../input/plain.js";
import { differenceOf } from "../../stats/intervals.js";
import type { Sample, Stratum } from "../../stats/sample.js";
import type { Block } from "../blocks.js";
import { checkMetric, type Metric, PASS, paired } from "../metrics.js";
import { RATE_UNITS, unitsAtLook } from "../policy.js";
import type { Rules } from "../settings.js";
import type { Wait, Warning } from "../verdict.js";
import { alsoBounded } from "../warnings/ruled-out.js";
import { couldHideInTraffic, type Looked, largestDrop } from "./looks.js";

/** The further canary units that are needed, and the milliseconds until they have come and settled. NaN if unknown. */
export interface Need {
  units: number;
  millis: number;
}

/** Over a hundred billion units. */
const LAST_LOOK = 68;

/** The strata with `factor` times the units, of which the new ones are the same on both sides. */
function grown(strata: readonly Stratum[], factor: number): Stratum[] {
  const fading = differenceOf(strata) * Math.max(0, 1 - 1 / factor);
  const scaled = (sample: Sample, mean: number): Sample => {
    return { ...sample, mean, n: sample.n * factor, squares: sample.squares * factor };
  };
  return strata.map(({ baseline, candidate, weight }) => ({
    baseline: scaled(baseline, baseline.mean),
    candidate: scaled(candidate, candidate.mean - fading),
    weight,
  }));
}

/** The canary's units at the first look after `past` that should rule a drop out, going by the `seen` in `blocks`. */
function lookThatRulesOut(
  blocks: readonly Block[],
  metric: Metric,
  seen: number,
  ruleOut: number,
  past = seen,
): number {
  const strata = paired(blocks, metric);
  for (let look = 0; strata.length > 0 && look <= LAST_LOOK; look++) {
    const units = unitsAtLook(look);
    if (units > past && largestDrop(grown(strata, units / seen), ruleOut) < ruleOut) return units;
  }
  return Number.NaN;
}

/** What the whole rollout or its present step still lacks, given its `reasons` to wait. */
export function stillNeeded(looked: Looked, reasons: Warning[], { ruleOut, required = [], now }: Rules): Need[] {
  const { arrivals, scopes, latest, settled } = looked;
  const came = arrivals.candidate;
  const blocks = scopes[0]?.blocks ?? [];
  const recent = came.slice(-1 - RATE_UNITS);
  const newest = came.at(-1) ?? Number.NaN;
  const gap = (newest - (recent[0] ?? Number.NaN)) / (recent.length - 1);
  const needs = (units: number, wait = 0) => {
    // An outcome settles by the clock, whether or not traffic goes on.
    const at = came[units - 1];
    const millis = at === undefined ? (units - came.length) * gap + wait : at + wait - (now ?? newest);
    return { units: units - came.length, millis };
  };
  const isOutcome = ({ code }: Warning): boolean => code === "outcome-awaited";
  const metrics = reasons.every(isOutcome) ? [] : [PASS, ...(latest[0] ? alsoBounded(latest[0]) : [])];
  const awaited = required.filter(({ check }) => {
    const drop = couldHideInTraffic(settled.get(check)?.analysis.blocks ?? [], ruleOut, checkMetric(check));
    return drop === undefined || drop >= ruleOut;
  });
  return [
    ...metrics.map((metric) => needs(lookThatRulesOut(blocks, metric, came.length, ruleOut))),
    ...awaited.map(({ check, wait }) => {
      const { analysis, units = 0 } = settled.get(check) ?? {};
      const own = analysis ? lookThatRulesOut(analysis.blocks, checkMetric(check), units, ruleOut) : Number.NaN;
      // Until some of it has settled, the pass rate stands in for it.
      const look = own || lookThatRulesOut(blocks, PASS, came.length, ruleOut, 0);
      return needs(look, wait ?? newest - (came[units - 1] ?? (came[0] as number)));
    }),
  ];
}

const rounded = (amount: number): number => Number(amount.toPrecision(2));

/** `bakeLeft` is what remains of `min_duration`. Undefined where nothing is lacking, or too little is known to say. */
export function estimateWait(needs: Need[], bakeLeft: number, timed: boolean): Wait | undefined {
  const units = Math.max(0, ...needs.map((need) => need.units));
  const millis = Math.max(bakeLeft, ...needs.map((need) => need.millis));
  if (Number.isNaN(units + millis) || !(units > 0 || (timed && millis > 0))) return undefined;
  const more = counted(rounded(units), "more canary unit");
  const time = `${lengthOfTime(Math.max(1000, millis))} more`;
  const amount = !timed ? more : units > 0 ? `${time} at the present rate of traffic (${more})` : time;
  return {
    seconds: timed ? Math.ceil(millis / 1000) : null,
    units,
    message: `If the canary is no worse than stable, a pass should take about ${amount}.`,
  };
}
