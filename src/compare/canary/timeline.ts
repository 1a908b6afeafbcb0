// A rollout's blocks. The canary's share ramps while traffic drifts, so units are compared only with those of the same
// category that first came between the same two looks.
import { memoize } from "../../input/memoize.js";
import { bySide, SIDES, type Side } from "../../runs/run.js";
import { integerScratch, scratch } from "../../stats/sample.js";
import { countWhile, grouped, rowsBy } from "../../stats/tally.js";
import { Block } from "../blocks.js";
import type { Sampling, Thinning } from "./sampling.js";
import { type Stream, type Streams, zeros } from "./traffic.js";

/** The units of one category that first came between the same two looks. */
interface Cohort {
  category: string;
  /** The first look that sees it. */
  look: number;
  /** Its rows at the last look. An earlier look sees the first few of them. */
  rows: Record<Side, Int32Array>;
}

type Keeps = (side: Side, row: number) => boolean;

/** For each look, how many rows of each side had come by then. */
type Ends = readonly Record<Side, number>[];

/**
 * A unit stays in the cohort of its first run that is kept. There is no object for it, since there may be a million.
 * A user who asks about two things is one unit, or with `perCategory` one in each of the two categories.
 */
function cohortsOf(streams: Streams, keeps: Keeps, ends: Ends, perCategory: boolean): Cohort[] {
  const opened: Omit<Cohort, "rows">[] = [];
  const sizes = ends.at(-1) as Ends[0];
  // Each kept row's cohort, from 1. A unit's first row has it even if that row is not kept, but then negated.
  const homes = zeros(integerScratch, sizes);
  // From a unit's first row in one category to its first in another.
  const links = perCategory ? zeros(scratch, sizes) : undefined;
  function place(side: Side, look: number, open: (category: string) => number): void {
    const {
      units,
      categories: { names, places },
    } = streams[side];
    const [own, next, end] = [homes[side], links?.[side], ends[look]?.[side] ?? 0];
    for (let row = ends[look - 1]?.[side] ?? 0; row < end; row++) {
      let first = units[row] as number;
      while (next && places[first] !== places[row]) {
        next[first] ||= row;
        first = next[first] as number;
      }
      // A category stays in the report, and keeps its rollback, though thinning may leave it no runs.
      const home = Math.abs(own[first] as number) || open(names[places[row] as number] as string);
      if (!keeps(side, row)) continue;
      own[first] ||= -home;
      own[row] = home;
    }
  }
  for (const look of ends.keys()) {
    const open = memoize((category: string) => opened.push({ category, look }));
    for (const side of SIDES) place(side, look, open);
  }
  const rows = bySide((side) => rowsBy(homes[side], 1, opened.length));
  return opened.map((cohort, at) => ({ ...cohort, rows: bySide((side) => rows[side][at] as Int32Array) }));
}

/** Returns a function that gives the blocks as they stood at a look, each named by its category. */
function timeline(streams: Streams, cohorts: readonly Cohort[], ends: Ends): (look: number) => Block[] {
  const blocks: Block[] = [];
  function blockOf({ category, rows }: Cohort, at: number, end: Record<Side, number>): Block {
    const lengths = bySide((side) => countWhile(rows[side], (row) => row < end[side]));
    const last = blocks[at];
    if (last && SIDES.every((side) => last.sides[side].rows.length === lengths[side])) return last;
    const selections = bySide((side) => {
      const { table, units, firstReturn } = streams[side];
      return { table, rows: rows[side].subarray(0, lengths[side]), units: firstReturn < end[side] ? units : undefined };
    });
    blocks[at] = new Block(category, selections, "by units");
    return blocks[at];
  }
  return (look) =>
    cohorts.filter((cohort) => cohort.look <= look).map((cohort, at) => blockOf(cohort, at, ends[look] as Ends[0]));
}

export interface Snapshot {
  overall: Block[];
  categories: Map<string, Block[]>;
}

function spansCategories({ units, firstReturn, categories: { places } }: Stream): boolean {
  for (let row = firstReturn; row < units.length; row++) if (places[units[row] as number] !== places[row]) return true;
  return false;
}

/**
 * The overall and the categories' blocks at each of some rising moments, to be asked for in turn. They are the same
 * blocks unless a unit spans categories.
 */
export function snapshots(streams: Streams, sampling: Sampling, moments: number[]): (look: number) => Snapshot {
  const views = SIDES.some((side) => spansCategories(streams[side])) ? [false, true] : [false];
  const allEnds = moments.map((until) => bySide((side) => countWhile(streams[side].times, (time) => time <= until)));
  const thinnings = moments.map(sampling.at);
  let timelines: ReturnType<typeof timeline>[] = [];
  let last = -1;
  return (look) => {
    // A larger weight thins the earlier runs too, so their blocks are built again.
    if (look > last) {
      const thinning = thinnings[look] as Thinning;
      last = thinnings.findLastIndex((other) => SIDES.every((side) => other[side] === thinning[side]));
      const ends = allEnds.slice(0, last + 1);
      const keeps: Keeps = (side, row) => sampling.keeps(side, row, thinning);
      timelines = views.map((perCategory) => timeline(streams, cohortsOf(streams, keeps, ends, perCategory), ends));
    }
    const [overall = [], apart = overall] = timelines.map((blocksAt) => blocksAt(look));
    return { overall, categories: grouped(apart, ({ name }) => name) };
  };
}
