import type { Run } from "../runs/run.js";
import type { Settings } from "./settings.js";
import type { Verdict } from "./verdict.js";

export interface CompareOptions extends Settings {
  baseline: readonly Run[];
  candidate: readonly Run[];
}

export function compare(_options: CompareOptions): Verdict {
  throw new Error("The comparator is not built yet.");
}
