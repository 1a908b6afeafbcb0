import type { Run } from "../runs/run.js";
import type { CanarySettings } from "./settings.js";
import type { Verdict } from "./verdict.js";

export interface CanaryOptions extends CanarySettings {
  stable: readonly Run[];
  canary: readonly Run[];
}

export function canary(_options: CanaryOptions): Verdict {
  throw new Error("The comparator is not built yet.");
}
