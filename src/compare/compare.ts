import { isDeepStrictEqual } from "node:util";
import { counted, someOf } from "../input/plain.js";
import { crashed, passedUnlessSaid } from "../runs/grade.js";
import { bySide, isFault, type Run, type Runs, SIDES, type Side } from "../runs/run.js";
import { checkedRuns } from "../runs/validate.js";
import { countOf, grouped, sumOf } from "../stats/tally.js";
import { Block, runsOf } from "./blocks.js";
import { conclude } from "./conclude.js";
import { testFloors } from "./floor.js";
import { contextOf } from "./metrics.js";
import { MOST_LOST, RULE_OUT_Z } from "./policy.js";
import { type Scope, scopesOf } from "./scopes.js";
import type { Rules, Settings } from "./settings.js";
import { rulesFrom } from "./settings-schema.js";
import { Table } from "./table.js";
import { analyseAll, couldHide, spendAlpha } from "./tests.js";
import { objection, type Verdict, type Warning } from "./verdict.js";
import { cannotReject } from "./warnings/caveats.js";
import { faultWarnings } from "./warnings/evidence.js";

export interface CompareOptions extends Settings {
  baseline: readonly Run[];
  candidate: readonly Run[];
}

const RECORDED_APART: Warning = {
  code: "recorded-apart",
  message: "Batches recorded at different times can differ for reasons other than the agent, such as the provider.",
};

/** Runs that name no case are taken as trials of one, apart from those of other categories. */
export const caseOf = (run: Run): string => run.case ?? (run.category ? `(no case, ${run.category})` : "(no case)");

/** Compares recorded runs in one look, which has the whole of alpha. */
export function compare({ baseline, candidate, ...settings }: CompareOptions): Verdict {
  const rules = rulesFrom(settings);
  const given = { baseline: checkedRuns("baseline", baseline), candidate: checkedRuns("candidate", candidate) };
  const distinct = bySide((side) => withoutRepeats(given[side]));
  // Runs that are graded by scores alone can fail only by crashing.
  const attempts = rules.scores.size > 0 ? passedUnlessSaid(distinct) : distinct;
  const repeats = sumOf(SIDES, (side) => given[side].length - distinct[side].length);
  const byCase = bySide((side) => grouped(attempts[side], caseOf));
  const ids = [...new Set([...byCase.baseline.keys(), ...byCase.candidate.keys()])].sort();
  const evidence = (side: Side, id: string): Run[] => byCase[side].get(id)?.filter((run) => !isFault(run)) ?? [];
  const blocks = new Map(
    ids.map((id) => [id, Block.ofTrials(id, evidence("baseline", id), evidence("candidate", id))]),
  );
  const all = [...blocks.values()];
  const shared = all.filter(({ runs }) => runs.baseline.length > 0 && runs.candidate.length > 0);
  // With no case in common nothing can be tested, and each side is shown alone.
  const cases = shared.length > 0 ? shared : all;
  const categoryIn = (runs: readonly Run[]) => runs.find(({ category }) => category)?.category;
  const scopes = scopesOf(
    cases.map(({ name, runs }) => ({ id: name, category: categoryIn(runs.candidate) ?? categoryIn(runs.baseline) })),
  );
  const context = contextOf(cases, rules);
  const analyses = analyseAll(scopes, (scope) => scope.cases.map((id) => blocks.get(id) as Block), context);
  spendAlpha(analyses, rules.falseBlocks);

  const z = RULE_OUT_Z.oneLook;
  const lacking = all.filter(({ runs }) => runs.baseline.length > 0 && runs.candidate.length === 0);
  const lackingIn = ({ kind, name }: Scope): Block[] =>
    kind === "case" ? [] : lacking.filter(({ runs }) => kind === "overall" || categoryIn(runs.baseline) === name);
  const results = analyses.map((analysis) => ({
    analysis,
    couldHide: couldHide([...analysis.blocks, ...lackingIn(analysis.scope)], z),
  }));
  const absent = `${counted(lacking.length, "case")} with no result from the candidate`;
  return conclude({
    mode: "compare",
    results,
    context,
    cases,
    attempts,
    floors: testFloors(
      all.map(({ runs }) => runs.candidate),
      rules,
    ),
    looks: 1,
    z,
    remedy:
      lacking.length > 0
        ? `That counts as failed the ${absent}. Record those, or more trials.`
        : "Record more trials or more cases.",
    leftOut: lacking.length > 0 ? ` The bound on a drop counts as failed the ${absent}.` : "",
    warnings: [
      ...(results[0]?.couldHide === undefined ? [nothingToCompare(attempts, shared)] : []),
      ...faultWarnings(
        attempts,
        SIDES.some((side) => lostTooMuch(byCase[side])) ? "Run those trials again." : undefined,
      ),
      ...unwrittenTrials(shared),
      ...droppedChecks(shared, rules),
      ...mismatches(all, shared),
      ...cannotReject(analyses, rules.falseBlocks),
      ...(repeats > 0
        ? [
            {
              code: "repeated-runs",
              message: `Left out ${counted(repeats, "copy", "copies")} of trials that are there already.`,
            },
          ]
        : []),
      RECORDED_APART,
    ],
  });
}

