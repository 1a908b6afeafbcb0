import type { Run } from "../../runs/run.js";
import type { Graded } from "../grade/grade.js";

/** A run that has been silent for longer than this is over, whether or not its own span arrived. */
const IN_FLIGHT_MS = 5 * 60_000;
export const WHOLE = 2;

/** A point for a run span that encloses the last call, and one for a span with no parent. */
export function completeness({ outline: { spans, runs, models, tools } }: Graded): number {
  const lastCall = Math.max(models.at(-1)?.start ?? 0, tools.at(-1)?.start ?? 0);
  return Number(runs.some(({ end }) => end >= lastCall)) + Number(spans.some(({ parent }) => parent === undefined));
}

/** A run's `completeness`, and when its last span ended. */
interface Ending {
  level: number;
  end: number;
}

/**
 * A run's outer spans are written last, so an export catches some runs part-way, when they look cheap and seem to have
 * skipped a tool. Producers differ in which outer spans they write, so such a run is known by lacking one that most
 * runs of its version, or of the stable one, have.
 */
export class Unfinished {
  private readonly partial = new Map<Run, Ending>();
  /** A source that only calls `count`, since it keeps no object for a run, gives its own. */
  endingOf = (run: Run): Ending | undefined => this.partial.get(run);
  /** By version, how many runs have each level of completeness. */
  private readonly levels = new Map<string | undefined, [number, number, number]>();
  private newest = 0;

  constructor(private readonly stable: string) {}

  see(graded: Graded): void {
    const [level, { end }] = [completeness(graded), graded.trajectory];
    if (level < WHOLE) this.partial.set(graded.run, { level, end });
    this.count(graded.run.version, level, end);
  }

  count(version: string | undefined, level: number, end: number): void {
    const counts = this.levels.get(version);
    if (counts) counts[level as 0 | 1 | 2]++;
    else this.levels.set(version, [Number(level === 0), Number(level === 1), Number(level === 2)]);
    this.newest = Math.max(this.newest, end);
  }

  /** Whether any run lacks an outer span that another has. */
  get hasPartial(): boolean {
    return [0, 1, WHOLE].filter((level) => [...this.levels.values()].some((counts) => counts[level])).length > 1;
  }

  lacksEnd(run: Run): boolean {
    const level = this.endingOf(run)?.level ?? WHOLE;
    if (level === WHOLE) return false;
    return [run.version, this.stable].some((version) => {
      const [none = 0, some = 0, whole = 0] = this.levels.get(version) ?? [];
      return level === 0 ? some + whole > none : whole > none + some;
    });
  }

  /** Whether it is over, and has none of the outer spans that most runs have. */
  lostItsEnd(run: Run): boolean {
    return this.endingOf(run)?.level === 0 && this.lacksEnd(run) && !this.inFlight(run);
  }

  /** Whether its end may still come. */
  inFlight(run: Run): boolean {
    return this.lacksEnd(run) && (this.endingOf(run)?.end ?? 0) > this.newest - IN_FLIGHT_MS;
  }
}
