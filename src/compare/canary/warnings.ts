// What keeps a rollout from passing, beyond what keeps any comparison from it.
import { counted, excerpt, someOf } from "../../input/plain.js";
import { whole } from "../../input/whole.js";
import { isOutcome } from "../../runs/grade.js";
import { bySide, isFault, type Run, SIDES } from "../../runs/run.js";
import { countAlike, type RunLists } from "../../runs/run-list.js";
import { sumOf } from "../../stats/tally.js";
import { type Context, checkMetric } from "../metrics.js";
import { BY_RUNS_MARGIN, IN_DOUBT } from "../policy.js";
import type { Rules } from "../settings.js";
import { analyse, type Test } from "../tests.js";
import { objection, type Row, type Warning } from "../verdict.js";
import { clearlyMore, faultWarnings } from "../warnings/evidence.js";
import { type Bound, doubledWarnings, inPoints, ruledOut } from "../warnings/ruled-out.js";
import { couldHideInTraffic, type Looked } from "./looks.js";
import type { Sampling } from "./sampling.js";
import { type Streams, VERSION_NAMES } from "./traffic.js";

/** The tests that make the canary look worse, at a p-value below `limit`. */
const below = (limit: number, tests: readonly Test[]): Test[] =>
  tests.filter(({ p, moved, excused }) => moved === "worse" && !excused && p.worse < limit);

/** What keeps a rollout from passing until there is more traffic. A test that `rejected` earlier still counts. */
export function reasonsToWait(
  { arrivals, nextUnits, latest: [lastLook], scopes: [overall], settled }: Looked,
  attempts: RunLists,
  context: Context,
  rejected: readonly Test[] = [],
): { grounds?: string | false; couldHide?: number; warnings: Warning[] } {
  const units = bySide((side) => arrivals[side].length);
  const couldHide = couldHideInTraffic(lastLook?.blocks ?? [], context.rules.ruleOut);
  const wait = `The next look is at ${counted(nextUnits, "canary unit")}, and there are ${whole(units.candidate)}.`;
  if (couldHide === undefined || !lastLook || !overall) {
    const sizes = SIDES.map(
      (side) => `${VERSION_NAMES[side]}: ${counted(attempts[side].length, "run")} from ${counted(units[side], "unit")}`,
    );
    const lack =
      lastLook && units.baseline > 0
        ? "No category has runs on both sides that are known to have passed or failed"
        : "There is too little traffic to compare";
    const message = `${lack} (${sizes.join("; ")}). ${wait}`;
    return { warnings: [objection("coverage", "too-little-traffic", message)] };
  }
  // Runs since the last look cannot roll back yet, but if they look clearly worse they hold a pass back.
  const latest = analyse(overall, overall.blocks, context);
  const doubted = [
    ...below(IN_DOUBT.lastLook, [...rejected, ...lastLook.tests]),
    ...below(IN_DOUBT.since, latest.tests),
  ];
  const names = [...new Set(doubted.map(({ metric }) => metric.name))];
  const bound: Bound = (blocks, metric) => couldHideInTraffic(blocks, context.rules.ruleOut, metric);
  const { grounds, warnings } = ruledOut(lastLook, couldHide, bound, context.rules, wait);
  const inDoubt = objection(
    "ruled-out",
    "in-doubt",
    `Looks worse, but not yet beyond chance: ${someOf(names)}. ${wait}`,
  );
  const doubts = [...(names.length > 0 ? [inDoubt] : []), ...doubledWarnings(latest)];
  return { grounds, couldHide, warnings: [...warnings, ...doubts, ...awaitedOutcomes(settled, context.rules)] };
}

