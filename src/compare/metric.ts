import type { Run } from "../runs/run.js";

/** Something read from each run, on a scale where more is worse: a failure is 1. Undefined is unknown. */
export interface Metric {
  /** Unlike `name`, this keeps a check called "cost" apart from the cost. */
  key: string;
  name: string;
  kind: "rate" | "amount";
  read(run: Run): number | undefined;
}

export function crashed(run: Run): boolean {
  return run.error?.kind === "agent";
}

/** A crash fails. A run that does not say whether it passed is judged by its checks, if they settle it. */
export function hasPassed(run: Run): boolean | undefined {
  if (crashed(run)) return false;
  if (typeof run.passed === "boolean") return run.passed;
  const results = Object.values(run.checks ?? {});
  if (results.includes(false)) return false;
  return results.length > 0 && !results.includes(null) ? true : undefined;
}

const asFailure = (held: unknown): number | undefined => (held === true ? 0 : held === false ? 1 : undefined);

export const PASS: Metric = { key: "pass^1", name: "pass^1", kind: "rate", read: (run) => asFailure(hasPassed(run)) };

export type CheckGroup = "checks" | "advice";

export function checkMetric(name: string, group: CheckGroup = "checks"): Metric {
  return { key: `${group}:${name}`, name, kind: "rate", read: (run) => asFailure(run[group]?.[name]) };
}

/** A crashed run stopped part-way, so its figures would make a broken agent look cheap. */
function amount(name: string, read: (run: Run) => number | undefined): Metric {
  return { key: name, name, kind: "amount", read: (run) => (crashed(run) ? undefined : (read(run) ?? undefined)) };
}

export const COST = amount("cost", (run) => run.cost);
export const STEPS = amount("steps", (run) => run.steps);
export const LATENCY = amount("latency", (run) => run.latency);
export const TOKENS = amount("tokens", ({ inputTokens, outputTokens }) =>
  (inputTokens ?? outputTokens ?? null) === null ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0),
);

/** Cost, unless a model has no price: over a tenth of one side's runs have tokens without it, and both have tokens. */
export function spendMetric(baseline: readonly Run[], candidate: readonly Run[]): Metric {
  const sides = [baseline, candidate].map((runs) => runs.filter((run) => TOKENS.read(run) !== undefined));
  const unpriced = (runs: Run[]): boolean =>
    runs.filter((run) => COST.read(run) === undefined).length > runs.length / 10;
  return sides.every((runs) => runs.length > 0) && sides.some(unpriced) ? TOKENS : COST;
}

export function checkNames(runs: Iterable<Run>, group: CheckGroup = "checks"): string[] {
  const names = new Set<string>();
  for (const run of runs) for (const name in run[group]) names.add(name);
  return [...names].sort();
}

export function isOutcome(check: string): boolean {
  return check === "outcome" || check.startsWith("outcome:");
}
