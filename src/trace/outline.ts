import type { Facts } from "./facts.js";

/** The spans of one trace that count, each list in start order. */
export interface Outline<F extends Facts> {
  /** Every span once. */
  spans: F[];
  /** The run spans that no other agent span encloses. */
  runs: F[];
  models: F[];
  tools: F[];
  /** The outermost spans of any agent kind that carry tokens or a cost. */
  totals: F[];
}

export function isAgentSpan({ kind }: Facts): boolean {
  return kind !== undefined && kind !== "other";
}

export function hasUsage(span: Pick<Facts, "inputTokens" | "outputTokens">): boolean {
  return span.inputTokens !== undefined || span.outputTokens !== undefined;
}

const INHERITED = ["model", "provider", "finishReason", "cost"] as const;
const USAGE = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const;

/** Two libraries that record one call each know part of it. */
function inherit(inner: Facts, outer: Facts): void {
  for (const key of hasUsage(inner) ? INHERITED : [...INHERITED, ...USAGE]) {
    if (inner[key] === undefined) Object.assign(inner, { [key]: outer[key] });
  }
}

/** Each agent span's nearest enclosing agent span. */
function enclosing<F extends Facts>(spans: F[], byId: Map<Facts["id"], F>): Map<F, F> {
  const above = new Map<F, F>();
  const nearest = new Map<F, F | undefined>();
  const parentOf = (span: F) => (span.parent === undefined ? undefined : byId.get(span.parent));
  for (const span of spans) {
    if (!isAgentSpan(span)) continue;
    let parent = parentOf(span);
    const passed: F[] = [];
    // Marking each span on the way ends a cycle of parents, and keeps a deep trace linear.
    while (parent && !isAgentSpan(parent) && !nearest.has(parent)) {
      nearest.set(parent, undefined);
      passed.push(parent);
      parent = parentOf(parent);
    }
    if (parent && !isAgentSpan(parent)) parent = nearest.get(parent);
    for (const between of passed) nearest.set(between, parent);
    if (parent && parent !== span) above.set(span, parent);
  }
  return above;
}

/**
 * Decides which spans are calls. Repeats of an id are dropped. Where model spans nest with no tool or run span between
 * them they are one call, and the innermost counts; a tool span inside one of the same name is that same call.
 * Fills gaps in the counted spans from those that wrap them.
 */
export function outline<F extends Facts>(all: readonly F[]): Outline<F> {
  const byId = new Map<Facts["id"], F>();
  for (const span of all) if (!byId.has(span.id)) byId.set(span.id, span);
  const spans = [...byId.values()].sort((a, b) => a.start - b.start);
  const above = enclosing(spans, byId);

  const wrapped = new Map<F, F[]>();
  for (const [span, parent] of above) {
    // A "model call" with no model and no tokens around other agent spans is a store's wrong guess at a run.
    if (parent.kind === "model" && parent.model === undefined && !hasUsage(parent) && span.kind === "run") {
      parent.kind = "run";
    }
    if (span.kind !== "model" || parent.kind !== "model") continue;
    const inner = wrapped.get(parent);
    if (inner) inner.push(span);
    else wrapped.set(parent, [span]);
  }

  const result: Outline<F> = { spans, runs: [], models: [], tools: [], totals: [] };
  const underTotal = new Set<F>();
  for (const span of spans) {
    if (!isAgentSpan(span)) continue;
    const parent = above.get(span);
    const inner = wrapped.get(span);
    if (parent && underTotal.has(parent)) underTotal.add(span);
    else if (hasUsage(span) || span.cost !== undefined) {
      underTotal.add(span);
      result.totals.push(span);
    }
    if (inner?.length === 1) inherit(inner[0] as F, span);
    if (span.kind === "run" && !parent) result.runs.push(span);
    else if (span.kind === "model" && !inner) result.models.push(span);
    else if (span.kind === "tool") {
      if (parent?.kind !== "tool" || parent.name !== span.name) result.tools.push(span);
      else {
        parent.error ??= span.error;
        parent.arguments ??= span.arguments;
        parent.result ??= span.result;
      }
    }
  }
  return result;
}
