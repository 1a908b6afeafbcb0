// Runs arranged for testing. Every test compares like with like: the two sides of a block, and never across blocks.

import { bySide, type Run, type Runs, SIDES, type Side } from "../runs/run.js";
import { type Stratum, sampleOf } from "../stats/sample.js";
import { type Column, type Group, type Selection, sampleIn, Table } from "./table.js";
import { withWarmCost } from "./warm-cost.js";

const NO_VALUES: Stratum = { baseline: sampleOf([]), candidate: sampleOf([]), weight: 0 };

/**
 * Units that are alike but for their side: the trials of a case, or a category's traffic between two looks.
 * A unit is one observation: a trial, or all the runs of one user in production, which resemble each other.
 */
export class Block {
  private readonly known = new Map<string, unknown>();
  /** What the tests permute within: each pair of runs that shared a recording, and the other runs together. */
  parts: readonly Block[] = [this];
  /** The block that this is a part of, or itself. */
  whole: Block = this;

  constructor(
    readonly name: string,
    readonly sides: Record<Side, Selection>,
    /** A case counts once in an estimate, however many trials it has, and a part by its share. Traffic counts by the canary's units. */
    private readonly weighting: number | "by units",
  ) {}

  static ofTrials(name: string, baseline: readonly Run[], candidate: readonly Run[]): Block {
    const allOf = (runs: readonly Run[]): Selection => ({ table: new Table(runs), rows: runs.map((_, row) => row) });
    const of = (runs: Runs, weight: number): Block =>
      new Block(
        name,
        bySide((side) => allOf(runs[side])),
        weight,
      );
    const runs = withWarmCost({ baseline, candidate });
    const whole = of(runs, 1);
    const parts = byRecording(runs);
    const weightOf = (part: Runs): number => part.candidate.length / candidate.length;
    if (parts) whole.parts = parts.map((part) => Object.assign(of(part, weightOf(part)), { whole }));
    return whole;
  }

  /** A block is read by several scopes and looks, so what is derived from it is kept. */
  cached<T>(key: string, derive: () => T): T {
    let value = this.known.get(key) as T | undefined;
    if (value === undefined) {
      value = derive();
      this.known.set(key, value);
    }
    return value;
  }

  get runs(): Runs {
    const selected = ({ table, rows }: Selection): Run[] => Array.from(rows, (row) => table.runs.at(row) as Run);
    return this.cached("runs", () => bySide((side) => selected(this.sides[side])));
  }

  stratum(column: Column): Stratum {
    // A large suite may have hundreds of checks, of which each case has a few.
    const { entry } = column;
    if (entry && !SIDES.some((side) => this.sides[side].table.names(entry.group).has(entry.name))) return NO_VALUES;
    return this.cached(column.key, () => this.transformed(column));
  }

  transformed(column: Column, transform?: (value: number) => number): Stratum {
    const { baseline, candidate } = bySide((side) => sampleIn(this.sides[side], column, transform));
    return { baseline, candidate, weight: this.weighting === "by units" ? candidate.n || baseline.n : this.weighting };
  }
}

/** Whether two runs started on one recording, and either both left it at the same point or neither needed to. */
export function isPair({ replay: baseline }: Run, { replay: candidate }: Run): boolean {
  if (!candidate?.served.length || baseline?.recording !== candidate.recording) return false;
  return candidate.live ? `${baseline.served}` === `${candidate.served}` : !baseline.live && baseline.served.length > 0;
}

/** Each pair, and then the other runs. Undefined if there is no pair. */
function byRecording(runs: Runs): Runs[] | undefined {
  const taken = new Set<Run>();
  const pairs = runs.candidate.flatMap((run) => {
    const partner = run.replay && runs.baseline.find((other) => !taken.has(other) && isPair(other, run));
    if (partner) taken.add(run).add(partner);
    return partner ? [{ baseline: [partner], candidate: [run] }] : [];
  });
  return pairs.length > 0 ? [...pairs, bySide((side) => runs[side].filter((run) => !taken.has(run)))] : undefined;
}

export function partsOf(blocks: readonly Block[]): readonly Block[] {
  return blocks.some((block) => block.parts[0] !== block) ? blocks.flatMap(({ parts }) => parts) : blocks;
}

export function runsOf(blocks: readonly Block[]): Runs {
  return bySide((side) => {
    const runs: Run[] = [];
    for (const block of blocks) for (const run of block.runs[side]) runs.push(run);
    return runs;
  });
}

/** The named results in the tables that the blocks select from. */
export function namesIn(blocks: readonly Block[], group: Group): string[] {
  const names = new Set<string>();
  for (const { sides } of blocks) {
    for (const side of SIDES) for (const name of sides[side].table.names(group)) names.add(name);
  }
  return [...names].sort();
}
