// A sudden run of failures between two looks. The canary's units are cut into consecutive windows, and each window is
// tested against stable's units from the same time, so an outage that hits both versions rolls nothing back.
import { bySide, type Run, type Side } from "../../runs/run.js";
import { exactTest, type PValues } from "../../stats/permutation.js";
import { integerScratch, sampleOf } from "../../stats/sample.js";
import { countWhile, grouped } from "../../stats/tally.js";
import { PASS } from "../metrics.js";
import { BURSTS, IN_DOUBT, shareOfWindow } from "../policy.js";
import type { Rules } from "../settings.js";
import type { Test } from "../tests.js";
import { objection, type Warning } from "../verdict.js";
import { rowsWhere } from "./sampling.js";
import { categoryOf, type Streams, zeros } from "./traffic.js";

/** How many units were active in a stretch of time, and how many of their first runs in it failed. */
interface Window {
  /** Among the windows of its size, from 0. */
  index: number;
  units: Record<Side, number>;
  failed: Record<Side, number>;
  /** Its stretch of each side's graded rows. */
  from: Record<Side, number>;
  to: Record<Side, number>;
  until: number;
}

/**
 * Of the windows of `size` canary units, those in which over `least` of them failed. Only for these is stable looked
 * at. The last window may have fewer units, and each takes in every run of its last moment.
 */
function* windowsOf(
  streams: Streams,
  graded: Record<Side, Int32Array>,
  { size, least }: { size: number; least: number },
  seen: Record<Side, Int32Array>,
): Generator<Window> {
  // There are a great many, so one object stands for each in turn.
  const [units, failed, from, to] = [bySide(() => 0), bySide(() => 0), bySide(() => 0), bySide(() => 0)];
  const window: Window = { index: 0, units, failed, from, to, until: Number.NEGATIVE_INFINITY };
  const fill = bySide((side) => {
    const { table, times, units: unitOf } = streams[side];
    const [failures, rows, lastSeenIn] = [table.column(PASS), graded[side], seen[side].fill(0)];
    const full = side === "candidate" ? size : 0;
    return (start: number): void => {
      const number = window.index + 1;
      let next = start;
      let count = 0;
      let sum = 0;
      for (; next < rows.length; next++) {
        const row = rows[next] as number;
        if ((times[row] as number) > window.until) break;
        if (lastSeenIn[unitOf[row] as number] === number) continue;
        lastSeenIn[unitOf[row] as number] = number;
        sum += failures.at(row);
        if (++count === full) window.until = times[row] as number;
      }
      from[side] = start;
      to[side] = next;
      units[side] = count;
      failed[side] = sum;
    };
  });
  for (; to.candidate < graded.candidate.length; window.index++) {
    const since = window.until;
    window.until = Number.POSITIVE_INFINITY;
    fill.candidate(to.candidate);
    if (failed.candidate / units.candidate <= least) continue;
    const earlier = countWhile(graded.baseline, (row) => (streams.baseline.times[row] as number) <= since);
    fill.baseline(Math.max(earlier, to.baseline));
    yield window;
  }
}

function windowTest({ from, to }: Window, streams: Streams, graded: Record<Side, Int32Array>): PValues {
  const rows = bySide((side) => {
    const seen = new Set<number | undefined>();
    return graded[side]
      .slice(from[side], to[side])
      .filter((row) => seen.size < seen.add(streams[side].units[row]).size);
  });
  const byCategory = bySide((side) =>
    grouped(rows[side], (row) => categoryOf(streams[side].table.runs.at(row) as Run)),
  );
  const failures = (side: Side, category: string): number[] =>
    (byCategory[side].get(category) ?? []).map((row) => streams[side].table.column(PASS).at(row));
  const categories = [...byCategory.candidate.keys()].filter((category) => byCategory.baseline.has(category));
  return exactTest(
    categories.map((category) => ({ ...bySide((side) => sampleOf(failures(side, category))), weight: 1 })),
  );
}

/** The test of a window that rejects, if one does. A latest window that only looks bad holds a pass back. */
export function bursts(
  streams: Streams,
  kept: Record<Side, Int32Array>,
  rules: Rules,
): { test?: Test; warnings: Warning[] } {
  const graded = bySide((side) => {
    const failures = streams[side].table.column(PASS);
    return rowsWhere(kept[side], (row) => !Number.isNaN(failures.at(row)));
  });
  const told = ({ units, failed }: Window): string =>
    `${failed.candidate} of ${units.candidate} consecutive canary units failed, against ${failed.baseline} of stable's ${units.baseline} at the same time.`;
  // For each unit, the last window that it was in.
  const seen = zeros(
    integerScratch,
    bySide((side) => streams[side].units.length),
  );
  let doubt: Warning | undefined;
  const least = Math.max(BURSTS.leastRise, rules.tolerance.pass);
  for (const size of BURSTS.windows) {
    const lately = streams.candidate.times[graded.candidate.at(-1 - size) ?? 0] ?? 0;
    for (const window of windowsOf(streams, graded, { size, least }, seen)) {
      const worseBy = window.failed.candidate / window.units.candidate - window.failed.baseline / window.units.baseline;
      if (!(worseBy > least)) continue;
      const level = rules.falseBlocks * shareOfWindow(window.index);
      const p = windowTest(window, streams, graded);
      // A window that is still filling would be a different test at each poll.
      if (p.worse <= level && Number.isFinite(window.until)) {
        const test: Test = { kind: "pass", metric: PASS, weight: 0, p, worseBy, moved: "worse", level };
        return { test, warnings: [{ code: "failure-burst", message: told(window) }] };
      }
      if (p.worse < IN_DOUBT.latestWindow && window.until >= lately) {
        doubt ??= objection("ruled-out", "in-doubt", `Lately, ${told(window)} Wait for more traffic.`);
      }
    }
  }
  return { warnings: doubt ? [doubt] : [] };
}
