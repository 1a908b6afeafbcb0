// One pass over the sources, which keeps of each span only what grading needs.
import type { Run } from "../runs/run.js";
import { fieldOf, toRun } from "../runs/run-schema.js";
import { textOf } from "../trace/encodings.js";
import { type Facts, factsOf } from "../trace/facts.js";
import { inputOf, outputOf } from "../trace/messages.js";
import { hasUsage, isAgentSpan } from "../trace/outline.js";
import { readSpans, type Tally } from "../trace/read.js";
import type { Span } from "../trace/span.js";
import { triggersIn } from "./guardrails.js";
import { isGood, valueIn } from "./outcomes.js";
import type { Reading } from "./reading.js";
import { weightInTraceState } from "./sampling.js";
import { type Contents, NO_ROW, SpanTable } from "./span-table.js";

/** What the spans of one trace say about it as a whole. */
export interface Trace {
  id: string;
  lastRow: number;
  /** Null where the trace has spans of both versions under comparison. */
  version: string | null | undefined;
  /** How far the span that gave the version is trusted; see `versionRank`. */
  rank: number;
  category: string | undefined;
  unit: string | undefined;
  conversation: string | undefined;
  weight: number | undefined;
  /** Two bits for each outcome in the suite's order: a good value was seen, and a bad one. */
  outcomes: number;
  triggers: string[] | undefined;
}

/** A sample of what the input holds, for messages about what it lacks. */
export interface Found {
  spanNames: Set<string>;
  attributes: Map<string, string>;
  /** By outcome, a value that was not of the declared kind. */
  strangeOutcomes: Map<string, string>;
}

export interface Collected {
  traces: Map<string, Trace>;
  table: SpanTable;
  /** From files of runs, which were graded before. */
  recorded: Run[];
  /** Those whose calls state no cost. */
  models: Set<string>;
  found: Found;
  tally: Tally;
}

const SURVEYED_SPANS = 2000;
const RUN_EVIDENCE = new Set(["passed", "checks", "cost", "steps", "tools", "inputTokens", "latency"]);

function label(span: Span, attribute: string | undefined): string | undefined {
  if (attribute === undefined) return undefined;
  const value = span.attributes[attribute] ?? span.resource[attribute];
  return typeof value === "boolean" ? String(value) : textOf(value) || undefined;
}

/** A gateway or a tool's server has a version of its own, so the agent's spans are believed before theirs. */
function versionRank(facts: Facts, compared: boolean): number {
  const ofAgent = facts.kind === "run" ? 8 : facts.kind === "model" ? 6 : facts.kind === "tool" ? 2 : 0;
  return 1 + ofAgent + (compared ? (ofAgent >= 6 ? 4 : 1) : 0);
}

function contentsOf(span: Span, facts: Facts, { contents }: Reading): Contents | undefined {
  if (facts.kind === "tool") {
    return contents.tools(span.traceId) ? { arguments: facts.arguments, result: facts.result } : undefined;
  }
  if (!isAgentSpan(facts) || !contents.messages(span.traceId)) return undefined;
  return { input: inputOf(span), reply: outputOf(span) };
}

function survey(found: Found, span: Span): void {
  found.spanNames.add(span.name);
  for (const [key, value] of [...Object.entries(span.resource), ...Object.entries(span.attributes)]) {
    if (value !== undefined && value !== null) found.attributes.set(key, textOf(value)?.slice(0, 200) ?? "");
  }
}

export async function collect(
  sources: readonly string[],
  reading: Reading,
  watch?: (span: Span) => void,
): Promise<Collected> {
  const { by, versions, block } = reading;
  const outcomes = Object.entries(block.outcomes ?? {});
  const traces = new Map<string, Trace>();
  const table = new SpanTable();
  const recorded: Run[] = [];
  const models = new Set<string>();
  const found: Found = { spanNames: new Set(), attributes: new Map(), strangeOutcomes: new Map() };
  let latest: Trace | undefined;
  let seen = 0;

  function traceOf(id: string): Trace {
    if (latest?.id === id) return latest;
    latest = traces.get(id);
    if (latest) return latest;
    latest = {
      id,
      lastRow: NO_ROW,
      version: undefined,
      rank: 0,
      category: undefined,
      unit: undefined,
      conversation: undefined,
      weight: undefined,
      outcomes: 0,
      triggers: undefined,
    };
    traces.set(id, latest);
    return latest;
  }

  function describe(trace: Trace, span: Span, facts: Facts): void {
    if (seen++ < SURVEYED_SPANS) survey(found, span);
    const version = label(span, by);
    if (version !== undefined) {
      const compared = versions.indexOf(version);
      const rank = versionRank(facts, compared >= 0);
      if (rank > trace.rank) trace.version = versions[compared] ?? version;
      else if (rank === trace.rank && compared >= 0 && trace.version !== version) trace.version = null;
      trace.rank = Math.max(rank, trace.rank);
    }
    // Spans are written as they end, so the last run span is the outermost, and knows best.
    const outranks = facts.kind === "run";
    if (outranks || !trace.category) trace.category = label(span, reading.category) ?? trace.category;
    if (outranks || !trace.conversation) trace.conversation = facts.conversation ?? trace.conversation;
    if (outranks || !trace.unit) trace.unit = (block.unit ? label(span, block.unit) : facts.user) ?? trace.unit;
    if (span.traceState && (outranks || !trace.weight))
      trace.weight = weightInTraceState(span.traceState) ?? trace.weight;
    for (let index = 0; index < outcomes.length; index++) {
      const [name, outcome] = outcomes[index] as (typeof outcomes)[number];
      const value = outcome.file === undefined ? valueIn(span, outcome) : undefined;
      const good = value === undefined ? undefined : isGood(outcome, value);
      if (good === null) found.strangeOutcomes.set(name, String(value));
      else if (good !== undefined) trace.outcomes |= (good ? 1 : 2) << (2 * index);
    }
    const triggers = block.guardrails && triggersIn(span, block.guardrails);
    if (triggers?.length) trace.triggers = [...new Set(triggers.concat(trace.triggers ?? []))];
  }

  const tally = await readSpans(sources, {
    span(span) {
      const trace = traceOf(span.traceId);
      const facts = factsOf(span);
      describe(trace, span, facts);
      trace.lastRow = table.add(facts, trace.lastRow, contentsOf(span, facts, reading));
      if (facts.model !== undefined && facts.cost === undefined && hasUsage(facts)) models.add(facts.model);
      watch?.(span);
    },
    about: (span) => describe(traceOf(span.traceId), span, factsOf(span)),
    other(record, place) {
      const isRun =
        record.format !== undefined || Object.keys(record).some((key) => RUN_EVIDENCE.has(fieldOf(key) ?? ""));
      if (!isRun || "spans" in record || "rows" in record) return false;
      recorded.push(toRun({ ...record, version: record[by] ?? record.version }, place));
      return true;
    },
  });
  return { traces, table, recorded, models, found, tally };
}
