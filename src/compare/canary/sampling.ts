// Undoing uneven sampling. The tests need both sides' runs to have had the same chance of being kept, so runs are
// thinned: each is kept with a chance of its weight over the largest. A hash decides, so every poll keeps the same ones.
import { bySide, type Run, SIDES, type Side, weightOf } from "../../runs/run.js";
import { countAlike, type RunList } from "../../runs/run-list.js";
import { hashFraction } from "../../stats/random.js";
import { scratch } from "../../stats/sample.js";
import type { Column } from "../table.js";
import type { Stream, Streams } from "./traffic.js";

/** The weight that each side is thinned to. */
export type Thinning = Record<Side, number>;

export interface Sampling {
  /** As the runs up to a moment call for. Later runs cannot change it, and so cannot change an earlier look. */
  at(time: number): Thinning;
  keeps(side: Side, row: number, thinning: Thinning): boolean;
  /** The rows that are kept by the thinning of their own moment. */
  kept: Record<Side, Int32Array>;
}

export const WEIGHT: Column = { key: "weight", read: weightOf, isGrade: true };

/** Whether every run stands for itself. */
export const isEven = (runs: RunList): boolean => countAlike(runs, (run) => weightOf(run) !== 1) === 0;

export function samplingOf(streams: Streams, timed: boolean): Sampling {
  const records = bySide((side) => recordWeights(streams[side]));
  const firstReturn = Math.min(
    ...SIDES.map((side) => streams[side].times[streams[side].firstReturn] ?? Number.POSITIVE_INFINITY),
  );
  function at(time: number): Thinning {
    const own = bySide((side) => records[side].findLast((record) => record.time <= time)?.weight ?? 0);
    // Sampling runs favours the units that have many, so once there are such units both sides are thinned alike.
    return firstReturn <= time ? bySide(() => Math.max(own.baseline, own.candidate)) : own;
  }
  function keeps(side: Side, row: number, thinning: Thinning): boolean {
    if (allEven && thinning[side] <= 1) return true;
    const run = streams[side].table.runs.at(row) as Run;
    const chance = weightOf(run) / thinning[side];
    return chance >= 1 || hashFraction(run.trace ?? `${run.unit ?? row} ${timed ? run.time : row}`) < chance;
  }
  const allEven = SIDES.every((side) => isEven(streams[side].table.runs));
  const kept = bySide((side) => {
    const { times } = streams[side];
    const rows = new Int32Array(times.length);
    for (let row = 0; row < rows.length; row++) rows[row] = row;
    return allEven ? rows : rowsWhere(rows, (row) => keeps(side, row, at(times[row] as number)));
  });
  return { at, keeps, kept };
}

/** Each weight that is larger than all before it, and when it came. */
function recordWeights({ table, times }: Stream): { time: number; weight: number }[] {
  if (isEven(table.runs)) return Array.from(times.slice(0, 1), (time) => ({ time, weight: 1 }));
  const records: { time: number; weight: number }[] = [];
  let largest = 0;
  for (let row = 0; row < times.length; row++) {
    const weight = weightOf(table.runs.at(row) as Run);
    if (weight <= largest) continue;
    largest = weight;
    records.push({ time: times[row] as number, weight });
  }
  return records;
}

/** `filter`, which is slow on a typed array. The very same rows if all are kept. */
export function rowsWhere(rows: Int32Array, holds: (row: number) => boolean): Int32Array {
  let count = 0;
  while (count < rows.length && holds(rows[count] as number)) count++;
  if (count === rows.length) return rows;
  const kept = rows.slice();
  for (let i = count + 1; i < rows.length; i++) if (holds(rows[i] as number)) kept[count++] = rows[i] as number;
  return kept.subarray(0, count);
}

/** When each unit with a run among `rows` first came. */
export function arrivals({ units, firstReturn, times }: Stream, rows: Int32Array): Float64Array {
  if (rows.length === times.length && firstReturn === times.length) return times;
  const seen = new Uint8Array(units.length);
  const first = scratch(rows.length);
  let count = 0;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i] as number;
    if (seen[units[row] as number]) continue;
    seen[units[row] as number] = 1;
    first[count++] = times[row] as number;
  }
  return first.slice(0, count);
}
