// What is compared. Each kind of figure is one entry of `KINDS`, from which the tests, the rows and the reports work.
import { crashed, hasPassed } from "../runs/grade.js";
import { bySide, type Run } from "../runs/run.js";
import type { RunLists } from "../runs/run-list.js";
import { passAtK, passHatK } from "../stats/pass-k.js";
import { isPaired, median, type Sample, type Stratum, sampleOf } from "../stats/sample.js";
import { countOf } from "../stats/tally.js";
import { type Block, namesIn, runsOf } from "./blocks.js";
import { MOST_UNPRICED, runawayFactor, type TestKind } from "./policy.js";
import type { Rules, ScoreRule } from "./settings.js";
import { type Column, type Group, knownValues, type Selection } from "./table.js";
import type { FigureKind } from "./verdict.js";

export interface Context {
  rules: Rules;
  /** A model has no price, so tokens are compared too. */
  tokens: boolean;
  /** Whether a block is the repeated trials of one case, which pass^k needs. */
  repeated: boolean;
}

/** The figure that a value of 0 stands for, and how far a value of 1 is from it. */
export interface Axis {
  best: number;
  span: number;
}

/** One figure, such as the cost or a check. */
export interface Metric extends Omit<Column, "read"> {
  name: string;
  kind: FigureKind;
  /** Set if it is read straight from each run. */
  read?: Column["read"];
  /** Its values in a block, where more is worse. */
  stratum(block: Block, perPassedRun?: boolean): Stratum;
  /** Its values are `(figure - best) / span`, where that is not as its kind has it. */
  axis?: Axis;
  /** Its own, in the units of its values. */
  tolerance?: number;
  /** Shown, but not tested. */
  untested?: boolean;
}

export type RunMetric = Metric & Column;

export interface Kind {
  /** Rates and scores are compared by their difference, and amounts by their ratio. */
  scale: "rate" | "score" | "amount";
  /** Which way its figure, as it is shown, gets worse. */
  worse: "lower" | "higher";
  unit: "share" | "dollars" | "whole" | "decimal" | "seconds" | "score";
  /** Its heading, where that is not the metric's own name. */
  title?: string;
  /** The setting that says how much worse it may get. Without a value there, it is not tested. */
  tolerance?: keyof Rules["tolerance"];
  tests: readonly TestKind[];
  metrics(blocks: readonly Block[], context: Context): Metric[];
}

function fromRuns(kind: FigureKind, name: string, column: Column): RunMetric {
  return { kind, name, ...column, stratum: (block) => block.stratum(column) };
}

const asFailure = (held: unknown): number | undefined => (held === true ? 0 : held === false ? 1 : undefined);

export const PASS = fromRuns("pass", "pass^1", {
  key: "pass^1",
  read: (run) => asFailure(hasPassed(run)),
  isGrade: true,
});

export function checkMetric(name: string, group: Group = "checks"): RunMetric {
  const read: Column["read"] =
    group === "checks" ? (run) => asFailure(run.checks?.[name]) : (run) => asFailure(run.advice?.[name]);
  const metric = fromRuns("check", name, { key: `${group}:${name}`, read, entry: { group, name }, isGrade: true });
  return group === "advice" ? { ...metric, untested: true } : metric;
}

/** A crashed run stopped part-way, so its figures would make a broken agent look cheap. */
function amount(kind: FigureKind, read: (run: Run) => number | undefined): RunMetric {
  return fromRuns(kind, kind, { key: kind, read: (run) => (crashed(run) ? undefined : read(run)) });
}

/** Tested in dollars and never rescaled per case, or the dearest cases could double unseen. */
export const COST = amount("cost", (run) => run.cost);
export const STEPS = amount("steps", (run) => run.steps);
export const LATENCY = amount("latency", (run) => run.latency);
export const TOKENS = amount("tokens", ({ inputTokens, outputTokens }) =>
  (inputTokens ?? outputTokens) === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0),
);

