// Chooses the runs that make a fair comparison of two versions.
import type { Warning } from "../compare/verdict.js";
import { counted, excerpt, someOf } from "../input/plain.js";
import { type Run, SIDES, type Side } from "../runs/run.js";
import type { Graded } from "./grade.js";
import { attributesFound, noRunsMessage } from "./input-warnings.js";
import type { Traffic } from "./traffic.js";

export interface Rollout {
  by: string;
  versions: Record<Side, string>;
  /** When it began, in milliseconds. */
  since: number | undefined;
}

const MINUTE = 60_000;
/** A run that has been silent for longer than this is over, whether or not its own span arrived. */
const IN_FLIGHT = 5 * MINUTE;
/** A silence of this many mean gaps between runs is rare by chance. */
const GAPS = 7;

const startOf = (run: Run | undefined): number => Date.parse(run?.time ?? "");
const iso = (time: number): string => new Date(time).toISOString().replace(".000Z", "Z");

/**
 * A run's own span is written last, so an export catches some runs part-way, when they look cheap and seem to have
 * skipped a tool. They are known by lacking the span that most runs of their version have.
 */
export function watchUnfinished() {
  const headless = new Map<Run, number>();
  const balance = new Map<string | undefined, number>();
  let newest = 0;
  return {
    see({ run, outline: { runs, models, tools }, trajectory: { end } }: Graded): void {
      const last = runs.at(-1)?.end ?? 0;
      const whole = runs.length > 0 && (models.at(-1)?.start ?? 0) <= last && (tools.at(-1)?.start ?? 0) <= last;
      if (!whole) headless.set(run, end);
      balance.set(run.version, (balance.get(run.version) ?? 0) + (whole ? 1 : -1));
      newest = Math.max(newest, end);
    },
    has: (run: Run): boolean =>
      (headless.get(run) ?? 0) > newest - IN_FLIGHT && headless.has(run) && (balance.get(run.version) ?? 0) > 0,
  };
}

/** From the first run to the last, widened by the silence that chance explains. `runs` are in time order. */
function periodOf(runs: readonly Run[]): { from: number; to: number; first: number; last: number } {
  const [first, last] = [startOf(runs[0]), startOf(runs.at(-1))];
  const grace = Math.max(MINUTE, (GAPS * (last - first)) / Math.max(runs.length, 2 * GAPS));
  return { from: first - grace, to: last + grace, first, last };
}

/** The runs that began from `from` to `to`, by bisection. All of them if times are missing. */
function between(runs: readonly Run[], from: number, to: number): Run[] {
  const firstWhere = (holds: (start: number) => boolean): number => {
    let [low, high] = [0, runs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (holds(startOf(runs[middle]))) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  if (Number.isNaN(from + startOf(runs[0]))) return [...runs];
  return runs.slice(
    firstWhere((start) => start >= from),
    firstWhere((start) => start > to),
  );
}

export function versionsFound(runs: readonly Run[]): string {
  const counts = new Map<string | undefined, number>();
  for (const { version } of runs) counts.set(version, (counts.get(version) ?? 0) + 1);
  const named = [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([version, count]) => `${version ?? "none"} (${counted(count, "run")})`);
  return `Versions found: ${someOf(named, 10)}.`;
}

function absence(traffic: Traffic, runs: readonly Run[], absent: string[], { by, since }: Rollout): Warning {
  const obstacle = (code: string, message: string): Warning => ({ code, message, preventsPass: true });
  if (traffic.runs.length === 0) return obstacle("no-runs", noRunsMessage(traffic.tally, traffic.found));
  if (runs.length === 0 && since !== undefined) {
    const last = `the last began at ${traffic.runs.at(-1)?.time}`;
    return obstacle("no-runs", `No run began after ${iso(since)}: ${last}. ${versionsFound(traffic.runs)}`);
  }
  if (runs.every(({ version }) => version === undefined)) {
    const found = traffic.tally.spans > 0 ? attributesFound(traffic.found) : "Give each run a version.";
    const message = `None of the ${counted(runs.length, "run")} has the attribute ${excerpt(by)}. Name the one that holds the version with --by.`;
    return obstacle("no-version-attribute", `${message} ${found}`);
  }
  return obstacle("version-not-found", `No run has ${excerpt(by)} = ${absent.join(" or ")}. ${versionsFound(runs)}`);
}

export function chooseRuns(traffic: Traffic, rollout: Rollout, unfinished: (run: Run) => boolean) {
  const { versions, since } = rollout;
  const warnings: Warning[] = [];
  const all = since === undefined ? traffic.runs : between(traffic.runs, since, Number.POSITIVE_INFINITY);
  const served = (side: Side) => all.filter(({ version }) => version === versions[side]);
  const runs: Record<Side, Run[]> = { baseline: served("baseline"), candidate: served("candidate") };
  const absent = SIDES.filter((side) => runs[side].length === 0).map((side) => excerpt(versions[side], 80));
  if (absent.length > 0) return { runs, warnings: [absence(traffic, all, absent, rollout)] };

  const input = periodOf(traffic.runs);
  if (since !== undefined && input.from > since) {
    const message =
      `The input starts at ${iso(input.first)}, after --since ${iso(since)}. The guarantee on false rollbacks does not ` +
      "hold if earlier runs drop out of the input. Export the whole rollout.";
    warnings.push({ code: "starts-after-since", message });
  }
  const [stable, canary] = [periodOf(runs.baseline), periodOf(runs.candidate)];
  const [from, to] = [Math.max(stable.from, canary.from), Math.min(stable.to, canary.to)];
  let [outside, inFlight] = [0, 0];
  for (const side of SIDES) {
    const together = between(runs[side], from, to);
    const finished = together.filter((run) => !unfinished(run));
    outside += runs[side].length - together.length;
    inFlight += together.length - finished.length;
    runs[side] = finished;
  }
  if (SIDES.some((side) => runs[side].length === 0) && outside > 0) {
    const when = (side: Side, { first, last }: typeof stable) => `${versions[side]} from ${iso(first)} to ${iso(last)}`;
    const message = `The versions never served at the same time: ${when("baseline", stable)}, and ${when("candidate", canary)}. Send traffic to both at once.`;
    warnings.push({ code: "no-common-period", message, preventsPass: true });
  } else if (outside > 0) {
    warnings.push({
      code: "outside-period",
      message: `Left out ${counted(outside, "run")} from when only one version served.`,
    });
  }
  if (inFlight > 0) {
    warnings.push({
      code: "unfinished-runs",
      message: `Left out ${counted(inFlight, "run")} that had not ended when the input was written.`,
    });
  }
  return { runs, warnings };
}
