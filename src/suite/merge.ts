// The cases that both sides run: the candidate's, and this once, whatever it removes from the baseline's.
import { type Check, nameOf } from "../grade/check.js";
import type { Case } from "./suite.js";

/** The baseline's name for a tool, to the candidate's. */
export type Renames = ReadonlyMap<string, string>;

export const isOn = (check: Check): boolean => !("when" in check) || check.when !== "never";

export function renameKeys<Value>(byTool: Record<string, Value>, renames: Renames): Record<string, Value> {
  return Object.fromEntries(Object.entries(byTool).map(([tool, value]) => [renames.get(tool) ?? tool, value]));
}

/** A case of the baseline, in the candidate's names for the tools. */
export function renamed(old: Case, renames: Renames): Case {
  const name = (tool: string): string => renames.get(tool) ?? tool;
  const checks = old.checks.map((check): Check => {
    if (check.kind === "before") return { ...check, tool: name(check.tool), next: name(check.next) };
    return "tool" in check ? { ...check, tool: name(check.tool) } : check;
  });
  return { ...old, checks, ...(old.fail && { fail: renameKeys(old.fail, renames) }) };
}

/** The checks that `before` has and `after` lacks. One that is still there with other values is changed, not removed. */
export function removedChecks(before: Case, after: Case): Check[] {
  const kept = new Set(after.checks.filter(isOn).map(nameOf));
  return before.checks.filter((check) => isOn(check) && !kept.has(nameOf(check)));
}

/** A custom function that the candidate no longer names may no longer exist there. */
const fromBaseline = (check: Check): Check => (check.kind === "custom" ? { ...check, from: "baseline" } : check);

export function mergeCases(baseline: readonly Case[], candidate: readonly Case[]): Case[] {
  const left = new Map(baseline.map((old) => [old.id, old]));
  const kept = candidate.map((now) => {
    const old = left.get(now.id);
    left.delete(now.id);
    const removed = old ? removedChecks(old, now) : [];
    return removed.length > 0 ? { ...now, checks: [...now.checks, ...removed.map(fromBaseline)] } : now;
  });
  return [...kept, ...[...left.values()].map((old) => ({ ...old, checks: old.checks.map(fromBaseline) }))];
}
