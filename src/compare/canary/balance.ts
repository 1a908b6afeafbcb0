// Whether the traffic is whole and split as it should be. A canary that hangs or dies leaves no run to fail, so the
// only sign of it is that it has fewer units than its share.
import { counted, excerpt } from "../../input/plain.js";
import { bySide, SIDES, type Side, weightOf } from "../../runs/run.js";
import { type RunList, totalOf } from "../../runs/run-list.js";
import { countWhile, sumOf } from "../../stats/tally.js";
import { PASS } from "../metrics.js";
import { BURSTS, CHANGE_Z, IMBALANCE_Z, SILENCE, SPLIT_SLACK } from "../policy.js";
import { objection, type Warning } from "../verdict.js";
import { clearlyMore } from "../warnings/evidence.js";
import { arrivals, isEven, rowsWhere, type Sampling, WEIGHT } from "./sampling.js";
import type { Stream, Streams, Traffic } from "./traffic.js";

const inPercent = (share: number): string => `${Number((100 * share).toPrecision(2))}%`;

/** How many units of each side came in a stretch of the rollout. */
type Split = Record<Side, number>;

const shareOf = ({ baseline, candidate }: Split): number => candidate / (baseline + candidate);
const without = (whole: Split, part: Split): Split => bySide((side) => whole[side] - part[side]);

/** How many standard errors a split is from a share, by the likelihood ratio, which holds up at small counts. */
function distance(split: Split, share: number): number {
  const term = (count: number, expected: number) => (count > 0 ? count * Math.log(count / expected) : 0);
  const total = split.baseline + split.candidate;
  return Math.sqrt(Math.max(0, 2 * (term(split.candidate, total * share) + term(split.baseline, total * (1 - share)))));
}

const isOff = (share: number, from: number): boolean => Math.abs(share - from) > SPLIT_SLACK * Math.min(from, 1 - from);

/**
 * The split since it last changed, and the one before that. Binary segmentation (Scott and Knott 1974): cut where the
 * two parts differ most, and go on with the later part for as long as a cut is clear.
 */
function latestSplits(came: Record<Side, Float64Array>, timed: boolean): { now: Split; before?: Split } {
  const whole = bySide((side) => came[side].length);
  const every = Math.ceil(whole.candidate / 500);
  const cuts: Split[] = [];
  for (let unit = every; timed && unit < whole.candidate; unit += every) {
    // By time on both sides, since units that came at one moment have no order.
    const moment = came.candidate[unit] as number;
    cuts.push(bySide((side) => countWhile(came[side], (time) => time < moment)));
  }
  let splits: { now: Split; before?: Split } = { now: whole };
  for (;;) {
    const { now } = splits;
    const start = without(whole, now);
    let best = { z: CHANGE_Z, splits };
    for (const cut of cuts) {
      if (cut.candidate <= start.candidate) continue;
      const [before, after] = [without(cut, start), without(whole, cut)];
      const z = Math.hypot(distance(before, shareOf(now)), distance(after, shareOf(now)));
      if (z > best.z && isOff(shareOf(after), shareOf(before))) best = { z, splits: { now: after, before } };
    }
    if (best.splits === splits) return splits;
    splits = best.splits;
  }
}

/** When each unit first came, from a moment on, in a sample that is thinned alike throughout. */
function evenArrivals(
  streams: Streams,
  sampling: Sampling,
  from = Number.NEGATIVE_INFINITY,
): Record<Side, Float64Array> {
  const thinning = sampling.at(Number.POSITIVE_INFINITY);
  return bySide((side) => {
    const { times } = streams[side];
    const counts = (row: number): boolean => (times[row] as number) >= from && sampling.keeps(side, row, thinning);
    const rows = rowsWhere(sampling.kept[side], counts);
    return arrivals(streams[side], rows);
  });
}

/** When the split last changed, or the canary's first unit if it never did. */
export function lastChangeOfSplit(streams: Streams, sampling: Sampling): number | undefined {
  const came = evenArrivals(streams, sampling);
  return came.candidate.at(-latestSplits(came, true).now.candidate);
}

/** The declared share is that of the present step, so only the units since `step` are held to it. */
function splitsOfStep(came: Record<Side, Float64Array>, streams: Streams, sampling: Sampling, step: number) {
  const { now, before } = latestSplits(evenArrivals(streams, sampling, step), true);
  return { now, before: before ?? bySide((side) => countWhile(came[side], (time) => time < step)) };
}

