// Keeps of each span only what grading needs.
import { deserialize, serialize } from "node:v8";
import type { Run } from "../../runs/run.js";
import { fieldOf, parseRun } from "../../runs/validate.js";
import { type Json, textOf } from "../../trace/encodings.js";
import { type Facts, factsOf } from "../../trace/interpret/facts.js";
import { inputOf, outputOf } from "../../trace/interpret/messages.js";
import { hasUsage, isAgentSpan } from "../../trace/interpret/outline.js";
import type { SourceRange } from "../../trace/read/ranges.js";
import { type Receiver, SpanReader } from "../../trace/read/reader.js";
import { addTally, emptyTally, type Tally } from "../../trace/read/tally.js";
import type { Span } from "../../trace/span.js";
import type { Selection } from "../../trace/stores/store.js";
import { zoneNamed } from "../../trace/zone.js";
import type { WantedContents } from "../settings.js";
import { capYoungGeneration } from "./heap.js";
import {
  addLabels,
  LABEL_COUNT,
  type LabelSettings,
  type Labels,
  labelReader,
  labelsAt,
  pushLabels,
} from "./labels.js";
import { type Contents, NO_ROW, SpanTable } from "./span-table.js";

export interface Trace extends Labels {
  id: string;
  lastRow: number;
}

/** A sample of what the input holds, for messages about what it lacks. */
export interface Survey {
  spanNames: Set<string>;
  attributes: Map<string, string>;
  /** By outcome, a value that was not of the declared kind. */
  invalidOutcomes: Map<string, string>;
}

/** What is wanted beyond the figures: whole spans, and the contents of some traces. */
export interface Wanted extends WantedContents {
  span?: ((span: Span) => void) | undefined;
}

export interface Reading {
  range: SourceRange;
  tally: Tally;
  /** When its first and its last span began. */
  oldest: number;
  newest: number;
}

export const SURVEYED_SPANS = 2000;
const LIST_LENGTH = 10_000;
const RUN_EVIDENCE = new Set([
  "passed",
  "checks",
  "scores",
  "error",
  "cost",
  "steps",
  "tools",
  "inputTokens",
  "latency",
]);

/** A log line may have an error or a latency too, but has other keys besides. */
function isRun(record: Json): boolean {
  const fields = Object.keys(record).map(fieldOf);
  const known = fields.filter((field) => field !== undefined);
  if (typeof record.format === "number" || known.includes("passed")) return true;
  return known.length >= Math.max(2, fields.length - 1) && known.some((field) => RUN_EVIDENCE.has(field));
}

const noPeriod = () => ({ oldest: Number.POSITIVE_INFINITY, newest: Number.NEGATIVE_INFINITY });

export class Collector implements Receiver {
  readonly traces = new Map<string, Trace>();
  /** From files of runs, which were graded before. */
  readonly recorded: Run[] = [];
  /** Those whose calls state no cost. */
  readonly models = new Set<string>();
  readonly found: Survey = { spanNames: new Set(), attributes: new Map(), invalidOutcomes: new Map() };
  /** What each range held, in the order read. A range that two threads shared has two. */
  readonly readings: Reading[] = [];
  readonly reader: SpanReader;
  private readonly labelsOf: ReturnType<typeof labelReader>;
  /** A trace's spans mostly come together, which saves a look-up. */
  private latest: Trace | undefined;
  private latestModel: string | undefined;
  private period = noPeriod();
  /** How many spans were described. Only the first are surveyed. */
  surveyed = 0;

  constructor(
    private readonly settings: LabelSettings,
    private readonly wanted: Wanted = {},
    readonly table = new SpanTable(),
  ) {
    const { time_zone } = settings.block;
    this.reader = new SpanReader(this, time_zone === undefined ? undefined : zoneNamed(time_zone));
    this.labelsOf = labelReader(settings, this.found.invalidOutcomes);
  }

  private describe(span: Span, facts: Facts): Trace {
    if (this.surveyed++ < SURVEYED_SPANS) this.survey(span);
    if (this.surveyed % SURVEYED_SPANS === 0) capYoungGeneration();
    return this.label(span.traceId, this.labelsOf(span, facts));
  }

