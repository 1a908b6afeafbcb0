// A rollout's blocks. The canary's share ramps while traffic drifts, so units are compared only with those of the same
// category that first came between the same two looks.
import { memoize } from "../../input/memoize.js";
import { bySide, SIDES, type Side } from "../../runs/run.js";
import { countWhile, grouped, rowsBy } from "../../stats/tally.js";
import { Block } from "../blocks.js";
import type { Sampling, Thinning } from "./sampling.js";
import type { Stream, Streams } from "./traffic.js";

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

/** `units`, with a user who asks about two things as one unit in each of the two categories. */
function unitsPerCategory({ units, categories: { places } }: Stream): Int32Array {
  const firsts = new Int32Array(units.length);
  // From a unit's first row in one category to its first in the next.
  const next = new Int32Array(units.length);
  for (let row = 0; row < units.length; row++) {
    let first = units[row] as number;
    while (places[first] !== places[row]) {
      next[first] ||= row;
      first = next[first] as number;
    }
    firsts[row] = first;
  }
  return firsts;
}

/** A unit stays in the cohort of its first run that is kept. There is no object for it, since there may be a million. */
function cohortsOf(streams: Streams, units: Record<Side, Int32Array>, keeps: Keeps, ends: Ends): Cohort[] {
  const opened: Omit<Cohort, "rows">[] = [];
  // Each kept row's cohort, from 1. A unit's first row has it even if that row is not kept, but then negated.
  const homes = bySide((side) => new Int32Array(ends.at(-1)?.[side] ?? 0));
  function place(side: Side, look: number, open: (category: string) => number): void {
    const { names, places } = streams[side].categories;
    const [own, firsts, end] = [homes[side], units[side], ends[look]?.[side] ?? 0];
    for (let row = ends[look - 1]?.[side] ?? 0; row < end; row++) {
      const first = firsts[row] as number;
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
  const views = [(stream: Stream) => stream.units];
  if (SIDES.some((side) => spansCategories(streams[side]))) views.push(unitsPerCategory);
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
      timelines = views.map((unitsOf) => {
        const units = bySide((side) => unitsOf(streams[side]));
        return timeline(streams, cohortsOf(streams, units, keeps, ends), ends);
      });
    }
    const [overall = [], apart = overall] = timelines.map((blocksAt) => blocksAt(look));
    return { overall, categories: grouped(apart, ({ name }) => name) };
  };
}
