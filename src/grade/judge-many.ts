import pLimit from "p-limit";
import { Fault } from "../runs/fault.js";
import type { Trajectory } from "../trace/trajectory.js";
import type { CheckResult } from "./check.js";
import type { Judge } from "./judge.js";

const AT_ONCE = 4;
/** After this many faults in a row, the judge is taken to be down. */
const MOST_FAULTS = 8;

export interface Judged {
  /** By trace id. A run that the judge failed on is absent. */
  answers: Map<string, CheckResult[]>;
  firstFault?: string;
}

/** Judges recorded runs. One fault does not lose the answers that have been paid for. */
export async function judgeMany(judge: Judge, trajectories: readonly Trajectory[]): Promise<Judged> {
  const judged: Judged = { answers: new Map() };
  let faultsInARow = 0;
  await pLimit(AT_ONCE).map(trajectories, async (trajectory) => {
    if (faultsInARow >= MOST_FAULTS) return;
    try {
      judged.answers.set(trajectory.traceId, await judge(trajectory));
      faultsInARow = 0;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      judged.firstFault ??= error.message;
      faultsInARow++;
    }
  });
  return judged;
}
