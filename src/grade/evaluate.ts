import type { ToolCall, Trajectory } from "../trace/trajectory.js";
import { type Check, type CheckResult, type Finding, failed, HELD, nameOf, unknown } from "./check.js";
import { replyContains, replyEquals, replyMatches, replyNumberIs, stateIs } from "./outcome.js";
import { calledBefore, mustCall, mustNotCall, noRepeats, noToolErrors } from "./path.js";
import { usesResult } from "./uses-result.js";

/** What a trial knows beyond its trajectory. */
export interface Evidence {
  startState?: unknown;
  /** Why a call does not fit the simulated tools, if it does not. */
  invalid?: ((call: ToolCall) => string | undefined) | undefined;
  /** The findings of checks that had to be waited for, such as a custom function. */
  awaited?: Map<Check, Finding> | undefined;
}

const NO_PATH = unknown("No tool or model calls were seen. `passgate try` says how to show them.");
const NO_REPLY = unknown("The reply was not recorded.");
const NO_STATE = unknown("No final state was seen. Give the suite a world, or return `state` in the reply.");

/** Undefined where the check does not apply. */
function evaluate(check: Check, run: Trajectory, evidence: Evidence, checks: readonly Check[]): Finding | undefined {
  const { toolCalls: calls, reply } = run;
  switch (check.kind) {
    case "state":
      return run.state === undefined ? NO_STATE : stateIs(check, run.state, evidence.startState);
    case "reply:contains":
      return reply === undefined ? NO_REPLY : replyContains(check, reply);
    case "reply:equals":
      return reply === undefined ? NO_REPLY : replyEquals(check, reply);
    case "reply:matches":
      return reply === undefined ? NO_REPLY : replyMatches(check, reply);
    case "reply:number":
      return reply === undefined ? NO_REPLY : replyNumberIs(check, reply);
    case "must_call":
      return calls ? mustCall(check, calls) : NO_PATH;
    case "must_not_call":
      return calls ? mustNotCall(check, calls) : NO_PATH;
    case "before":
      return calls ? calledBefore(check, calls) : NO_PATH;
    case "uses_result":
      return calls ? usesResult(check.tool, calls, run, checks) : NO_PATH;
    case "no_repeats":
      return calls ? noRepeats(calls) : NO_PATH;
    case "no_tool_errors":
      return calls ? noToolErrors(calls) : NO_PATH;
    case "valid_arguments": {
      if (!evidence.invalid) return undefined;
      const reason = calls?.map(evidence.invalid).find(Boolean);
      return reason ? failed(reason) : HELD;
    }
    case "not_truncated":
      if (run.truncated === undefined) return unknown("No finish reason was recorded.");
      return run.truncated ? failed("A reply was cut off by the token limit.") : HELD;
    case "max_steps":
      if (run.steps === undefined) return unknown("No model calls were seen, and the reply gave no `steps`.");
      return run.steps > check.limit ? failed(`${run.steps} steps, over the limit of ${check.limit}.`) : HELD;
    case "max_cost":
      if (run.cost === undefined) return unknown("The cost is not known. Add the model to `prices`, or return `cost`.");
      return run.cost > check.limit + 1e-12
        ? failed(`$${+run.cost.toPrecision(4)}, over the limit of $${check.limit}.`)
        : HELD;
    case "custom":
    case "verify":
    case "reply:similar":
      return evidence.awaited?.get(check);
  }
}

/** Whether all hold: false if any is false, else unknown if any is unknown. */
export function allHold(findings: readonly Finding[]): boolean | null {
  if (findings.some(({ held }) => held === false)) return false;
  return findings.some(({ held }) => held === null) ? null : true;
}

/** Evaluates every check, not only up to the first that fails. */
export function evaluateChecks(checks: readonly Check[], run: Trajectory, evidence: Evidence = {}): CheckResult[] {
  const results = new Map<string, CheckResult>();
  for (const check of checks) {
    const when = "when" in check ? check.when : "always";
    const finding = when === "never" ? undefined : evaluate(check, run, evidence, checks);
    if (!finding || (when === "seen" && finding.held === null)) continue;
    const name = nameOf(check);
    const earlier = results.get(name);
    const reason = earlier && [...new Set([earlier.reason, finding.reason])].filter(Boolean).join(" ");
    results.set(
      name,
      earlier ? { name, held: allHold([earlier, finding]), ...(reason && { reason }) } : { name, ...finding },
    );
  }
  return [...results.values()];
}
