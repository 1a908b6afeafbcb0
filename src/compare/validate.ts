import { InputError } from "../input/error.js";
import { isRecord } from "../input/json.js";
import { excerpt } from "../input/plain.js";
import type { Run } from "../runs/run.js";
import type { Case } from "./scope.js";

const isAmount = (value: unknown): boolean =>
  value == null || (typeof value === "number" && value >= 0 && value < 1e100);
const isFlag = (value: unknown): boolean => value == null || typeof value === "boolean";
const isText = (value: unknown): boolean => value == null || typeof value === "string";
const ERROR_KINDS: unknown[] = ["agent", "provider", "harness"];

function areFlags(value: unknown): boolean {
  if (!isRecord(value)) return value == null;
  for (const name in value) if (!isFlag(value[name])) return false;
  return true;
}

/** What is wrong with a run from a caller of the library. Written out by hand, since it reads every run of a rollout. */
export function problemWith(run: unknown): string | undefined {
  if (!isRecord(run)) return "it must be an object, such as { passed: true }";
  const { format, error, weight } = run;
  if (format != null && format !== 1)
    return `it has format ${format}, and this passgate reads format 1. Upgrade passgate`;
  if (!isFlag(run.passed)) return "passed must be true or false";
  if (!areFlags(run.checks) || !areFlags(run.advice)) return "each check must be true, false or null";
  if (![run.cost, run.steps, run.inputTokens, run.outputTokens, run.latency].every(isAmount)) {
    return "cost, steps, tokens and latency must be numbers of 0 or more. Leave out one that is unknown";
  }
  if (![run.case, run.category, run.time, run.unit].every(isText))
    return "case, category, time and unit must be strings";
  if (!isAmount(weight) || weight === 0) return "weight must be a number above 0";
  if (error !== undefined && !(isRecord(error) && ERROR_KINDS.includes(error.kind))) {
    return 'error must be left out, or be { kind: "agent", "provider" or "harness", message }';
  }
  return undefined;
}

export function checkRuns(name: string, runs: readonly Run[]): void {
  if (!Array.isArray(runs)) throw new InputError(`${name} must be an array of runs.`);
  for (let i = 0; i < runs.length; i++) {
    const problem = problemWith(runs[i]);
    if (problem) throw new InputError(`${name}[${i}] is not a valid run: ${problem}.`);
  }
}

export function checkCases(cases: readonly Case[]): void {
  if (!Array.isArray(cases) || cases.length === 0)
    throw new InputError("There are no cases to run. Give at least one.");
  const seen = new Set<string>();
  for (const [i, one] of cases.entries()) {
    if (typeof one?.id !== "string" || !isText(one.category)) {
      throw new InputError(`cases[${i}] must be like { id: "damaged-1", category: "damaged" }.`);
    }
    if (seen.has(one.id)) throw new InputError(`Two cases have the id "${excerpt(one.id)}". Give each its own.`);
    seen.add(one.id);
  }
}
