import { type Facts, factsOf, structured } from "./facts.js";
import { outline } from "./outline.js";
import type { Span } from "./span.js";
import type { ModelCall, ToolCall } from "./trajectory.js";

export function toModelCall(facts: Facts): ModelCall {
  const call: ModelCall = { start: facts.start, end: facts.end };
  if (facts.model !== undefined) call.model = facts.model;
  if (facts.provider !== undefined) call.provider = facts.provider;
  if (facts.inputTokens !== undefined) call.inputTokens = facts.inputTokens;
  if (facts.outputTokens !== undefined) call.outputTokens = facts.outputTokens;
  if (facts.cacheReadTokens !== undefined) call.cacheReadTokens = facts.cacheReadTokens;
  if (facts.cacheWriteTokens !== undefined) call.cacheWriteTokens = facts.cacheWriteTokens;
  if (facts.cost !== undefined) call.cost = facts.cost;
  if (facts.finishReason !== undefined) call.finishReason = facts.finishReason;
  if (facts.error !== undefined) call.error = facts.error;
  return call;
}

export function toToolCall(facts: Facts): ToolCall {
  const call: ToolCall = { start: facts.start, end: facts.end, name: facts.name };
  if (facts.arguments !== undefined) call.arguments = structured(facts.arguments);
  if (facts.result !== undefined) call.result = structured(facts.result);
  if (facts.error !== undefined) call.error = facts.error;
  return call;
}

export function toolCall(span: Span): ToolCall {
  return toToolCall(factsOf(span));
}

export function withFacts(span: Span): Facts & { span: Span } {
  return Object.assign(factsOf(span), { span });
}

/** The spans that count as model calls and as tool calls, in start order. */
export function countedSpans(spans: readonly Span[]): { models: Span[]; tools: Span[] } {
  const { models, tools } = outline(spans.map(withFacts));
  return { models: models.map(({ span }) => span), tools: tools.map(({ span }) => span) };
}
