// Whether both versions have served for long enough, and lately enough.
import { lengthOfTime } from "../../input/plain.js";
import { bySide, SIDES } from "../../runs/run.js";
import { DEFAULTS, LONGEST_GAP_MS } from "../policy.js";
import type { Rules } from "../settings.js";
import { objection, type Warning } from "../verdict.js";
import { type Streams, type Timed, type Traffic, VERSION_NAMES } from "./traffic.js";

/** How long both versions have served side by side. It goes by their runs, so that an outage bakes nothing. */
function timeServed(streams: Streams): number {
  const from = Math.max(...SIDES.map((side) => streams[side].times[0] ?? Number.POSITIVE_INFINITY));
  const to = Math.min(...SIDES.map((side) => streams[side].times.at(-1) ?? Number.NEGATIVE_INFINITY));
  const served = SIDES.map((side) => {
    const { times } = streams[side];
    let total = 0;
    for (let i = 1; i < times.length; i++) {
      const gap = Math.min(to, times[i] as number) - Math.max(from, times[i - 1] as number);
      if (gap > 0) total += Math.min(gap, LONGEST_GAP_MS);
    }
    return total;
  });
  return Math.min(...served);
}

/** `left` is how much of `min_duration` is still to be served. */
export function bakeTime(
  streams: Streams,
  timed: boolean,
  { minDuration = 0 }: Rules,
  inStep: boolean,
): { left: number; warnings: Warning[] } {
  if (minDuration === 0) return { left: 0, warnings: [] };
  const needs = `canary.min_duration asks for ${lengthOfTime(minDuration)}`;
  if (!timed) return { left: 0, warnings: [objection("coverage", "no-times", `${needs}. Give each run a time.`)] };
  const served = timeServed(streams);
  if (served >= minDuration) return { left: 0, warnings: [] };
  const message = `Both versions have served for ${lengthOfTime(served)}${inStep ? " in this step" : ""}, and ${needs}.`;
  return { left: minDuration - served, warnings: [objection("coverage", "min-duration", message)] };
}

/** The run that ended last is among this many that began last, or near enough. */
const LATEST_RUNS = 1000;

/** When a version's latest run ended. One from after `limit` has a wrong clock, and must not vouch for the rest. */
function lastHeard({ runs, times }: Timed, limit: number): number | undefined {
  const last = times.findLastIndex((time) => time <= limit);
  if (last < 0) return undefined;
  let end = 0;
  for (let i = Math.max(0, last - LATEST_RUNS); i <= last; i++) {
    const ended = (times[i] as number) + 1000 * (runs.at(i)?.latency ?? 0);
    end = Math.max(end, ended <= limit ? ended : (times[i] as number));
  }
  return end;
}

export function staleData({ all, timed }: Traffic, { now, live, maxAge = DEFAULTS.maxAgeMs }: Rules): Warning[] {
  if (now === undefined) return [];
  if (!timed) {
    const message = "The runs have no times, so they cannot be shown to be recent. Give each run a time.";
    return live ? [objection("coverage", "stale-data", message)] : [];
  }
  const heard = bySide((side) => lastHeard(all[side], now + maxAge) ?? now);
  const side = heard.baseline < heard.candidate ? "baseline" : "candidate";
  if (now - heard[side] <= maxAge) return [];
  // It names no age, so that the same runs give the same verdict a minute later.
  const message =
    `The ${VERSION_NAMES[side]} version's last run ended at ${new Date(heard[side]).toISOString()}, longer ago than ` +
    `canary.max_age (${lengthOfTime(maxAge)}). If the rollout is still going, check that traces still arrive.`;
  return [live ? objection("coverage", "stale-data", message) : { code: "stale-data", message }];
}
