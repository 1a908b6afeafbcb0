// The cases that both sides run: the candidate's, and this once, whatever it removes from the baseline's.
import { type Check, nameOf } from "../grade/check.js";
import { differences } from "../grade/difference.js";
import { canonicalJson } from "../input/json.js";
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

/** Whether `now` asks for part of what `old` did, and nothing else. */
function isPartOf(now: Check, old: Check): boolean {
  if (now.kind === "state" && old.kind === "state") return differences(now.expected, old.expected).length === 0;
  if (now.kind !== "must_call" || old.kind !== "must_call") return false;
  return (now.times ?? 1) <= (old.times ?? 1) && differences(now.arguments ?? {}, old.arguments ?? {}).length === 0;
}

/**
 * The checks that `before` has and `after` lacks, or has only part of. Where as many of a name came as went, they have
 * other values now, which is a change and no removal.
 */
export function removedChecks(before: Case, after: Case): Check[] {
  const only = (some: Case, other: Case): Check[] => {
    const others = new Set(other.checks.map(canonicalJson));
    return some.checks.filter((check) => isOn(check) && !others.has(canonicalJson(check)));
  };
  const [went, came] = [only(before, after), only(after, before)];
  return went.filter((old) => {
    const named = (check: Check): boolean => nameOf(check) === nameOf(old);
    return (
      came.filter(named).length < went.filter(named).length ||
      came.some((now) => named(now) && isPartOf(now, old) && !isPartOf(old, now))
    );
  });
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
