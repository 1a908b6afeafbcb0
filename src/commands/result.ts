import type { Verdict } from "../compare/verdict.js";

/** What `run`, `compare` and `canary` give the command line and the action. */
export interface GateResult {
  verdict: Verdict;
  /** The folder that holds `verdict.json`, the runs and the reports. */
  out: string;
}