/**
 * A trial that is given twice is one trial. But two batches that each number their trials from 0 are both evidence,
 * and many of their rows are alike by chance. So rows are taken for copies only if no number has two different rows.
 */
function withoutRepeats(runs: readonly Run[]): readonly Run[] {
  const numbered = runs.filter((run) => (run.trial ?? run.trace) !== undefined && !isFault(run));
  const trials = grouped(numbered, (run) => `${run.trial} ${run.trace} ${caseOf(run)}`);
  const repeated = [...trials.values()].filter(({ length }) => length > 1);
  if (!repeated.every((rows) => rows.every((row) => isDeepStrictEqual(row, rows[0])))) return runs;
  const copies = new Set(repeated.flatMap((rows) => rows.slice(1)));
  return runs.filter((run) => !copies.has(run));
}

function nothingToCompare(attempts: Runs, shared: readonly Block[]): Warning {
  if (shared.length > 0) {
    const message = "No case has runs on both sides that say whether they passed. Give each run `passed`, or checks.";
    return objection("coverage", "no-shared-cases", message);
  }
  const results = bySide((side) => countOf(attempts[side], (run) => !isFault(run)));
  const sizes = SIDES.map((side) => `${side}: ${counted(results[side], "result")}`);
  return objection(
    "coverage",
    "no-shared-cases",
    `No case has a result on both sides (${sizes.join("; ")}). Record the same cases for both.`,
  );
}

/** Whether faults that no retry made good took a whole case, or too much of a side's trials. */
function lostTooMuch(byCase: Map<string, Run[]>): boolean {
  const cases = [...byCase.values()].map((runs) => {
    const trials = [...grouped(runs, (run) => run.trial ?? run).values()];
    return { trials: trials.length, lost: countOf(trials, (attempts) => attempts.every(isFault)) };
  });
  const share = sumOf(cases, ({ lost }) => lost) / sumOf(cases, ({ trials }) => trials);
  return share > MOST_LOST || cases.some(({ trials, lost }) => lost === trials);
}

/**
 * A harness that dies on a failure writes no row for it. Fewer trials of every case are a choice, but gaps below the
 * candidate's own number of trials, where the baseline has none, are not.
 */
function unwrittenTrials(shared: readonly Block[]): Warning[] {
  const span = (runs: readonly Run[], first: number): number =>
    runs.reduce((most, { trial = first }) => Math.max(most, trial - first + 1), runs.length);
  const { candidate } = runsOf(shared);
  const first = candidate.reduce((least, { trial = least }) => Math.min(least, trial), Number.MAX_SAFE_INTEGER);
  const planned = shared.reduce((most, { runs }) => Math.max(most, span(runs.candidate, first)), 0);
  const due = sumOf(shared, ({ runs }) => Math.min(planned, runs.baseline.length));
  const absent = sumOf(shared, ({ runs }) =>
    Math.max(0, Math.min(planned, runs.baseline.length) - runs.candidate.length),
  );
  if (absent <= MOST_LOST * due) return [];
  const message = `The candidate has no result for ${absent} of its ${counted(due, "trial")}, and those may be the ones that failed. Record every trial, crashes too.`;
  return [objection("coverage", "missing-trials", message)];
}

function droppedChecks(shared: readonly Block[], { advisory }: Rules): Warning[] {
  const { baseline, candidate } = runsOf(shared);
  const finished = candidate.filter((run) => !crashed(run));
  const [before, after] = [new Table(baseline).names("checks"), new Table(candidate)];
  const isKept = (name: string) => after.names("checks").has(name) || after.names("advice").has(name);
  const dropped = [...before].filter((name) => !isKept(name) && !advisory.includes(name));
  if (dropped.length === 0 || finished.length === 0 || after.names("checks").size === 0) return [];
  const message = `Only the baseline was graded by ${someOf(dropped)}. Grade both sides alike, or name a check that is retired under gate.advisory.`;
  return [objection("checks", "stopped-reporting", message)];
}

function mismatches(all: readonly Block[], shared: readonly Block[]): Warning[] {
  const warnings = SIDES.flatMap((side): Warning[] => {
    const alone = all.filter(({ runs }) => runs[side].length === runs.baseline.length + runs.candidate.length);
    const names = alone.filter(({ runs }) => runs[side].length > 0).map(({ name }) => name);
    const message = `Left out: ${counted(names.length, "case")} that only the ${side} has (${someOf(names)}).`;
    return names.length > 0 ? [{ code: "one-sided-cases", message }] : [];
  });
  const unequal = shared.filter(({ runs }) => runs.baseline.length !== runs.candidate.length).map(({ name }) => name);
  if (unequal.length > 0) {
    const message = `The sides have unequal numbers of trials in ${counted(unequal.length, "case")} (${someOf(unequal)}). Each case still counts once in the figures.`;
    warnings.push({ code: "unequal-trials", message });
  }
  if (shared.some(({ runs }) => runs.baseline[0]?.case === undefined)) {
    const message = "Some runs name no case, and are taken as trials of one. Name each run's case for a sharper test.";
    warnings.push({ code: "no-case-ids", message });
  }
  return warnings;
}
