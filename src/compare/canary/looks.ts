// A rollout's sequential test. Each look reads the runs up to a fixed moment, so every poll repeats the same looks.

import { isOutcome } from "../../runs/grade.js";
import { bySide, SIDES, type Side } from "../../runs/run.js";
import { differenceOf, largestRise } from "../../stats/intervals.js";
import type { Stratum } from "../../stats/sample.js";
import { countWhile, grouped, sumOf } from "../../stats/tally.js";
import type { Block } from "../blocks.js";
import { type Context, checkMetric, distinctName, type Metric, PASS, paired } from "../metrics.js";
import { canaryRuleOutZ, SCOPE_SHARES, shareOfLook, unitsAtLook } from "../policy.js";
import { changeOf, measuresOf } from "../rows.js";
import type { Scope } from "../scopes.js";
import type { Rules } from "../settings.js";
import { type Analysis, analyseAll, passGain, rejects, spendAlpha, type Test, type Violation } from "../tests.js";
import type { Change, PastLook } from "../verdict.js";
import { arrivals, type Sampling } from "./sampling.js";
import { type Snapshot, snapshots } from "./timeline.js";
import { categoryOf, type Stream, type Streams, type Traffic } from "./traffic.js";

export interface PlannedLook {
  at: number;
  units: number;
  share: number;
}

/** The looks that have been reached, given when each canary unit first came. Those at the same moment are one. */
function looksReached(arrivals: Float64Array): { looks: PlannedLook[]; nextUnits: number } {
  const looks: PlannedLook[] = [];
  for (let look = 0; ; look++) {
    const units = unitsAtLook(look);
    const at = arrivals[units - 1];
    if (at === undefined) return { looks, nextUnits: units };
    const earlier = looks.at(-1)?.at === at ? looks.pop() : undefined;
    looks.push({ at, units, share: shareOfLook(look) + (earlier?.share ?? 0) });
  }
}

export interface BlockScope extends Scope {
  blocks: readonly Block[];
}

/** The overall scope, then the categories, which get no alpha if there is only one. */
function scopesAt({ overall, categories }: Snapshot): BlockScope[] {
  const amongCategories = categories.size > 1 ? SCOPE_SHARES.categories : 0;
  const named = [...categories].filter(([name]) => name !== "").sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    { kind: "overall", share: 1 - amongCategories, blocks: overall },
    ...named.map(([name, blocks]) => ({
      kind: "category" as const,
      name,
      share: amongCategories / named.length,
      blocks,
    })),
  ];
}

/** The drop that paired strata leave open, at a confidence that allows for looks without end. */
export function largestDrop(strata: readonly Stratum[], ruleOut: number): number {
  const standardError = (largestRise(strata, 2) - differenceOf(strata)) / 2;
  return Math.max(0, largestRise(strata, canaryRuleOutZ((ruleOut / standardError) ** 2)));
}

/** The drop that is not ruled out. Failures in a category that only the canary has count in full. */
export function couldHideInTraffic(
  blocks: readonly Block[],
  ruleOut: number,
  metric: Metric = PASS,
): number | undefined {
  const both = paired(blocks, metric);
  if (both.length === 0) return undefined;
  const drop = largestDrop(both, ruleOut);
  const categories = [...grouped(blocks, ({ name }) => name).values()].map((some) =>
    some.map((one) => metric.stratum(one)),
  );
  const alone = categories.filter((strata) => strata.every(({ baseline }) => baseline.n === 0)).flat();
  const compared = sumOf(both, ({ candidate }) => candidate.n);
  const failures = sumOf(alone, ({ candidate }) => candidate.sum);
  return (drop * compared + failures) / (compared + sumOf(alone, ({ candidate }) => candidate.n));
}

function overallChanges(analysis: Analysis, context: Context): Record<string, Change> {
  const gain = analysis.perPassedRun ? passGain(analysis.blocks) : 1;
  return Object.fromEntries(
    measuresOf(analysis, context).flatMap((measure) => {
      const change = changeOf(measure, Number.isFinite(gain) ? gain : 1);
      const { kind, name } = measure.metric;
      return change ? [[distinctName({ kind, metric: name }), change]] : [];
    }),
  );
}

/** What a verdict's history keeps of one look's analyses, of which the first is the overall one. */
export function seenAtLook(analyses: readonly Analysis[], context: Context): Omit<PastLook, "time" | "units"> {
  const overall = analyses[0] as Analysis;
  const rejected = analyses.flatMap(({ tests }) => tests.filter(rejects));
  return {
    changes: overallChanges(overall, context),
    worse: [...new Set(rejected.map(({ metric }) => distinctName({ kind: metric.kind, metric: metric.name })))],
    ...(overall.perPassedRun && Number.isFinite(passGain(overall.blocks)) && { perPassedRun: true }),
  };
}

