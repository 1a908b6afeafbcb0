import type { Run, Side } from "../../runs/run.js";
import { Block } from "../block.js";
import { bySide } from "../rows.js";

/** The units of one category that first appeared between the same two looks. */
interface Cohort {
  category: string;
  units: Record<Side, Run[][]>;
  /** Built on demand, and dropped when a run is added. */
  block?: Block | undefined;
}

export const categoryOf = (run: Run): string => run.category ?? "";

/** Gathers runs into units and units into blocks, as time goes on. A unit stays in the block of its first run. */
export class Cohorts {
  private readonly all: Cohort[] = [];
  private open = new Map<string, Cohort>();
  private readonly units = bySide(() => new Map<string, { runs: Run[]; cohort: Cohort }>());
  /** Some unit has runs in more than one category. */
  mixed = false;

  add(side: Side, run: Run): void {
    const category = categoryOf(run);
    const known = run.unit == null ? undefined : this.units[side].get(run.unit);
    if (known) {
      known.runs.push(run);
      known.cohort.block = undefined;
      this.mixed ||= known.cohort.category !== category;
      return;
    }
    let cohort = this.open.get(category);
    if (!cohort) {
      cohort = { category, units: { baseline: [], candidate: [] } };
      this.open.set(category, cohort);
      this.all.push(cohort);
    }
    const runs = [run];
    cohort.units[side].push(runs);
    if (run.unit != null) this.units[side].set(run.unit, { runs, cohort });
  }

  /** The blocks so far, each named by its category. Units that come later go into new ones. */
  close(): Block[] {
    this.open = new Map();
    return this.all.map((cohort) => {
      const snapshot = (side: Side) => cohort.units[side].map((runs) => runs.slice());
      cohort.block ??= new Block(cohort.category, bySide(snapshot), "by units");
      return cohort.block;
    });
  }
}