/** A declared score is put on the scale of a rate: 0 at its best and 1 at its worst. Outside its range it is unknown. */
export function scoreMetric(name: string, rule: ScoreRule | undefined): RunMetric {
  const [least, most] = rule?.range ?? [0, 1];
  const axis = rule?.better === "lower" ? { best: least, span: most - least } : { best: most, span: least - most };
  const read = ({ scores }: Run): number | undefined => {
    const score = scores?.[name];
    if (typeof score !== "number" || (rule && (score < least || score > most))) return undefined;
    return (score - axis.best) / axis.span;
  };
  const metric = fromRuns("score", `score:${name}`, { key: `scores:${name}`, read, entry: { group: "scores", name } });
  return { ...metric, axis, ...(rule ? { tolerance: rule.tolerance } : { untested: true }) };
}

export const scoreName = (metric: string): string => metric.replace(/^score:/, "");

export const ESTIMATORS = { "pass^k": passHatK, "pass@k": passAtK };

/** Each case as one value a side: its chance of missing pass^k or pass@k. A side with under k trials has none. */
function reliability(which: Rules["reliability"], { k, reliability: gated }: Rules): Metric {
  const name = which.replace("k", String(k));
  const missed = ({ n, sum }: Sample): Sample => sampleOf(n < k ? [] : [1 - ESTIMATORS[which](n, n - sum, k)]);
  const stratum = (block: Block): Stratum =>
    block.cached(name, () => ({ ...bySide((side) => missed(block.stratum(PASS)[side])), weight: 1 }));
  return { kind: "reliability", key: name, name, stratum, untested: which !== gated };
}

/**
 * Runs with far more steps than usual. The usual is the median of both sides together, so it does not depend on which
 * side a run fell to. Failures often stop early, so `perPassedRun` allows the median of the passed runs instead.
 */
function runaways({ tolerance }: Rules): Metric {
  const passedOnly = ({ table, rows }: Selection) => ({
    table,
    rows: rows.filter((i) => table.column(PASS).at(i) === 0),
  });
  const usual = (baseline: Selection, candidate: Selection): number =>
    median(knownValues([baseline, candidate], STEPS)) ?? 0;
  const stratum = (block: Block, perPassedRun = false): Stratum =>
    block.cached(perPassedRun ? "runaways of passed" : "runaways", () => {
      const { baseline, candidate } = block.whole.sides;
      const ofPassed = perPassedRun ? usual(passedOnly(baseline), passedOnly(candidate)) : 0;
      const limit = runawayFactor(tolerance.steps) * Math.max(1, usual(baseline, candidate), ofPassed);
      return block.transformed(STEPS, (steps) => Number(steps > limit));
    });
  return { kind: "runaways", key: "runaways", name: "runaways", stratum };
}

const RATE = { scale: "rate", worse: "lower", unit: "share", tolerance: "pass" } as const;
const AMOUNT = { scale: "amount", worse: "higher" } as const;
const COSTING = { ...AMOUNT, tolerance: "cost", tests: ["meanCost", "logCost"] } as const;

