// Chooses the runs that make a fair comparison of two versions.

import type { Warning } from "../../compare/verdict.js";
import { objection } from "../../compare/verdict.js";
import { clearlyMore, exceeds } from "../../compare/warnings/evidence.js";
import { counted, excerpt, someOf } from "../../input/plain.js";
import { hasPassed } from "../../runs/grade.js";
import { bySide, type Run, SIDES, type Side, startOf } from "../../runs/run.js";
import { groupedAlike, type RunList, type RunLists } from "../../runs/run-list.js";
import { countOf, sumOf } from "../../stats/tally.js";
import type { Traffic } from "../traffic.js";
import { attributesFound, noRunsMessage } from "../warnings/input.js";
import type { Unfinished } from "./unfinished.js";

export interface Rollout {
  by: string;
  versions: Record<Side, string>;
  /** When it began, in milliseconds. */
  since: number | undefined;
}

const MOST_LOST = 0.02;
/** As a share of the canary's runs. Fewer could not move its pass rate by much. */
const MOST_UNLABELLED_FAILURES = 0.02;
const MINUTE = 60_000;
/** A silence of this many mean gaps between runs is rare by chance. */
const GAPS = 7;

const iso = (time: number): string => new Date(time).toISOString().replace(".000Z", "Z");

/** An export that has dropped the start of the rollout gives each reading other early looks. `runs` are in time order. */
function lateStart(runs: RunList, since: number): Warning[] {
  const [first, last] = [startOf(runs.at(0)), startOf(runs.at(-1))];
  const byChance = Math.max(MINUTE, (GAPS * (last - first)) / Math.max(runs.length, 2 * GAPS));
  if (!(first - byChance > since)) return [];
  const message =
    `The input starts at ${iso(first)}, after the rollout began at ${iso(since)}. The guarantee on false rollbacks does not ` +
    "hold if earlier runs drop out of the input. Export the whole rollout.";
  return [{ code: "starts-after-since", message }];
}

/** Spans that say only that the agent ran cannot show it getting worse. */
function nothingSeen(runs: RunList): Warning[] {
  const tells = ({ passed, steps, tools, cost, inputTokens, checks = {} }: Run): boolean =>
    (steps ?? tools ?? cost ?? inputTokens ?? (passed || undefined)) !== undefined ||
    Object.values(checks).some((held) => held !== null);
  if (runs.some(tells)) return [];
  const message = "No canary run has a model call, a tool call, tokens or an outcome. Export the agent's whole trace.";
  return [objection("checks", "nothing-recorded", message)];
}

/** A version that fails before it reaches the agent leaves no run to fail, so its runs alone would look well. */
function earlyFailures(
  { failedEarly }: Traffic<RunList>,
  served: RunLists,
  { versions, since = 0 }: Rollout,
): Warning[] {
  const failed = bySide((side) => failedEarly.filter((run) => run.version === versions[side] && startOf(run) >= since));
  const counts = bySide((side) => failed[side].length);
  const requests = bySide((side) => served[side].length + counts[side]);
  if (!exceeds(counts, requests)) return [];
  const message = `${counted(failed.candidate.length, "request")} to the canary ended in an error before reaching the agent, and ${failed.baseline.length} to the stable version.`;
  return [objection("coverage", "failed-requests", `${message} Find the cause before widening.`)];
}

export function versionsFound(runs: RunList): string {
  const named = [...groupedAlike(runs, ({ version }) => version)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([version, own]) => `${version ?? "none"} (${counted(own.length, "run")})`);
  return `Versions found: ${someOf(named, 10)}.`;
}

function absence(traffic: Traffic<RunList>, runs: RunList, absent: string[], { by, since }: Rollout): Warning {
  if (traffic.runs.length === 0) return objection("coverage", "no-runs", noRunsMessage(traffic.tally, traffic.found));
  if (runs.length === 0 && since !== undefined) {
    const last = `the last began at ${traffic.runs.at(-1)?.time}`;
    return objection(
      "coverage",
      "no-runs",
      `No run began after ${iso(since)}: ${last}. ${versionsFound(traffic.runs)}`,
    );
  }
  if (!runs.some(({ version }) => version !== undefined)) {
    const found = traffic.tally.spans > 0 ? attributesFound(traffic.found) : "Give each run a version.";
    const message = `None of the ${counted(runs.length, "run")} has the attribute ${excerpt(by)}. Name the one that holds the version with --by.`;
    return objection("versions", "no-version-attribute", `${message} ${found}`);
  }
  return objection(
    "versions",
    "version-not-found",
    `No run has ${excerpt(by)} = ${absent.join(" or ")}. ${versionsFound(runs)}`,
  );
}

export function selectRuns(traffic: Traffic<RunList>, rollout: Rollout, unfinished: Unfinished) {
  const { versions, since } = rollout;
  const all = since === undefined ? traffic.runs : traffic.runs.filter((run) => !(startOf(run) < since));
  const byVersion = groupedAlike(all, ({ version }) => version);
  const served = bySide((side) => byVersion.get(versions[side]) ?? []);
  const { hasPartial } = unfinished;
  const runs = hasPartial ? bySide((side) => served[side].filter((run) => !unfinished.inFlight(run))) : served;
  const absent = SIDES.filter((side) => served[side].length === 0).map((side) => excerpt(versions[side], 80));
  if (absent.length > 0) return { runs, warnings: [absence(traffic, all, absent, rollout)] };

  const warnings = [
    ...nothingSeen(served.candidate),
    ...earlyFailures(traffic, served, rollout),
    ...(since === undefined ? [] : lateStart(traffic.runs, since)),
  ];
  const inFlight = sumOf(SIDES, (side) => served[side].length - runs[side].length);
  if (inFlight > 0) {
    const message = `Left out ${counted(inFlight, "run")} that had not ended when the input was written.`;
    warnings.push({ code: "unfinished-runs", message });
  }
  const lacksEnd = (run: Run): boolean => unfinished.lacksEnd(run);
  if (hasPartial && served.candidate.some(lacksEnd) && clearlyMore(served, lacksEnd)) {
    const message =
      "Clearly more canary runs than stable ones lack their outermost span, as when a process dies or hangs.";
    warnings.push(objection("coverage", "runs-without-end", `${message} Find the cause before widening.`));
  }
  const lost = hasPartial ? sumOf(SIDES, (side) => countOf(runs[side], (run) => unfinished.lostItsEnd(run))) : 0;
  if (lost > MOST_LOST * (runs.baseline.length + runs.candidate.length)) {
    const message = `${counted(lost, "run lacks its", "runs lack their")} outermost span, so spans are being lost, and a crash or a call may be unseen.`;
    warnings.push({ code: "lost-spans", message: `${message} Check the exporter's queue and the Collector.` });
  }
  const unlabelled = byVersion.get(undefined) ?? [];
  if (unlabelled.length > 0) {
    const message = `Left out ${counted(unlabelled.length, "run")} without the attribute ${excerpt(rollout.by)}.`;
    // A run that crashes early never gets as far as recording its version.
    const hasFailed = (run: Run): boolean => hasPassed(run) === false;
    const mayHide =
      countOf(unlabelled, hasFailed) > MOST_UNLABELLED_FAILURES * served.candidate.length &&
      clearlyMore({ baseline: served.baseline, candidate: unlabelled }, hasFailed);
    const fix =
      "They fail far more often than the rest, and may be the canary's. Record the version on the resource, or as a run starts.";
    warnings.push(mayHide ? objection("versions", "no-version", `${message} ${fix}`) : { code: "no-version", message });
  }
  return { runs, warnings };
}
