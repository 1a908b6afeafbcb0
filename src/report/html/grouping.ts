import { failedChecks, hasPassed } from "../../runs/grade.js";
import { bySide, isFault, type Run, SIDES } from "../../runs/run.js";
import { groupedAlike, type RunLists } from "../../runs/run-list.js";
import { isOutcomeOrPart } from "../metrics.js";
import type { State } from "./grid-data.js";

export function groupRuns<Key>(runs: RunLists, keyOf: (run: Run) => Key): Map<Key, RunLists> {
  const groups = bySide((side) => groupedAlike(runs[side], keyOf));
  const keys = SIDES.flatMap((side) => [...groups[side].keys()]);
  return new Map(keys.map((key) => [key, bySide((side) => groups[side].get(key) ?? [])]));
}

/** The checks that did not hold. `outcome` only sums up its parts, so it is left out where one of them is named. */
function namedFailures(run: Run): string[] {
  const failed = failedChecks(run);
  return failed.length > 1 && failed.filter(isOutcomeOrPart).length > 1
    ? failed.filter((name) => name !== "outcome")
    : failed;
}

export function stateOf(run: Run): State {
  if (run.error) return isFault(run) ? "fault" : "crashed";
  const passed = hasPassed(run);
  if (passed === undefined) return "unknown";
  return passed ? "passed" : "failed";
}

export const CRASH = "(crash)";
export const UNEXPLAINED = "(unexplained)";

/** Why a run failed: the names of checks, or one of the two causes above. */
export function causesOf(run: Run): string[] {
  if (run.error) return isFault(run) ? [] : [CRASH];
  const failed = namedFailures(run);
  return failed.length === 0 && run.passed === false ? [UNEXPLAINED] : failed;
}
