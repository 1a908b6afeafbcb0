import type { Run, Side } from "../runs/run.js";
import { isPaired, median, type Stratum, sampleOf } from "../stats/sample.js";
import { type CheckGroup, checkNames, hasPassed, type Metric, STEPS } from "./metric.js";

/** One observation: a trial, or all the runs of one user in production. */
export type Unit = readonly Run[];

/** Units that are alike but for their side: the trials of a case, or a category's traffic between two looks. */
export class Block {
  readonly runs: Record<Side, readonly Run[]>;
  private readonly known = new Map<string, unknown>();

  constructor(
    readonly name: string,
    private readonly units: Record<Side, readonly Unit[]>,
    /** A case counts once in an estimate, however many trials it has. Traffic counts by the canary's units. */
    private readonly weighting: "once" | "by units" = "once",
  ) {
    this.runs = { baseline: runsIn(units.baseline), candidate: runsIn(units.candidate) };
  }

  static ofTrials(name: string, baseline: readonly Run[], candidate: readonly Run[]): Block {
    return new Block(name, { baseline: baseline.map((run) => [run]), candidate: candidate.map((run) => [run]) });
  }

  /** A block is read by several scopes and looks, so what is derived from it is kept. */
  cached<T>(key: string, derive: () => T): T {
    if (!this.known.has(key)) this.known.set(key, derive());
    return this.known.get(key) as T;
  }

  stratum(metric: Pick<Metric, "key" | "read">): Stratum {
    return this.cached(metric.key, () => {
      const baseline = sampleOf(unitMeans(this.units.baseline, metric.read));
      const candidate = sampleOf(unitMeans(this.units.candidate, metric.read));
      return { baseline, candidate, weight: this.weighting === "once" ? 1 : candidate.n || baseline.n };
    });
  }

  /** Runs with over `factor` times the median steps of both sides together, or of their passed runs. */
  runaways(factor: number, ofPassed: boolean): Stratum {
    return this.cached(`runaways/${ofPassed}`, () => {
      const runs = this.runs.baseline.concat(this.runs.candidate);
      const usual = (some: Run[]) => median(some.map(STEPS.read).filter((steps) => steps !== undefined));
      const limit = factor * Math.max(1, usual(runs) ?? 0, (ofPassed && usual(runs.filter(hasPassed))) || 0);
      const read = (run: Run): number | undefined => {
        const steps = STEPS.read(run);
        return steps === undefined ? undefined : Number(steps > limit);
      };
      return this.stratum({ key: `steps over ${limit}`, read });
    });
  }

  checkNames(group: CheckGroup): string[] {
    return this.cached(group, () => checkNames(this.runs.baseline.concat(this.runs.candidate), group));
  }
}

/** The same as `flat`, which takes ten times as long. */
export function runsIn(groups: readonly (readonly Run[])[]): Run[] {
  const runs: Run[] = [];
  for (const group of groups) for (const run of group) runs.push(run);
  return runs;
}

function unitMeans(units: readonly Unit[], read: Metric["read"]): number[] {
  const means: number[] = [];
  for (const unit of units) {
    let sum = 0;
    let count = 0;
    for (const run of unit) {
      const value = read(run);
      if (value === undefined) continue;
      sum += value;
      count++;
    }
    if (count > 0) means.push(sum / count);
  }
  return means;
}

/** A metric's strata in the blocks where both sides have it. */
export function paired(blocks: readonly Block[], metric: Metric): Stratum[] {
  return blocks.map((block) => block.stratum(metric)).filter(isPaired);
}

export function namesIn(blocks: readonly Block[], group: CheckGroup): string[] {
  const names = new Set<string>();
  for (const block of blocks) for (const name of block.checkNames(group)) names.add(name);
  return [...names].sort();
}
