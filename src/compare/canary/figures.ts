// The figures that a rollout's rows show. Unlike the tests, they cover every run.
import { bySide, SIDES } from "../../runs/run.js";
import { select, tidy, weightedQuantile } from "../../stats/sample.js";
import { rowsBy, sumOf } from "../../stats/tally.js";
import { Block } from "../blocks.js";
import { KINDS } from "../metrics.js";
import { type Figures, stratumFigures } from "../rows.js";
import { type Column, knownValues, type Selection, type Table } from "../table.js";
import type { Row } from "../verdict.js";
import { isEven, WEIGHT } from "./sampling.js";
import type { Stream, Streams } from "./traffic.js";

const sampled = new WeakMap<Table, boolean>();

/** Undefined where every run stands for itself. */
function weightsOf(table: Table) {
  if (!sampled.has(table)) sampled.set(table, !isEven(table.runs));
  return sampled.get(table) ? table.column(WEIGHT) : undefined;
}

function byCategory({ categories: { names, places } }: Stream): Map<string, Int32Array> {
  const lists = rowsBy(places, 0, names.length);
  return new Map(names.map((name, place) => [name, lists[place] as Int32Array]));
}

/** A block of all the evidence in each category, sampled or not. */
export function wholeCategories(streams: Streams): Block[] {
  const rows = bySide((side) => byCategory(streams[side]));
  return [...new Set(SIDES.flatMap((side) => [...rows[side].keys()]))].sort().map((name) => {
    const sides = bySide((side) => ({ table: streams[side].table, rows: rows[side].get(name) ?? [] }));
    return new Block(name, sides, "by units");
  });
}

/** The known values of a column among some rows, up to `limit`: how many, their weighted sum and their weight. */
function sumsOf({ table, rows }: Selection, of: Column, limit = Number.POSITIVE_INFINITY) {
  const [column, weights] = [table.column(of), weightsOf(table)];
  let runs = 0;
  let sum = 0;
  let total = 0;
  for (let i = 0; i < rows.length; i++) {
    const value = column.at(rows[i] as number);
    if (!(value <= limit)) continue;
    const weight = weights ? weights.at(rows[i] as number) : 1;
    runs++;
    sum += value * weight;
    total += weight;
  }
  return { runs, sum, total };
}

/** Figures over all the runs of `blocks`, each standing for as many as its sampling weight. */
export function weightedFigures(blocks: readonly Block[]): Figures {
  return (measure, side) => {
    const { key, read, isGrade, kind } = measure.metric;
    if (!read) return stratumFigures(measure, side);
    const column = { key, read, isGrade };
    const sums = blocks.map((block) => block.cached(`sums ${side} ${key}`, () => sumsOf(block.sides[side], column)));
    const runs = sumOf(sums, (one) => one.runs);
    const mean = runs > 0 ? sumOf(sums, ({ sum }) => sum) / sumOf(sums, ({ total }) => total) : undefined;
    if (KINDS[kind].scale !== "amount") return { mean, runs };
    const selections = blocks.map(({ sides }) => sides[side]);
    const values = knownValues(selections, column);
    const weightUpTo = (limit: number): number => sumOf(selections, (one) => sumsOf(one, column, limit).total);
    const isSampled = selections.some(({ table }) => weightsOf(table));
    const p95 = isSampled ? weightedQuantile(values, 0.95, weightUpTo) : select(values, Math.ceil(0.95 * runs) - 1);
    return { mean, p95, runs };
  };
}

/** Production repeats no case, so pass^k can only be shown as p^k, after the row of the pass rate. */
export function withPowerOfPass(rows: readonly Row[], k: number): Row[] {
  const [pass, ...others] = rows;
  if (k === 1 || pass?.kind !== "pass") return [...rows];
  const power: Row = {
    scope: pass.scope,
    ...(pass.name !== undefined && { name: pass.name }),
    metric: `pass^${k}`,
    kind: "reliability",
    ...bySide((side) => (pass[side] === null ? null : tidy(pass[side] ** k))),
    status: pass.status,
    ...(pass.suspicious && { suspicious: true }),
    assumesIndependence: true,
  };
  return [pass, power, ...others];
}
