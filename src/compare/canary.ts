import { counted, someOf } from "../input/plain.js";
import { isFault, type Run, SIDES } from "../runs/run.js";
import { Block, namesIn } from "./block.js";
import { scopeRows, verdictOf } from "./conclude.js";
import { breaches, unknownCritical } from "./critical.js";
import {
  clearlyMore,
  countOf,
  evidenceWarnings,
  faultWarnings,
  obstacle,
  type Runs,
  ruleOutWarnings,
} from "./evidence.js";
import { type Exam, examine } from "./exam.js";
import { spendMetric } from "./metric.js";
import { balanceWarnings } from "./rollout/balance.js";
import { categoryOf } from "./rollout/cohorts.js";
import { weightedFigures, withPowerOfPass } from "./rollout/figures.js";
import { carriedOver, couldHideInTraffic, examineLook, overallChanges, scopesAt } from "./rollout/judge.js";
import { awaitedSince, noOutcome, withPassed } from "./rollout/outcomes.js";
import { firstRuns, looksReached, timeline } from "./rollout/timeline.js";
import { trafficOf, VERSION_NAMES } from "./rollout/traffic.js";
import { bySide, rowsOf, withBreaches } from "./rows.js";
import { grouped } from "./scope.js";
import type { CanarySettings } from "./settings.js";
import { rulesFrom } from "./settings-schema.js";
import type { Context } from "./tests.js";
import { checkRuns } from "./validate.js";
import type { Verdict, Warning } from "./verdict.js";

export interface CanaryOptions extends CanarySettings {
  stable: readonly Run[];
  canary: readonly Run[];
}

/**
 * Judges a rollout from all its traffic so far. Looks fall at planned numbers of canary units, whenever this is
 * called, so it may be called any number of times.
 */
export function canary({ stable, canary, ...settings }: CanaryOptions): Verdict {
  const rules = rulesFrom(settings, "canary");
  checkRuns("stable", stable);
  checkRuns("canary", canary);
  const given = { baseline: stable, candidate: canary };
  const { served, sample, timed, warnings } = trafficOf(withPassed(given));
  const attempts = bySide((side) => served[side].map(({ run }) => run));
  const evidence = bySide((side) => attempts[side].filter((run) => !isFault(run)));
  const context: Context = { rules, spend: spendMetric(evidence.baseline, evidence.candidate), repeated: false };
  const byCategory = bySide((side) => grouped(evidence[side], categoryOf));
  const runsOf = (name: string | undefined): Runs =>
    bySide((side) => (name === undefined ? evidence[side] : (byCategory[side].get(name) ?? [])));
  const categories = [...new Set(SIDES.flatMap((side) => [...byCategory[side].keys()]))].map(
    (name) =>
      new Block(
        name,
        bySide((side) => [runsOf(name)[side]]),
      ),
  );
  const checks = namesIn(categories, "checks");

  const units = bySide((side) => firstRuns(sample[side]));
  const { looks, nextUnits } = looksReached(units.candidate);
  const blocksAt = timeline(sample);
  const awaited = awaitedSince(sample, checks);
  const judged = new Map<string | undefined, Exam>();
  const history = looks.map((look) => {
    const exams = examineLook(blocksAt(look.at), look, context, awaited);
    for (const exam of exams) judged.set(exam.scope.name, carriedOver(judged.get(exam.scope.name), exam));
    const changes = overallChanges(exams[0] as Exam, context);
    return { ...(timed && { time: new Date(look.at).toISOString() }), units: look.units, changes };
  });

  // Figures cover every run, while the tests and what they rule out are those of the looks.
  const scopes = scopesAt(blocksAt(Number.POSITIVE_INFINITY));
  const exams = scopes.map(
    (scope): Exam => ({ tests: [], perPassedRun: false, ...judged.get(scope.name), scope, blocks: scope.blocks }),
  );
  const hiddenIn = (name?: string) => couldHideInTraffic(judged.get(name)?.blocks ?? []);
  const rows = scopeRows(exams, (exam) => {
    const { name } = exam.scope;
    return withPowerOfPass(rowsOf(exam, context, hiddenIn(name), weightedFigures(runsOf(name))), rules.k);
  });

  const hidden = hiddenIn();
  const wait = `The next look is at ${counted(nextUnits, "canary unit")}; there are ${units.candidate.length}.`;
  const sizes = SIDES.map(
    (side) =>
      `${VERSION_NAMES[side]}: ${counted(attempts[side].length, "run")} from ${counted(units[side].length, "unit")}`,
  );
  const verdict = verdictOf({
    mode: "canary",
    k: rules.k,
    rows: withBreaches(rows, breaches(categories, rules), "category"),
    looks: looks.length,
    attempts,
    warnings: [
      ...warnings,
      ...(hidden === undefined
        ? [obstacle("too-little-traffic", `There is too little traffic to compare (${sizes.join("; ")}). ${wait}`)]
        : [...ruleOutWarnings(hidden, rules.ruleOut, wait), ...stillInDoubt(exams[0] as Exam, context, wait)]),
      ...faultWarnings(attempts, faultsMatter(attempts), VERSION_NAMES),
      ...evidenceWarnings(evidence, context, VERSION_NAMES),
      ...noOutcome(given, checks),
      ...unknownCritical(categories, rules),
      ...balanceWarnings(
        bySide((side) => (sample[side].length < served[side].length ? firstRuns(served[side]) : units[side])),
        rules.share,
      ),
    ],
  });
  return { ...verdict, history };
}

/** What looks worse overall at the last look, or clearly worse with the runs since, holds a pass back. */
function stillInDoubt({ scope, blocks, tests }: Exam, context: Context, wait: string): Warning[] {
  const below = (limit: number, some: Exam["tests"]) =>
    some.filter(({ tails, moved }) => moved === "worse" && tails.worse < limit);
  const doubted = [...below(0.05, tests), ...below(0.01, examine(scope, blocks, context).tests)];
  const names = [...new Set(doubted.map(({ metric }) => metric.replace(/^checks:/, "")))];
  return names.length > 0
    ? [obstacle("in-doubt", `Looks worse, but not yet beyond chance: ${someOf(names)}. ${wait}`)]
    : [];
}

function faultsMatter(attempts: Runs): string | undefined {
  if (clearlyMore(attempts, isFault))
    return "The canary has clearly more of them, so find their cause before widening.";
  const mostly = SIDES.some((side) => countOf(attempts[side], isFault) > attempts[side].length / 2);
  return mostly ? "They are most of the traffic, so find their cause before widening." : undefined;
}
