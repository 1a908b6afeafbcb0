import type { Run } from "../runs/run.js";
import type { Trajectory } from "../trace/trajectory.js";
import { type CheckResult, isPartOfOutcome } from "./check.js";
import { allHold } from "./evaluate.js";

/** A trajectory's grade and figures. `passed` is left out where there is no check, or where one is unknown. */
export function toRun(trajectory: Trajectory, results: readonly CheckResult[]): Run {
  const run: Run = { format: 1 };
  const binding = results.filter(({ advice }) => !advice);
  const outcomes = binding.filter(({ name }) => isPartOfOutcome(name));
  const passed = binding.length > 0 ? allHold(binding) : null;
  if (passed !== null) run.passed = passed;
  run.checks = outcomes.length > 0 ? { outcome: allHold(outcomes) } : {};
  for (const { name, held, advice } of results) {
    if (advice) run.advice = { ...run.advice, [name]: held };
    else run.checks[name] = held;
  }
  const { cost, steps, toolCalls, inputTokens, outputTokens, start, end } = trajectory;
  if (cost !== undefined) run.cost = cost;
  if (steps !== undefined) run.steps = steps;
  if (toolCalls) run.tools = toolCalls.map(({ name }) => name);
  if (inputTokens !== undefined) run.inputTokens = inputTokens;
  if (outputTokens !== undefined) run.outputTokens = outputTokens;
  run.latency = Math.round(1000 * (end - start)) / 1e6;
  run.time = new Date(start).toISOString();
  run.trace = trajectory.traceId;
  return run;
}