/** One look. `awaited` says from when on each late check is still unknown. */
function analyseLook(
  snapshot: Snapshot,
  { at, share }: PlannedLook,
  context: Context,
  awaited: ReadonlyMap<string, number>,
): Analysis[] {
  const analyses = analyseAll(scopesAt(snapshot), ({ blocks }) => blocks, context);
  for (const analysis of analyses)
    analysis.tests = analysis.tests.filter(({ metric }) => !(at >= (awaited.get(metric.key) ?? Infinity)));
  spendAlpha(analyses, context.rules.falseBlocks * share);
  return analyses;
}

/** A scope's latest analysis, in which a test that rejected at an earlier look still stands. */
export function carriedOver(earlier: Analysis | undefined, latest: Analysis): Analysis {
  const same = (a: Test, b: Test): boolean => a.metric.key === b.metric.key && a.kind === b.kind;
  const rejected = (earlier?.tests ?? []).filter(
    (test) => rejects(test) && !latest.tests.some((other) => same(test, other) && rejects(other)),
  );
  const fresh = latest.tests.filter((test) => !rejected.some((other) => same(test, other)));
  return { ...latest, tests: [...rejected, ...fresh] };
}

/**
 * For each check that is still awaited, by its metric's key: the time of the first run that waits for it. A look
 * after that time cannot test the check yet, since it would be a different test at each poll.
 */
function awaitedSince(streams: Streams, names: readonly string[]): Map<string, number> {
  const since = names.filter(isOutcome).map((name): [string, number] => {
    const metric = checkMetric(name);
    const lastKnown = ({ table, times }: Stream): number => {
      const column = table.column(metric);
      return times.findLast((_, row) => !Number.isNaN(column.at(row))) ?? Number.NEGATIVE_INFINITY;
    };
    const frontier = Math.max(lastKnown(streams.baseline), lastKnown(streams.candidate));
    const firstWaiting = ({ table, times }: Stream): number => {
      const settled = countWhile(times, (time) => time <= frontier);
      const waits = (_: number, at: number): boolean => table.runs.at(settled + at)?.checks?.[name] === null;
      return times.subarray(settled).find(waits) ?? Number.POSITIVE_INFINITY;
    };
    return [metric.key, Math.min(firstWaiting(streams.baseline), firstWaiting(streams.candidate))];
  });
  return new Map(since);
}

/** Where the looks at some traffic have got to. */
export interface Looked {
  /** When each unit first came. */
  arrivals: Record<Side, Float64Array>;
  nextUnits: number;
  /** Each scope at the last look, the overall one first. */
  latest: Analysis[];
  /** For each required check, the overall scope at the last look by which it had settled. */
  settled: Map<string, { analysis: Analysis; units: number }>;
  /** The scopes with every run, those since the last look too. */
  scopes: BlockScope[];
}

/** Takes each look that the traffic has reached, and shows it to `onLook`. */
export function takeLooks(
  streams: Streams,
  sampling: Sampling,
  contextAt: (time: number) => Context,
  onLook?: (look: PlannedLook, analyses: Analysis[], context: Context) => void,
): Looked {
  const came = bySide((side) => arrivals(streams[side], sampling.kept[side]));
  const { looks, nextUnits } = looksReached(came.candidate);
  const blocksAt = snapshots(streams, sampling, [...looks.map(({ at }) => at), Number.POSITIVE_INFINITY]);
  const awaited = awaitedSince(streams, [
    ...new Set(SIDES.flatMap((side) => [...streams[side].table.names("checks")])),
  ]);
  const settled: Looked["settled"] = new Map();
  let latest: Analysis[] = [];
  for (const [number, look] of looks.entries()) {
    const context = contextAt(look.at);
    latest = analyseLook(blocksAt(number), look, context, awaited);
    for (const { check } of context.rules.required ?? []) {
      if (look.at < (awaited.get(checkMetric(check).key) ?? Number.POSITIVE_INFINITY))
        settled.set(check, { analysis: latest[0] as Analysis, units: look.units });
    }
    onLook?.(look, latest, context);
  }
  return { arrivals: came, nextUnits, latest, settled, scopes: scopesAt(blocksAt(looks.length)) };
}

/**
 * The categories in which, at some moment, the canary had broken a critical check and stable had run without breaking
 * it. A poll at that moment rolled back, so stable's breaking it later changes nothing.
 */
export function violationsInTime(categories: readonly Block[], { streams, all }: Traffic, rules: Rules): Violation[] {
  return [...new Set(rules.critical)].flatMap((name) => {
    const metric = checkMetric(name);
    return categories.flatMap((block) => {
      const { baseline, candidate } = block.sides;
      const timeOf = (side: Side, row: number | undefined) =>
        streams[side].times[row ?? -1] ?? Number.POSITIVE_INFINITY;
      const broken = timeOf(
        "candidate",
        candidate.rows.find((row) => candidate.table.column(metric).at(row) === 1),
      );
      const since = Math.max(broken, timeOf("baseline", baseline.rows[0]));
      if (since === Number.POSITIVE_INFINITY) return [];
      const { runs, times } = all.baseline;
      const alsoBroken = runs.some(
        (run, i) => (times[i] as number) <= since && categoryOf(run) === block.name && metric.read(run) === 1,
      );
      return alsoBroken ? [] : [{ block, metric }];
    });
  });
}