export function splitWarnings(traffic: Traffic, sampling: Sampling, declared?: number, step?: number): Warning[] {
  const { streams, timed } = traffic;
  const thinning = sampling.at(Number.POSITIVE_INFINITY);
  const came = evenArrivals(streams, sampling);
  if (SIDES.some((side) => came[side].length === 0)) return [];
  const reweighted = (share: number, odds: number): number => (share * odds) / (share * odds + 1 - share);
  const odds = thinning.candidate / thinning.baseline;
  const { now, before } =
    step === undefined || declared === undefined
      ? latestSplits(came, timed)
      : splitsOfStep(came, streams, sampling, step);
  const share = reweighted(shareOf(now), odds);
  // Until the canary is heard from in a step, its silence dates from the step before, and goes by that one's share.
  const expected = now.candidate === 0 && before ? reweighted(shareOf(before), odds) : (declared ?? share);
  const warnings = timed ? silenceWarnings(traffic, expected) : [];
  const check = "Check the routing, and that neither version loses traces, as when it hangs or dies.";
  if (declared === undefined) {
    if (!before || shareOf(before) < shareOf(now)) return warnings;
    const message = `The canary's share of the units fell from ${inPercent(reweighted(shareOf(before), odds))} to ${inPercent(share)}. ${check} If it was lowered on purpose, give it as canary.share.`;
    return [...warnings, objection("coverage", "split-differs", message)];
  }
  if (!isOff(share, declared) || distance(now, reweighted(declared, 1 / odds)) < IMBALANCE_Z) return warnings;
  const message = `The canary has ${inPercent(share)} of the units, where ${inPercent(declared)} was declared. ${check}`;
  const rampedPast = share > declared && before && shareOf(before) < shareOf(now);
  return [
    ...warnings,
    rampedPast ? { code: "split-differs", message } : objection("coverage", "split-differs", message),
  ];
}

const totalWeight = (runs: RunList): number => (isEven(runs) ? runs.length : totalOf(runs, weightOf));

/** One version has gone on after the other's last run, which the tests do not see. */
function silenceWarnings({ all, streams }: Traffic, share: number): Warning[] {
  const last = bySide((side) => all[side].times.at(-1) ?? 0);
  const after = (side: Side, time: number) => all[side].runs.slice(countWhile(all[side].times, (t) => t <= time));
  const when = (side: Side): string => new Date(last[side]).toISOString();
  const alone = after("candidate", last.baseline);
  if (
    alone.length >= Math.min(...BURSTS.windows) &&
    clearlyMore({ baseline: streams.baseline.table.runs, candidate: alone }, (run) => PASS.read(run) === 1)
  ) {
    const message = `The canary has failed clearly more often since stable's last run, at ${when("baseline")}, and nothing is left to compare it with. Give stable traffic again.`;
    return [objection("coverage", "silent", message)];
  }
  const since = after("baseline", last.candidate);
  const units = new Set(Array.from(since, (run) => run.unit ?? run)).size;
  // A run of a sampled side stands for several, so such a side is heard from less often.
  const weights = bySide((side) => totalWeight(all[side].runs) / all[side].runs.length);
  const odds = (share / (1 - share)) * (weights.baseline / weights.candidate);
  const grace = Math.min(SILENCE.graceMs, SILENCE.graceShare * (last.candidate - (all.candidate.times[0] ?? 0)));
  if (last.baseline - last.candidate <= grace || (1 + odds) ** -units > SILENCE.p) return [];
  const message = `The canary has left no run since ${when("candidate")}, while stable served ${counted(units, "unit")}. Check that it is up, gets traffic and exports its traces.`;
  return [objection("coverage", "silent", message)];
}

/** Counts the units, each by the sampling weight of its first run. */
function census({ table, units, categories: { names, places } }: Stream) {
  const weights = new Float64Array(names.length);
  const column = table.column(WEIGHT);
  let total = 0;
  let squares = 0;
  for (let row = 0; row < units.length; row++) {
    if (units[row] !== row) continue;
    const weight = column.at(row);
    total += weight;
    squares += weight * weight;
    (weights[places[row] as number] as number) += weight;
  }
  const categories = new Map(names.map((name, place) => [name, weights[place]]));
  return { categories, total, squares };
}

export function mixWarnings(streams: Streams): Warning[] {
  const whole = bySide((side) => census(streams[side]));
  if (SIDES.some((side) => whole[side].total === 0)) return [];
  // How many equally weighted units would tell as much (Kish 1965).
  const sizes = bySide((side) => whole[side].total ** 2 / whole[side].squares);
  const [largest] = [...new Set(SIDES.flatMap((side) => [...whole[side].categories.keys()]))]
    .sort()
    .flatMap((name) => {
      const shares = bySide((side) => (whole[side].categories.get(name) ?? 0) / whole[side].total);
      const pooled = sumOf(SIDES, (side) => shares[side] * sizes[side]) / (sizes.baseline + sizes.candidate);
      const margin = IMBALANCE_Z * Math.sqrt(pooled * (1 - pooled) * (1 / sizes.baseline + 1 / sizes.candidate));
      const gap = Math.abs(shares.candidate - shares.baseline);
      return gap > Math.max(margin, 0.05) ? [{ name, shares, gap }] : [];
    })
    .sort((a, b) => b.gap - a.gap);
  if (!largest) return [];
  const subject = largest.name ? `${excerpt(largest.name, 80)} is` : "runs with no category are";
  const message = `The versions get different traffic: ${subject} ${inPercent(largest.shares.baseline)} of the stable version's and ${inPercent(largest.shares.candidate)} of the canary's. Tests and changes compare like with like, but the overall figures do not.`;
  return [{ code: "mix-differs", message }];
}
