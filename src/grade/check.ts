import type { Similar } from "./similar.js";

/** A check that is on by default applies only where its evidence was `seen`; one that a suite asks for, `always`. */
type Switch<Kind> = { kind: Kind; when: "seen" | "always" | "never" };

export type Check =
  | { kind: "state"; expected: Record<string, unknown> }
  | { kind: "reply:contains"; text: string }
  | { kind: "reply:equals"; text: string }
  | { kind: "reply:matches"; pattern: string }
  | { kind: "reply:number"; number: number }
  | { kind: "reply:similar"; similar: Similar }
  | { kind: "custom"; entry: string; from?: "baseline" }
  | { kind: "verify"; command: string }
  | { kind: "must_call"; tool: string; arguments?: Record<string, unknown>; times?: number }
  | { kind: "must_not_call"; tool: string }
  | { kind: "before"; tool: string; next: string }
  | { kind: "uses_result"; tool: string }
  | { kind: "max_steps"; limit: number }
  | { kind: "max_cost"; limit: number }
  | Switch<"no_repeats">
  | Switch<"valid_arguments">
  | Switch<"not_truncated">
  | Switch<"no_tool_errors">;

export type CheckOf<Kind extends Check["kind"]> = Extract<Check, { kind: Kind }>;

export interface Finding {
  /** Null when the evidence to decide it is missing. */
  held: boolean | null;
  /** Why it did not hold, or what is missing. May quote the run's contents, so it belongs in traces, not in a `Run`. */
  reason?: string;
}

export interface CheckResult extends Finding {
  name: string;
  /** Shown, but never blocks. */
  advice?: true;
}

export const HELD: Finding = { held: true };
export const failed = (reason: string): Finding => ({ held: false, reason });
export const unknown = (reason: string): Finding => ({ held: null, reason });

export const DEFAULT_CHECKS: readonly Check[] = [
  { kind: "no_repeats", when: "seen" },
  { kind: "valid_arguments", when: "seen" },
  { kind: "not_truncated", when: "seen" },
];

export function toolsNamedBy(check: Check): string[] {
  if (!("tool" in check)) return [];
  return check.kind === "before" ? [check.tool, check.next] : [check.tool];
}

/** Such as `must_call:search_policies`. Checks that share a name are reported as one, which holds if they all do. */
export function nameOf(check: Check): string {
  return "tool" in check ? [check.kind, ...toolsNamedBy(check)].join(":") : check.kind;
}

export function isPartOfOutcome(name: string): boolean {
  return name === "state" || name === "custom" || name === "verify" || name.startsWith("reply:");
}

/** Checks from the general to the particular. They add up, except that a later limit or switch replaces an earlier. */
export function layerChecks(...layers: (readonly Check[] | undefined)[]): Check[] {
  const checks = layers.flatMap((layer) => layer ?? []);
  const replaceable = (check: Check): boolean => "limit" in check || "when" in check;
  return checks.filter(
    (check, index) => !replaceable(check) || checks.findLastIndex(({ kind }) => kind === check.kind) === index,
  );
}
