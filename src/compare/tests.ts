import { differenceOf } from "../stats/intervals.js";
import { logged, meanTest, rateTest } from "../stats/permutation.js";
import { isPaired, meanOver, type Stratum } from "../stats/sample.js";
import { NO_EVIDENCE, type Tails } from "../stats/tails.js";
import { type Block, namesIn, paired } from "./block.js";
import { checkMetric, LATENCY, type Metric, PASS, STEPS } from "./metric.js";
import { reliabilityName, reliabilityStrata, reliabilityTest } from "./reliability.js";
import type { Scope } from "./scope.js";
import type { Rules } from "./settings-schema.js";

/** Each test's part of a scope's budget. The checks share theirs. */
const WEIGHTS = {
  pass: 0.3,
  reliability: 0.1,
  check: 0.25,
  meanCost: 0.1,
  logCost: 0.1,
  logSteps: 0.05,
  logLatency: 0.05,
  runaways: 0.1,
};

export type TestKind = keyof typeof WEIGHTS;

export interface Test {
  kind: TestKind;
  /** The key of the metric that it judges. */
  metric: string;
  weight: number;
  tails: Tails;
  /** Which way the estimate has moved, if it has moved by more than the tolerance. */
  moved: "worse" | "better" | undefined;
  /** Set on a test of logarithms whose finding the test of the mean does not back. */
  unbacked?: boolean;
  /** The values of a rate. Tests on the very same values are one test. */
  strata?: readonly Stratum[];
  /** It rejects at or below this p-value. Zero until the budget has been shared. */
  level: number;
}

export interface Context {
  rules: Rules;
  /** Cost, or tokens in its place. */
  spend: Metric;
  /** Whether a block is the repeated trials of one case, which pass^k needs. */
  repeated: boolean;
}

export const RUNAWAYS = "runaways";
const ROUNDING = 1e-9;

function movement(worseBy: number, tolerance: number): Test["moved"] {
  if (worseBy > tolerance + ROUNDING) return "worse";
  return worseBy < -ROUNDING ? "better" : undefined;
}

function rate(kind: TestKind, metric: string, strata: Stratum[], { rules }: Context, tails?: Tails): Test[] {
  if (strata.length === 0) return [];
  const moved = movement(differenceOf(strata), rules.tolerance.pass);
  const test = { kind, metric, weight: WEIGHTS[kind], moved, level: 0 };
  return [tails ? { ...test, tails } : { ...test, tails: rateTest(strata), strata }];
}

export function passTest(blocks: readonly Block[], context: Context): Test | undefined {
  return rate("pass", PASS.key, paired(blocks, PASS), context)[0];
}

export function runawayStrata(blocks: readonly Block[], { tolerance }: Rules, perPassedRun: boolean): Stratum[] {
  return blocks.map((block) => block.runaways(Math.max(2.5, 2 * (1 + tolerance.steps)), perPassedRun));
}

/** The amounts that are compared, each with its tolerance and the tests on it. */
export function amountsOf({ rules: { tolerance }, spend }: Context) {
  const latency: TestKind[] = tolerance.latency === undefined ? [] : ["logLatency"];
  return [
    { metric: spend, tolerance: tolerance.cost, kinds: ["meanCost", "logCost"] as TestKind[] },
    { metric: STEPS, tolerance: tolerance.steps, kinds: ["logSteps"] as TestKind[] },
    { metric: LATENCY, tolerance: tolerance.latency, kinds: latency },
  ];
}

/** How many times as often the candidate passes. */
export function passGain(blocks: readonly Block[]): number {
  const failures = paired(blocks, PASS);
  return (1 - (meanOver(failures, "candidate") ?? 1)) / (1 - (meanOver(failures, "baseline") ?? 1));
}

function amountTests(blocks: readonly Block[], context: Context, gain: number): Test[] {
  return amountsOf(context).flatMap(({ metric, tolerance = 0, kinds }) => {
    const both = kinds.length > 0 ? blocks.filter((block) => isPaired(block.stratum(metric))) : [];
    if (both.length === 0) return [];
    const strata = paired(both, metric);
    const allowance = (1 + tolerance) * gain;
    const ratio = (meanOver(strata, "candidate") ?? 0) / (meanOver(strata, "baseline") ?? 0) / gain;
    const moved = movement(ratio - 1, tolerance);
    // A baseline that never passes has no cost per passed run to exceed.
    const bounded = Number.isFinite(gain);
    const mean = bounded ? meanTest(strata, allowance) : NO_EVIDENCE;
    const logKey = `log ${metric.key}/${allowance}`;
    const logs = (block: Block): Stratum => block.cached(logKey, () => logged(block.stratum(metric), allowance));
    return kinds.map((kind): Test => {
      const test = { kind, metric: metric.key, weight: WEIGHTS[kind], moved, level: 0 };
      if (kind === "meanCost" || !bounded) return { ...test, tails: mean };
      // Logarithms also rise when a cost only gets steadier.
      return { ...test, tails: meanTest(both.map(logs)), unbacked: mean.worse >= 0.015 };
    });
  });
}

function checkTests(blocks: readonly Block[], context: Context): Test[] {
  const tests = namesIn(blocks, "checks")
    .map((name) => checkMetric(name))
    .flatMap((metric) => rate("check", metric.key, paired(blocks, metric), context));
  // A check on which all runs agree has nothing to find, and would only thin the others' weight.
  const varying = tests.filter(({ tails }) => tails !== NO_EVIDENCE).length;
  for (const test of tests) test.weight /= Math.max(1, varying);
  return tests;
}

/** Every test of a scope but that of its pass rate. */
export function otherTests(scope: Scope, blocks: readonly Block[], context: Context, perPassedRun: boolean): Test[] {
  if (scope.kind === "case") return [];
  const { k, reliability } = context.rules;
  const repeats = context.repeated && k > 1 ? reliabilityStrata(blocks, reliability, k).filter(isPaired) : [];
  const tails = repeats.length > 0 ? reliabilityTest(paired(blocks, PASS), reliability, k) : undefined;
  return [
    ...rate("reliability", reliabilityName(reliability, k), repeats, context, tails),
    ...checkTests(blocks, context),
    ...amountTests(blocks, context, perPassedRun ? passGain(blocks) : 1),
    ...rate("runaways", RUNAWAYS, runawayStrata(blocks, context.rules, perPassedRun).filter(isPaired), context),
  ];
}

export const metricName = ({ metric }: Test): string => metric.replace(/^checks:/, "");

export function rejects({ tails, level, moved, unbacked }: Test): boolean {
  return tails.worse <= level && moved === "worse" && !unbacked;
}
