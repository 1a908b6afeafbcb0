// Simulated production traffic, as spans with OpenTelemetry GenAI names. Tests and benchmarks share it.

export const START = Date.parse("2026-03-01T09:00:00Z");
const CATEGORIES = ["damaged", "late", "not-delivered", "other"];

/** A repeatable stream of numbers in [0, 1): mulberry32. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let z = Math.imul(state ^ (state >>> 15), 1 | state);
    z = (z + Math.imul(z ^ (z >>> 7), 61 | z)) ^ z;
    return ((z ^ (z >>> 14)) >>> 0) / 2 ** 32;
  };
}

export const traceIdOf = (number) =>
  `${(Math.imul(number + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, "0")}${number.toString(16).padStart(24, "a")}`;

/**
 * The spans of one run, in the order that they end: a model call before each tool and one for the reply, then the
 * run's own span. A tool is a name, or { name, arguments, result, error }.
 */
export function runSpans(number, options = {}) {
  const { version = "v1", tools = ["get_order", "search_policies"], tokens = 1000, model = "gpt-4o-mini" } = options;
  const { start = START + 1000 * number, finish = "stop", modelMs = 100, attributes, ...root } = options;
  const traceId = traceIdOf(number);
  const idOf = (index) => `${traceId.slice(0, 8)}${(index + 1).toString(16).padStart(8, "0")}`;
  const resource = { "service.name": "refunds", "service.version": version };
  const spans = [];
  let clock = start;
  const add = (name, millis, own, error) => {
    const span = { traceId, spanId: idOf(spans.length + 1), parentId: idOf(0), name, resource, error };
    spans.push({ ...span, start: clock, end: clock + millis, attributes: own });
    clock += millis;
  };
  const chat = (reason) =>
    add(`chat ${model}`, modelMs, {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai",
      "gen_ai.request.model": model,
      "gen_ai.response.finish_reasons": [reason],
      "gen_ai.usage.input_tokens": tokens,
      "gen_ai.usage.output_tokens": 50,
    });
  for (const tool of tools.map((one) => (typeof one === "string" ? { name: one } : one))) {
    chat("tool_calls");
    const call = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": tool.name,
      "gen_ai.tool.call.arguments": tool.arguments ?? `{"order":"${number}"}`,
      "gen_ai.tool.call.result": tool.result ?? '{"found":true}',
    };
    add(`execute_tool ${tool.name}`, 20, call, tool.error);
  }
  chat(finish);
  const own = { "gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": `chat-${number}`, ...attributes };
  const { error, events, traceState } = root;
  const name = "invoke_agent refunds";
  return [
    ...spans,
    { traceId, spanId: idOf(0), name, start, end: clock, attributes: own, resource, error, events, traceState },
  ];
}

/**
 * One list of spans for each run of a rollout, with v2 serving `share` of them. `behave({ canary, random, number,
 * category })` returns the run's options, or null if sampling drops it.
 */
export function* rollout(count, behave = () => ({}), { share = 0.3, seed = 1 } = {}) {
  const random = seeded(seed);
  for (let number = 0; number < count; number++) {
    const canary = random() < share;
    const category = CATEGORIES[Math.floor(4 * random())];
    const tokens = Math.round(800 + 400 * random());
    const own = behave({ canary, random, number, category });
    if (own === null) continue;
    const attributes = { "app.intent": category, ...own.attributes };
    yield runSpans(number, { version: canary ? "v2" : "v1", tokens, ...own, attributes });
  }
}

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "number") return Number.isInteger(value) ? { intValue: `${value}` } : { doubleValue: value };
  return typeof value === "boolean" ? { boolValue: value } : { stringValue: value };
}

const keyValues = (attributes) =>
  Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: anyValue(value) }));

/** One OTLP request, as the Collector's file exporter writes it. */
export function otlp(spans) {
  const byResource = new Map();
  for (const span of spans) {
    const key = Object.values(span.resource).join();
    if (!byResource.get(key)?.push(span)) byResource.set(key, [span]);
  }
  const toSpan = (span) => ({
    traceId: span.traceId,
    spanId: span.spanId,
    traceState: span.traceState,
    parentSpanId: span.parentId ?? "",
    name: span.name,
    kind: 1,
    startTimeUnixNano: `${span.start}000000`,
    endTimeUnixNano: `${span.end}000000`,
    attributes: keyValues(span.attributes),
    events: span.events?.map(({ name, attributes }) => ({ name, attributes: keyValues(attributes) })),
    status: span.error === undefined ? {} : { code: 2, message: span.error },
  });
  return {
    resourceSpans: [...byResource.values()].map((own) => ({
      resource: { attributes: keyValues(own[0].resource) },
      scopeSpans: [{ scope: { name: "refunds" }, spans: own.map(toSpan) }],
    })),
  };
}

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** OTLP JSON Lines, with a run on each line. */
export const otlpLines = (runs) => jsonLines([...runs].map(otlp));
