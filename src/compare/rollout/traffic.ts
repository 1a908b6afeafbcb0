import { counted } from "../../input/plain.js";
import { isFault, type Run, SIDES, type Side } from "../../runs/run.js";
import { hashFraction } from "../../stats/random.js";
import { countOf, type Names, obstacle, type Runs } from "../evidence.js";
import { bySide } from "../rows.js";
import type { Warning } from "../verdict.js";

export const VERSION_NAMES: Names = { baseline: "stable", candidate: "canary" };

export interface Arrival {
  run: Run;
  /** Milliseconds, or the run's place in its list if the runs have no times. */
  at: number;
}

export type Arrivals = Record<Side, Arrival[]>;

export interface Traffic {
  /** Every run from the period in which both versions served, in order of time. */
  served: Arrivals;
  /** Those of them that are tested: evidence, thinned so that all of a side's had the same chance of being kept. */
  sample: Arrivals;
  timed: boolean;
  warnings: Warning[];
}

export function trafficOf(runs: Runs): Traffic {
  const dated = bySide((side) =>
    runs[side].map((run) => ({ run, at: Date.parse(run.time ?? "") })).filter(({ at }) => !Number.isNaN(at)),
  );
  const timed = SIDES.every((side) => dated[side].length >= runs[side].length / 2);
  const ordered = bySide((side) =>
    timed ? dated[side].sort((a, b) => a.at - b.at) : runs[side].map((run, i, all) => ({ run, at: i / all.length })),
  );
  const warnings: Warning[] = [];
  const undated = runs.baseline.length + runs.candidate.length - dated.baseline.length - dated.candidate.length;
  if (undated > 0) {
    const outcome = timed
      ? "They are left out."
      : "Each list is taken to be in order of time, and to cover the same period. The bound on false blocks needs times.";
    warnings.push({
      code: "no-times",
      message: `${counted(undated, "run has", "runs have")} no valid time. ${outcome}`,
    });
  }
  const served = timed ? commonPeriod(ordered, warnings) : ordered;
  const sample = bySide((side) => thinned(served[side].filter(({ run }) => !isFault(run))));
  if (SIDES.some((side) => sample[side].length < countOf(served[side], ({ run }) => !isFault(run)))) {
    const message = `The traces are sampled. Figures are weighted, and the tests use an even sample of ${counted(sample.baseline.length, "stable run")} and ${counted(sample.candidate.length, "canary run")}.`;
    warnings.push({ code: "sampled", message });
  }
  return { served, sample, timed, warnings };
}

/** A version was serving for a little before its first run and after its last: about three of its usual gaps. */
function periodOf(arrivals: readonly Arrival[]): { from: number; to: number } {
  const gaps = Math.min(10, arrivals.length - 1);
  const at = (index: number): number => arrivals.at(index)?.at ?? 0;
  const margin = (span: number): number => (3 * span) / Math.max(1, gaps);
  return { from: at(0) - margin(at(gaps) - at(0)), to: at(-1) + margin(at(-1) - at(-1 - gaps)) };
}

function commonPeriod(ordered: Arrivals, warnings: Warning[]): Arrivals {
  if (SIDES.some((side) => ordered[side].length === 0)) return ordered;
  const periods = bySide((side) => periodOf(ordered[side]));
  const from = Math.max(periods.baseline.from, periods.candidate.from);
  const to = Math.min(periods.baseline.to, periods.candidate.to);
  const common = bySide((side) => ordered[side].filter(({ at }) => at >= from && at <= to));
  const left = bySide((side) => ordered[side].length - common[side].length);
  if (SIDES.some((side) => common[side].length === 0)) {
    const span = (side: Side): string =>
      [0, -1].map((end) => new Date(ordered[side].at(end)?.at ?? 0).toISOString()).join(" to ");
    const message = `The versions never served at the same time (stable: ${span("baseline")}; canary: ${span("candidate")}). Give both versions' runs for the whole rollout.`;
    warnings.push(obstacle("no-overlap", message));
  } else if (left.baseline + left.candidate > 0) {
    const message = `Left out: ${counted(left.baseline, "stable run")} and ${counted(left.candidate, "canary run")} from when the other version was not serving.`;
    warnings.push({ code: "outside-period", message });
  }
  return common;
}

export const weightOf = (run: Run): number => run.weight ?? 1;

/** Keeps each run with a chance of its weight over the largest. The same runs are kept every time. */
function thinned(arrivals: Arrival[]): Arrival[] {
  const largest = arrivals.reduce((most, { run }) => Math.max(most, weightOf(run)), 0);
  return arrivals.filter(({ run, at }, i) => {
    if (weightOf(run) === largest) return true;
    const identity = run.trace ?? (run.unit === undefined ? `${i}` : `${run.unit} ${run.time ? at : i}`);
    return hashFraction(identity) < weightOf(run) / largest;
  });
}