  /** Adds labels to the trace with this id, which may be new. */
  label(id: string, labels: Labels): Trace {
    let trace = this.latest?.id === id ? this.latest : this.traces.get(id);
    if (trace) addLabels(trace, labels);
    else {
      const { version, rank, otherVersions, category, unit, conversation, weight, outcomes, triggers, scores } = labels;
      const { categoryRank, unitRank, conversationRank, weightRank } = labels;
      trace = {
        id,
        lastRow: NO_ROW,
        version,
        rank,
        otherVersions,
        category,
        unit,
        conversation,
        weight,
        categoryRank,
        unitRank,
        conversationRank,
        weightRank,
        outcomes,
        triggers,
        scores,
      };
      this.traces.set(id, trace);
    }
    this.latest = trace;
    return trace;
  }

  private survey({ name, resource, attributes }: Span): void {
    this.found.spanNames.add(name);
    for (const [key, value] of [...Object.entries(resource), ...Object.entries(attributes)]) {
      if (value !== undefined && value !== null) this.found.attributes.set(key, textOf(value)?.slice(0, 200) ?? "");
    }
  }

  private contentsOf(span: Span, facts: Facts): Contents | undefined {
    const { tools, messages } = this.wanted;
    if (facts.kind === "tool") {
      return tools?.(span.traceId) ? { arguments: facts.arguments, result: facts.result } : undefined;
    }
    return isAgentSpan(facts) && messages?.(span.traceId) ? { input: inputOf(span), reply: outputOf(span) } : undefined;
  }

  span(span: Span): void {
    const facts = factsOf(span);
    const trace = this.describe(span, facts);
    if (span.start < this.period.oldest) this.period.oldest = span.start;
    if (span.start > this.period.newest) this.period.newest = span.start;
    trace.lastRow = this.table.add(facts, trace.lastRow, this.contentsOf(span, facts));
    const { model } = facts;
    if (model !== undefined && model !== this.latestModel && facts.cost === undefined && hasUsage(facts)) {
      this.models.add(model);
      this.latestModel = model;
    }
    this.wanted.span?.(span);
  }

  about(span: Span): void {
    this.describe(span, factsOf(span));
  }

  other(record: Json, place: string): boolean {
    if (!isRun(record)) return false;
    this.recorded.push(parseRun({ ...record, version: record[this.settings.by] ?? record.version }, place));
    return true;
  }

  async read(ranges: readonly SourceRange[], selection?: Selection): Promise<void> {
    const total = { ...this.reader.tally };
    for (const range of ranges) {
      Object.assign(this.reader.tally, emptyTally());
      this.period = noPeriod();
      await this.reader.read([range], selection);
      this.readings.push({ range, tally: { ...this.reader.tally }, ...this.period });
      addTally(total, this.reader.tally);
    }
    Object.assign(this.reader.tally, structuredClone(total));
  }

  /** Everything collected, as data that can be sent to another thread. */
  export() {
    const { recorded, models, found, reader, readings } = this;
    const pending = [...reader.pending.values()];
    // Flat lists are copied in half the time that the objects are. They go as bytes, a few traces to each, so that no
    // whole copy is made while both threads' heaps are full.
    const traces: Uint8Array[] = [];
    let list: unknown[] = [];
    for (const trace of this.traces.values()) {
      list.push(trace.id, trace.lastRow);
      pushLabels(list, trace);
      if (list.length < LIST_LENGTH) continue;
      traces.push(serialize(list));
      list = [];
    }
    traces.push(serialize(list));
    return { traces, pages: this.table.pages, recorded, models, found, readings, pending };
  }

  /** Adds what was collected from the input that follows this collector's. */
  append(later: ReturnType<Collector["export"]>): void {
    const offset = this.table.append(later.pages);
    for (const bytes of later.traces) {
      const list: unknown[] = deserialize(bytes);
      for (let at = 0; at < list.length; at += 2 + LABEL_COUNT) {
        const lastRow = list[at + 1] as number;
        const trace = this.label(list[at] as string, labelsAt(list, at + 2));
        trace.lastRow = this.table.join(trace.lastRow, lastRow === NO_ROW ? NO_ROW : lastRow + offset);
      }
    }
    for (const run of later.recorded) this.recorded.push(run);
    for (const model of later.models) this.models.add(model);
    for (const [name, value] of later.found.invalidOutcomes) this.found.invalidOutcomes.set(name, value);
    for (const reading of later.readings) {
      this.readings.push(reading);
      addTally(this.reader.tally, reading.tally);
    }
    this.reader.nested(later.pending);
  }
}
