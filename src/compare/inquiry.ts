import type { Run } from "../runs/run.js";
import { type Block, runsOf } from "./block.js";
import type { Finding } from "./conclude.js";
import { breaches } from "./critical.js";
import { hopeless } from "./evidence.js";
import type { Ledger } from "./ledger.js";
import type { Case } from "./scope.js";
import type { Rules } from "./settings-schema.js";
import type { Store } from "./staleness.js";
import type { Context } from "./tests.js";
import type { Warning } from "./verdict.js";

/** The question of whether a candidate is worse on some cases, and the trials run so far to answer it. */
export interface Inquiry {
  cases: readonly Case[];
  rules: Rules;
  ledger: Ledger;
  stored?: readonly Run[] | undefined;
}

export interface Outcome {
  /** Every scope, the overall one first. */
  findings: Finding[];
  context: Context;
  looks: number;
  /** The stored runs that stood in for the baseline. */
  store?: Store;
  warnings: Warning[];
}

/** Whether a critical check has blocked, or no number of further trials would allow a pass. */
export function isSettled(blocks: readonly Block[], rules: Rules): boolean {
  return breaches(blocks, rules).length > 0 || hopeless(runsOf(blocks)).length > 0;
}
