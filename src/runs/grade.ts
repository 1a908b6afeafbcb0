import { bySide, plainRun, type Run, type Runs, RunView, SIDES } from "./run.js";
import type { RunLists } from "./run-list.js";

export const crashed = (run: Run): boolean => run.error?.kind === "agent";
export const isOutcome = (check: string): boolean => check === "outcome" || check.startsWith("outcome:");

/** In production these are added once a run has its grade: when an outcome arrives, or the judge samples it. */
const comesAfterGrade = (check: string): boolean => /^(outcome|judge):/.test(check);

export function failedChecks({ checks }: Run): string[] {
  const failed: string[] = [];
  for (const name in checks) if (checks[name] === false) failed.push(name);
  return failed;
}

/** What the source of a run knows about its checks. */
export interface Grading {
  /** Whether a check is reported from outside, so that null means "not yet". Default: any outcome. */
  awaited?: (check: string) => boolean;
  /** Checks that arrive after a wait. They stay out, since the sequential test needs a grade never to change. */
  late?: ReadonlySet<string>;
  /** The grade of a run with no checks that did not crash. Default: unknown. */
  unchecked?: boolean;
}

/** Whether a run passed, or undefined if that is unknown: the one rule for trials, result files and production. */
export function gradeRun(run: Run, grading?: Grading): boolean | undefined {
  if (crashed(run)) return false;
  const { checks = {} } = run;
  if (run.passed === false) return false;
  if (run.passed) {
    for (const name in checks) if (checks[name] === false && !comesAfterGrade(name)) return false;
    return true;
  }
  const counted = Object.keys(checks).filter((name) => !grading?.late?.has(name));
  if (counted.length === 0) return grading?.unchecked;
  // Counting only the failures among runs that await their outcome would inflate the failure rate.
  if (counted.some((name) => checks[name] === null && (grading?.awaited ?? isOutcome)(name))) return undefined;
  if (counted.some((name) => checks[name] === false)) return false;
  return counted.every((name) => checks[name]) || undefined;
}

/** `gradeRun` of a run from any source, safe to hand to `filter` and `some`. */
export const hasPassed = (run: Run): boolean | undefined =>
  run instanceof RunView ? run.grade.hasPassed : gradeRun(run);

/** Where no run says whether it passed, one with no checks has passed unless it crashed. */
export function passedUnlessSaid<Given extends RunLists>(runs: Given): Given | Runs {
  const unchecked = (run: Run) => gradeRun(run, { unchecked: true });
  const isAny = (holds: (run: Run) => boolean): boolean => SIDES.some((side) => runs[side].some(holds));
  if (isAny(({ passed }) => passed !== undefined) || !isAny((run) => unchecked(run) !== undefined)) return runs;
  return bySide((side) => Array.from(runs[side], (run) => ({ ...plainRun(run), passed: unchecked(run) })));
}

/** The check that a case gets when its checks are edited: the run passes the candidate's, or else the baseline's. */
export const EITHER_VERSION = "either_version";
