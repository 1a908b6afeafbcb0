// What each metric of a verdict is called, and how a change in it is put into words.

import { isAmount, KINDS, scoreName } from "../compare/metrics.js";
import type { FigureKind, FloorResult, Row, Verdict } from "../compare/verdict.js";
import { isPartOfOutcome, kindNamed } from "../grade/check.js";
import { excerpt } from "../input/plain.js";
import type { Side } from "../runs/run.js";
import { bothBases, hasTwoBases, runsChecked, type ShownRow } from "./bases.js";
import { named, type Phrase } from "./document.js";
import { figure, floorFigure, percent, times } from "./figures.js";

export const isPassRate = ({ kind }: Row): boolean => kind === "pass" || kind === "reliability";
export const isOutcomeOrPart = (metric: string): boolean => metric === "outcome" || isPartOfOutcome(metric);
export const isCheck = ({ kind }: Row): boolean => kind === "check";

export function metricTitle(row: Partial<ShownRow> & Pick<Row, "metric" | "kind">): Phrase {
  const { metric, kind, perPassedRun, assumesIndependence } = row;
  const { title } = KINDS[kind];
  const per = row.per ?? (perPassedRun && "passed run");
  if (title) return [per ? `${title.replace(/ per run$/, "")} per ${per}` : title];
  if (assumesIndependence) return [`${metric}, if runs are independent`];
  if (kind === "score") return ["Score ", named(scoreName(metric))];
  return kind === "reliability" ? [metric] : [named(metric)];
}

export function sideNames({ labels, mode }: Verdict): Record<Side, string> {
  if (labels && labels.baseline !== labels.candidate) {
    return { baseline: excerpt(labels.baseline, 40), candidate: excerpt(labels.candidate, 40) };
  }
  return mode === "canary"
    ? { baseline: "stable", candidate: "canary" }
    : { baseline: "baseline", candidate: "candidate" };
}

export function failureOf(check: string): Phrase {
  if (check === "outcome") return ["the outcome is wrong"];
  if (check === "either_version") return ["both the old checks and the edited ones fail"];
  const [prefix, ...subject] = check.split(":");
  if (prefix === "guardrail") return ["the guardrail ", named(subject.join(":")), " is triggered"];
  const { failure, tools = [] } = kindNamed(check) ?? {};
  // A tool's name may hold a colon, and two such names cannot be told apart.
  if (!failure || (tools.length > 1 && subject.length !== tools.length)) return [named(check), " fails"];
  const names = tools.length > 1 ? subject : [subject.join(":")];
  return failure.split(/\$(\d)/).flatMap((part, at) => (at % 2 ? named(names[Number(part) - 1] ?? "") : part || []));
}

/** "rose 1.9×", "fell 9%". */
export function movement({ kind, baseline, candidate, change }: Row): string {
  if (change?.kind !== "ratio") {
    return `${(candidate ?? 0) < (baseline ?? 0) ? "fell" : "rose"} from ${figure(kind, baseline)} to ${figure(kind, candidate)}`;
  }
  const size = Math.abs(change.estimate - 1);
  if (size < 0.005) return "stayed the same";
  if (change.estimate < 1) return `fell ${percent(size)}`;
  return `rose ${change.estimate >= 1.5 ? times(change.estimate) : `${Math.round(100 * size)}%`}`;
}

export const isBelowFloor = ({ floor }: Row): boolean => floor?.status === "below";

/** Whether the row is worse than the baseline's, and does not only miss its floor. */
export function gotWorse(row: Row): boolean {
  return row.status === "regression" && (!isBelowFloor(row) || (row.p ?? 1) <= (row.level ?? 0));
}

/** "the pass rate is 79%, below its floor of 85% (main: 81%)". */
function missedFloor(row: Row, { estimate: first, limit, runs }: FloorResult, verdict: Verdict): Phrase {
  const { kind, metric, baseline, candidate, lowerIsBetter } = row;
  // The floor's test stops once it is sure. The table's figure may rest on more trials, and the two should agree.
  const isSurer = candidate !== null && (row.runs?.candidate ?? 0) > runs && (candidate - limit) * (first - limit) > 0;
  const estimate = isSurer ? candidate : first;
  const shown = (value: number): string => floorFigure(kind, value);
  return [
    ...(kind === "pass" ? ["the pass rate"] : ["the score ", named(scoreName(metric))]),
    ` is ${shown(estimate)}, ${lowerIsBetter ? "worse than" : "below"} its floor of ${shown(limit)}`,
    baseline === null ? "" : ` (${sideNames(verdict).baseline}: ${shown(baseline)})`,
  ];
}

/** A row that got worse, as a clause: "cost rose 1.9× in `damaged`". */
export function finding(row: Row, verdict: Verdict): Phrase {
  const { metric, kind, baseline, candidate } = row;
  const where: Phrase = row.name === undefined ? [] : [row.scope === "case" ? " in case " : " in ", named(row.name)];
  if (kind === "start") return ["the candidate does not start"];
  if (row.floor && isBelowFloor(row)) return missedFloor(row, row.floor, verdict);
  if (row.perPassedRun) {
    const [perRun] = bothBases(row, verdict.rows);
    return [`${metric} per passed run ${movement(row)}`, ...where, ` (per run: ${movement(perRun)})`];
  }
  if (isAmount(row)) return [`${metric}${hasTwoBases(row, verdict.rows) ? " per run" : ""} ${movement(row)}`, ...where];
  const fromTo = `from ${figure(kind, baseline)} to ${figure(kind, candidate)}`;
  if (kind === "score")
    return ["the score ", named(scoreName(metric)), ` ${row.lowerIsBetter ? "rose" : "fell"} ${fromTo}`, ...where];
  if (isPassRate(row)) return [`${kind === "pass" ? "the pass rate" : metric} fell ${fromTo}`, ...where];

  const runaway = kind === "runaways";
  const what = runaway ? ["the agent takes far more steps than usual"] : failureOf(metric);
  if (candidate === null) return [...what, ...where];
  const bad = (share: number): number => (runaway ? share : 1 - share);
  const before = baseline === null ? "unknown" : bad(baseline) === 0 ? "never" : percent(bad(baseline));
  const base = runsChecked(row, verdict.rows);
  return [
    ...what,
    ` in ${percent(bad(candidate))} of ${base}`,
    ...where,
    ` (${sideNames(verdict).baseline}: ${before})`,
  ];
}

/** 1 if a rise in the row's figure is bad, and -1 if a fall is. */
export function towardsWorse({ kind, lowerIsBetter }: Row): 1 | -1 {
  return lowerIsBetter || KINDS[kind].worse === "higher" ? 1 : -1;
}

/** How much worse the row is, for putting rows of one metric in order. */
export function harm(row: Row): number {
  const { baseline, candidate } = row;
  if (baseline === null || candidate === null) return 0;
  if (isAmount(row)) return candidate === baseline ? 0 : Math.min(candidate / baseline - 1, Number.MAX_VALUE);
  return towardsWorse(row) * (candidate - baseline);
}

export function overallRow({ rows }: Verdict, kind: FigureKind, metric?: string): Row | undefined {
  return rows.find((row) => row.scope === "overall" && row.kind === kind && (metric ?? row.metric) === row.metric);
}