/** Enough of a required outcome has settled once a drop in it is ruled out, as one in the pass rate must be. */
function awaitedOutcomes(settled: Looked["settled"], { required = [], ruleOut }: Rules): Warning[] {
  return required.flatMap(({ check }) => {
    const metric = checkMetric(check);
    const { blocks = [], tests = [] } = settled.get(check)?.analysis ?? {};
    const drop = couldHideInTraffic(blocks, ruleOut, metric);
    const awaited = (state: string): Warning =>
      objection(
        "checks",
        "outcome-awaited",
        `${excerpt(check, 80)} is required, and ${state}. Wait for more to settle.`,
      );
    if (drop === undefined) return awaited("is known for too few runs to compare");
    if (drop >= ruleOut)
      return awaited(`could have dropped by up to ${inPoints(drop)}, where a pass must rule out ${inPoints(ruleOut)}`);
    const looksWorse = below(IN_DOUBT.lastLook, tests).some((test) => test.metric.key === metric.key);
    return looksWorse ? awaited("looks worse, but not yet beyond chance") : [];
  });
}

/** Production retries nothing, so faults are left out, unless they are most of the traffic or mostly the canary's. */
export function trafficFaults(attempts: RunLists): Warning[] {
  if (SIDES.every((side) => countAlike(attempts[side], isFault) === 0)) return [];
  const mostly = SIDES.some((side) => countAlike(attempts[side], isFault) > attempts[side].length / 2);
  const why = clearlyMore(attempts, isFault) ? "The canary has clearly more" : mostly && "They are most of the traffic";
  return faultWarnings(attempts, why ? `${why}, so find their cause before widening.` : undefined, VERSION_NAMES);
}

/** What the stable version's figure would be on the canary's mix of categories. */
function onCanarysMix(overall: Row, rows: readonly Row[], baseline: number): number {
  const parts = rows.filter(({ scope, metric }) => scope === "category" && metric === overall.metric);
  const all = Math.max(1, overall.runs?.candidate ?? 0);
  return (
    baseline + sumOf(parts, (part) => ((part.baseline ?? baseline) - baseline) * ((part.runs?.candidate ?? 0) / all))
  );
}

/** The tests weigh every unit alike, and skip a category that only the canary has. Harm can hide in both places. */
export function hiddenHarm(rows: readonly Row[], ruleOut: number): Warning[] {
  const harms = rows.flatMap((row) => {
    const { scope, metric, baseline, candidate, tolerance } = row;
    if (scope !== "overall" || baseline === null || candidate === null) return [];
    const expected = onCanarysMix(row, rows, baseline);
    if (row.kind === "pass")
      return expected - candidate >= ruleOut ? `the pass rate is ${inPoints(expected - candidate)} lower` : [];
    const isAmount = row.change?.kind === "ratio" && tolerance !== undefined && !row.perPassedRun && expected > 0;
    return isAmount && candidate > BY_RUNS_MARGIN * (1 + tolerance) * expected
      ? `${metric} is ${(candidate / expected).toFixed(1)} times as high`
      : [];
  });
  if (harms.length === 0) return [];
  const where =
    "Look for a few units with many runs, such as a shared user id (choose another with canary.unit), or a category that only the canary has.";
  return [objection("ruled-out", "hidden-harm", `Counted by runs, ${harms.join(" and ")}. ${where}`)];
}

/** `given` are the runs as they came, and `names` their checks. */
export function noOutcome(given: RunLists, names: readonly string[]): Warning[] {
  const outcomes = names.filter(isOutcome);
  // With no checks at all, `passed` is the caller's own outcome.
  const isKnown = (run: Run): boolean =>
    names.length === 0 ? run.passed !== undefined : outcomes.some((name) => run.checks?.[name] != null);
  if (SIDES.every((side) => given[side].length === 0) || SIDES.some((side) => countAlike(given[side], isKnown) > 0))
    return [];
  const state = outcomes.length > 0 ? "No outcome is known yet" : "No run has an outcome";
  const message = `${state}, so only path, cost and errors were judged, and not whether users got what they needed.`;
  return [{ code: "no-outcome", message }];
}

export function sampledWarning({ kept }: Sampling, streams: Streams): Warning[] {
  if (SIDES.every((side) => kept[side].length === streams[side].times.length)) return [];
  const sizes = SIDES.map((side) => counted(kept[side].length, `${VERSION_NAMES[side]} run`));
  const message = `The traces are sampled. Figures are weighted, and the tests use an even sample of about ${sizes.join(" and ")}.`;
  return [{ code: "sampled", message }];
}
