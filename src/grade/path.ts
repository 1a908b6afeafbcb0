import { canonicalJson } from "../input/json.js";
import { counted, excerpt } from "../input/plain.js";
import type { ToolCall } from "../trace/trajectory.js";
import { type CheckOf, type Finding, failed, HELD, unknown } from "./check.js";
import { differences, shown } from "./difference.js";

const REPEATS = 3;

export function mustCall({ tool, arguments: wanted, times = 1 }: CheckOf<"must_call">, all: ToolCall[]): Finding {
  const calls = all.filter(({ name }) => name === tool);
  if (calls.length === 0) return failed(`${tool} was never called.`);
  if (calls.length < times) return failed(`${tool} was called ${counted(calls.length, "time")}, not ${times}.`);
  if (!wanted) return HELD;
  const recorded = calls.filter((call) => call.arguments !== undefined);
  const misses = recorded.map((call) => differences(wanted, call.arguments)).filter((found) => found.length > 0);
  if (recorded.length - misses.length >= times) return HELD;
  if (calls.length - misses.length >= times) return unknown(`The arguments of ${tool} were not recorded.`);
  const often = times > 1 ? ` ${times} times` : "";
  return failed(`${tool} was not called${often} with ${shown(wanted)} (${misses[0]?.join("; ")}).`);
}

export function mustNotCall({ tool }: CheckOf<"must_not_call">, calls: ToolCall[]): Finding {
  return calls.some(({ name }) => name === tool) ? failed(`${tool} was called.`) : HELD;
}

export function calledBefore({ tool, next }: CheckOf<"before">, calls: ToolCall[]): Finding {
  const first = calls.find(({ name }) => name === tool || name === next);
  return first?.name === next ? failed(`${next} was called before any call of ${tool}.`) : HELD;
}

/** Calls whose arguments were not recorded cannot be told to be the same. */
export function noRepeats(calls: ToolCall[]): Finding {
  if (calls.length < REPEATS) return HELD;
  const byTool = new Map<string, number>();
  for (const { name } of calls) byTool.set(name, (byTool.get(name) ?? 0) + 1);
  const counts = new Map<string, number>();
  for (const call of calls) {
    if (call.arguments === undefined || (byTool.get(call.name) ?? 0) < REPEATS) continue;
    const key = canonicalJson([call.name, call.arguments]);
    const count = (counts.get(key) ?? 0) + 1;
    if (count === REPEATS)
      return failed(`${call.name} was called ${REPEATS} times or more with ${shown(call.arguments)}.`);
    counts.set(key, count);
  }
  return HELD;
}

export function noToolErrors(calls: ToolCall[]): Finding {
  const call = calls.find(({ error }) => error !== undefined);
  return call ? failed(`${call.name} failed: ${excerpt(call.error || "no message")}`) : HELD;
}
