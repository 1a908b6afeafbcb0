import type { Run, Side } from "../runs/run.js";
import type { Case } from "./scope.js";
import type { Settings } from "./settings.js";
import type { Verdict } from "./verdict.js";
export interface GateOptions extends Settings {
    cases: readonly Case[];
    /** Runs one trial. A rejection is a fault of the harness: it counts against neither side, and is tried again. */
    trial: (side: Side, caseId: string, index: number) => Promise<Run>;
    /** How many trials may run at once. Default 4. */
    concurrency?: number;
}
/** Runs as few trials of each side as it needs to say whether the candidate is worse. */
export declare function gate({ cases, trial, concurrency, ...settings }: GateOptions): Promise<Verdict>;
