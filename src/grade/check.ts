export interface CheckResult {
  name: string;
  /** Null when the evidence to decide it is missing. */
  held: boolean | null;
  /** Why it did not hold, or what is missing. May quote the run's contents, so it belongs in traces, not in a `Run`. */
  reason?: string;
  /** Shown, but never blocks. */
  advice?: true;
}
