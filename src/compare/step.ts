import type { Run, Side } from "../runs/run.js";
import type { Settings } from "./settings.js";
import type { Verdict, Warning } from "./verdict.js";

export interface Case {
  id: string;
  category?: string | undefined;
}

export interface TrialRequest {
  side: Side;
  case: string;
  index: number;
}

export interface Progress {
  cases: readonly Case[];
  settings: Settings;
  /** Every attempt so far, faults too, each with its `case` and `trial`. Their order does not matter. */
  runs: Record<Side, readonly Run[]>;
  /** Earlier runs of the baseline, for any of the cases. They must stay the same from call to call. */
  stored?: readonly Run[] | undefined;
  /** Why no more trials can be run. It forces a verdict. */
  stopped?: Warning | undefined;
}

export type Step = { trials: TrialRequest[] } | { verdict: Verdict };

export function nextStep(_progress: Progress): Step {
  throw new Error("The comparator is not built yet.");
}
