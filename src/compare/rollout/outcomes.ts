import { type Run, SIDES } from "../../runs/run.js";
import { runsIn } from "../block.js";
import type { Runs } from "../evidence.js";
import { checkMetric, isOutcome } from "../metric.js";
import { bySide } from "../rows.js";
import type { Warning } from "../verdict.js";
import type { Arrivals } from "./traffic.js";

/** In production a run that says nothing of passing has passed, unless it crashed or broke a check. */
export function withPassed(runs: Runs): Runs {
  if (SIDES.some((side) => runs[side].some(({ passed }) => passed != null))) return runs;
  const held = ({ checks = {} }: Run): boolean => !Object.values(checks ?? {}).includes(false);
  return bySide((side) => runs[side].map((run) => ({ ...run, passed: held(run) })));
}

/**
 * For each check that is still awaited, by its metric's key: the time of the first run that waits for it. A look
 * after that time cannot test the check yet, since it would be a different test at each poll.
 */
export function awaitedSince(sample: Arrivals, names: readonly string[]): Map<string, number> {
  const since = new Map<string, number>();
  for (const name of names.filter(isOutcome)) {
    const known = SIDES.map((side) => sample[side].findLast(({ run }) => typeof run.checks?.[name] === "boolean"));
    const frontier = Math.max(...known.map((arrival) => arrival?.at ?? Number.NEGATIVE_INFINITY));
    const waiting = SIDES.map((side) =>
      sample[side].find(({ run, at }) => at > frontier && run.checks?.[name] === null),
    );
    since.set(checkMetric(name).key, Math.min(...waiting.map((arrival) => arrival?.at ?? Number.POSITIVE_INFINITY)));
  }
  return since;
}

/** `given` are the runs as they came, and `names` their checks. */
export function noOutcome(given: Runs, names: readonly string[]): Warning[] {
  const runs = runsIn([given.baseline, given.candidate]);
  const outcomes = names.filter(isOutcome);
  // With no checks at all, `passed` is the caller's own outcome.
  const isKnown = (run: Run): boolean =>
    names.length === 0 ? run.passed != null : outcomes.some((name) => run.checks?.[name] != null);
  if (runs.length === 0 || runs.some(isKnown)) return [];
  const state = outcomes.length > 0 ? "No outcome is known yet" : "No run has an outcome";
  const message = `${state}, so only path, cost and errors were judged, and not whether users got what they needed.`;
  return [{ code: "no-outcome", message }];
}
