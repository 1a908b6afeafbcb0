import { SIDES } from "../../runs/run.js";
import type { Block } from "../block.js";
import { bySide } from "../rows.js";
import { grouped } from "../scope.js";
import { Cohorts, categoryOf } from "./cohorts.js";
import type { Arrival, Arrivals } from "./traffic.js";

export const FIRST_LOOK = 20;
const GROWTH = 1.4;

export const unitsAtLook = (look: number): number => Math.round(FIRST_LOOK * GROWTH ** look);

/** Each look's part of the error budget. The parts of all looks, however many, add up to 1. */
const shareOfLook = (look: number): number => 10 / ((look + 10) * (look + 11));

/** The first run of each unit. A run that names no unit is one. */
export function firstRuns(arrivals: readonly Arrival[]): Arrival[] {
  const seen = new Set<string>();
  return arrivals.filter(({ run: { unit } }) => unit == null || seen.size < seen.add(unit).size);
}

export interface PlannedLook {
  at: number;
  units: number;
  share: number;
}

/** The looks that the canary's units have reached. Those that fall at the same moment are one. */
export function looksReached(canaryUnits: readonly Arrival[]): { looks: PlannedLook[]; nextUnits: number } {
  const looks: PlannedLook[] = [];
  for (let look = 0; ; look++) {
    const units = unitsAtLook(look);
    const at = canaryUnits[units - 1]?.at;
    if (at === undefined) return { looks, nextUnits: units };
    const earlier = looks.at(-1)?.at === at ? looks.pop() : undefined;
    looks.push({ at, units, share: shareOfLook(look) + (earlier?.share ?? 0) });
  }
}

export interface Snapshot {
  overall: Block[];
  categories: Map<string, Block[]>;
}

/** Returns a function that gives the blocks as they stood at a moment. It must be called with rising moments. */
export function timeline(sample: Arrivals): (until: number) => Snapshot {
  const next = bySide(() => 0);
  const whole = new Cohorts();
  // A user who asks about two things is one unit overall, and one in each of the two categories.
  const apart = new Map<string, Cohorts>();
  const moments: Record<keyof Arrivals, number>[] = [];
  let replayed = 0;

  function eachRun(step: number, add: Cohorts["add"]): void {
    for (const side of SIDES) {
      const end = moments[step]?.[side] ?? 0;
      for (let i = moments[step - 1]?.[side] ?? 0; i < end; i++) add(side, (sample[side][i] as Arrival).run);
    }
  }

  return (until) => {
    for (const side of SIDES) while ((sample[side][next[side]]?.at ?? Number.NaN) <= until) next[side]++;
    moments.push({ ...next });
    eachRun(moments.length - 1, (side, run) => whole.add(side, run));
    const overall = whole.close();
    let categories = grouped(overall, ({ name }) => name);
    for (; whole.mixed && replayed < moments.length; replayed++) {
      eachRun(replayed, (side, run) => {
        const cohorts = apart.get(categoryOf(run)) ?? new Cohorts();
        apart.set(categoryOf(run), cohorts);
        cohorts.add(side, run);
      });
      categories = new Map([...apart].map(([name, cohorts]) => [name, cohorts.close()]));
    }
    return { overall, categories };
  };
}