/** In the order of the rows. */
export const KINDS: Record<FigureKind, Kind> = {
  pass: { ...RATE, title: "Pass rate", tests: ["pass"], metrics: () => [PASS] },
  reliability: {
    ...RATE,
    tests: ["reliability"],
    metrics: (_, { rules, repeated }) =>
      repeated && rules.k > 1 ? [reliability("pass^k", rules), reliability("pass@k", rules)] : [],
  },
  score: {
    scale: "score",
    worse: "lower",
    unit: "score",
    tests: ["score"],
    metrics: (blocks, { rules }) => namesIn(blocks, "scores").map((name) => scoreMetric(name, rules.scores.get(name))),
  },
  cost: { ...COSTING, unit: "dollars", title: "Cost per run", metrics: () => [COST] },
  tokens: { ...COSTING, unit: "whole", title: "Tokens per run", metrics: (_, { tokens }) => (tokens ? [TOKENS] : []) },
  steps: {
    ...AMOUNT,
    unit: "decimal",
    title: "Steps",
    tolerance: "steps",
    tests: ["logSteps"],
    metrics: () => [STEPS],
  },
  latency: {
    ...AMOUNT,
    unit: "seconds",
    title: "Latency",
    tolerance: "latency",
    tests: ["logLatency"],
    metrics: () => [LATENCY],
  },
  runaways: {
    ...RATE,
    worse: "higher",
    title: "Runaway runs",
    tests: ["runaways"],
    metrics: (_, { rules }) => [runaways(rules)],
  },
  check: {
    ...RATE,
    tests: ["check"],
    metrics: (blocks) =>
      (["checks", "advice"] as const).flatMap((group) =>
        namesIn(blocks, group).map((name) => checkMetric(name, group)),
      ),
  },
  // The runner's own row, for a candidate that does not start.
  start: { ...RATE, tests: [], metrics: () => [] },
};

export const isAmount = ({ kind }: { kind: FigureKind }): boolean => KINDS[kind].scale === "amount";

export function metricsOf(blocks: readonly Block[], context: Context): Metric[] {
  return Object.values(KINDS).flatMap((kind) => kind.metrics(blocks, context));
}

/** Tokens stand in for cost, so they go with it. */
export const isAdvisory = ({ kind, name }: Metric, { advisory }: Rules): boolean =>
  advisory.includes(distinctName({ kind, metric: name })) || (kind === "tokens" && advisory.includes("cost"));

/** Undefined for a metric that is only shown. */
export function toleranceOf(metric: Metric, rules: Rules): number | undefined {
  const { kind, tolerance, untested } = metric;
  const setting = KINDS[kind].tolerance;
  return untested || isAdvisory(metric, rules) ? undefined : (tolerance ?? (setting && rules.tolerance[setting]));
}

/** A rate of failures is shown as how often the check held. */
export function axisOf({ kind, axis }: Metric): Axis {
  return axis ?? (KINDS[kind].worse === "lower" ? { best: 1, span: -1 } : { best: 0, span: 1 });
}

/** A metric's strata in the blocks where both sides have it. */
export function paired(blocks: readonly Block[], metric: Metric, perPassedRun?: boolean): Stratum[] {
  return blocks.map((block) => metric.stratum(block, perPassedRun)).filter(isPaired);
}

/** Whether a model has no price, and both sides have tokens to compare. */
export function needsTokens({ baseline, candidate }: RunLists): boolean {
  const sides = [baseline, candidate].map((runs) => ({
    counted: countOf(runs, (run) => TOKENS.read(run) !== undefined),
    unpriced: countOf(runs, (run) => run.cost === undefined && TOKENS.read(run) !== undefined),
  }));
  const allCounted = sides.every(({ counted }) => counted > 0);
  return allCounted && sides.some(({ counted, unpriced }) => unpriced > MOST_UNPRICED * counted);
}

export function contextOf(cases: readonly Block[], rules: Rules): Context {
  return { rules, tokens: needsTokens(runsOf(cases)), repeated: true };
}

/** The kind that a metric's name suggests. A check may have any name, so a row's own `kind` comes first. */
export function kindByName(metric: string): FigureKind {
  if (/^pass[\^@]\d+$/.test(metric)) return metric === "pass^1" ? "pass" : "reliability";
  const named = (["cost", "tokens", "steps", "latency", "runaways"] as const).find((kind) => kind === metric);
  return named ?? (metric === "starts" ? "start" : "check");
}

/** The row's metric, told apart from a figure's if it is a check of the same name. */
export function distinctName({ kind, metric }: { kind: FigureKind; metric: string }): string {
  return kind === "check" && kindByName(metric) !== "check" ? `check:${metric}` : metric;
}
