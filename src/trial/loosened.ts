// A change that edits a check must not pass a worse agent by it.
import { checkMetric, type RunMetric, scoreMetric, toleranceOf } from "../compare/metrics.js";
import type { Settings } from "../compare/settings.js";
import { rulesFrom } from "../compare/settings-schema.js";
import { objection, type Warning } from "../compare/verdict.js";
import { counted, excerpt, someOf } from "../input/plain.js";
import { bySide, type Side, type TwiceGraded } from "../runs/run.js";
import { differenceOf } from "../stats/intervals.js";
import { rateTest, scoreTest } from "../stats/permutation.js";
import { type Stratum, sampleOf } from "../stats/sample.js";
import { grouped, sumOf } from "../stats/tally.js";

/** Just above 1/70, so that one case is enough if it goes from four passes in four to none. */
export const CLEAR_P = 0.015;

/** How badly a run does by each version of a check or score, from 0 to 1. */
type Losses = { old: number; now: number };
type CaseLosses = { id: string } & Record<Side, Losses[]>;

function lossesOf(runs: readonly TwiceGraded[] = [], { read }: RunMetric): Losses[] {
  return runs.flatMap((run) => {
    const [old, now] = [run.former && read(run.former), read(run)];
    return old === undefined || now === undefined ? [] : [{ old, now }];
  });
}

const byOld = ({ old }: Losses): number => old;
const forgiven = ({ old, now }: Losses): number => Math.max(0, old - now);
const stratumOf = (losses: CaseLosses, value: (of: Losses) => number): Stratum => ({
  ...bySide((side) => sampleOf(losses[side].map(value))),
  weight: 1,
});

/** The cases that are worse by the old version, if together they clearly are, and it is the edit that hides it. */
function hiddenDrops(cases: readonly CaseLosses[], { kind }: RunMetric, tolerance: number): string[] {
  if (cases.length === 0) return [];
  const isClear = [byOld, forgiven].every((value) => {
    const strata = cases.map((losses) => stratumOf(losses, value));
    return differenceOf(strata) > tolerance && (kind === "score" ? scoreTest : rateTest)(strata).worse < CLEAR_P;
  });
  return isClear ? cases.filter((losses) => differenceOf([stratumOf(losses, byOld)]) > 0).map(({ id }) => id) : [];
}

const worseIn = (ids: readonly string[]): string =>
  `by its old version the candidate is worse in ${counted(ids.length, "case")} (${someOf(ids, 3)})`;

export function loosenedChecks(runs: Record<Side, readonly TwiceGraded[]>, settings: Settings = {}): Warning[] {
  const edited = bySide((side) => runs[side].filter(({ former }) => former));
  if (edited.candidate.length === 0) return [];
  const byCase = bySide((side) => grouped(edited[side], (run) => run.case ?? ""));
  const rules = rulesFrom(settings);
  const checks = new Set(edited.candidate.flatMap(({ former }) => Object.keys(former?.checks ?? {})));
  const metrics = [
    ...[...checks].map((name) => checkMetric(name)),
    ...[...rules.scores].map(([name, rule]) => scoreMetric(name, rule)),
  ];
  return metrics.flatMap((metric) => {
    const tolerance = toleranceOf(metric, rules);
    if (tolerance === undefined) return [];
    const cases = [...byCase.candidate.keys()]
      .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
      .map((id) => ({ id, ...bySide((side) => lossesOf(byCase[side].get(id), metric)) }))
      .filter(({ baseline, candidate }) => baseline.length > 0 && candidate.length > 0);
    // Where the baseline does worse by the new version, the expectation has moved with the agent.
    const hasMoved = ({ baseline }: CaseLosses): boolean =>
      sumOf(baseline, ({ old, now }) => now - old) > tolerance * baseline.length;
    const byMove = grouped(cases, hasMoved);
    const loosened = hiddenDrops(byMove.get(false) ?? [], metric, tolerance);
    const moved = hiddenDrops(byMove.get(true) ?? [], metric, tolerance);
    const name = excerpt(metric.name, 80);
    const warnings: Warning[] = [];
    if (loosened.length > 0) {
      const fix = "Undo the edit of the check, or if it is meant, merge it first in a pull request of its own.";
      warnings.push(
        objection("checks", "check-loosened", `The change loosens ${name}, and ${worseIn(loosened)}. ${fix}`),
      );
    }
    if (moved.length > 0) {
      const message = `The change edits ${name} together with the agent, and ${worseIn(moved)}. Review the new expectations: they may be copied from wrong answers.`;
      warnings.push({ code: "expectations-changed", message });
    }
    return warnings;
  });
}
