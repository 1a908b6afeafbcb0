import { InputError } from "../input/error.js";
import { isRecord, tryJson } from "../input/json.js";
import { unreadable } from "../input/text.js";
import type { Container, Sink } from "./containers/container.js";
import { jaeger } from "./containers/jaeger.js";
import { langfuse } from "./containers/langfuse.js";
import { langsmith, readUnfinished } from "./containers/langsmith.js";
import { snakeCaseOtlp, spanList } from "./containers/span-list.js";
import { type Json, record } from "./encodings.js";
import { readOtlp } from "./otlp.js";
import { type Cutter, cutterFor, type RecordSink } from "./records.js";
import { bytesOf, isUrl, nameOf } from "./sources.js";
import type { Span } from "./span.js";

/** The first that holds a record reads it. To read another format, add its container here. */
const CONTAINERS: readonly Container[] = [
  { holds: (raw) => (raw.resourceSpans ?? raw.batches) !== undefined, read: readOtlp },
  { holds: (raw) => (raw.resourceLogs ?? raw.resourceMetrics) !== undefined, read() {} },
  snakeCaseOtlp,
  jaeger,
  langsmith,
  ...langfuse,
  spanList,
];

const DEEPEST_WRAPPING = 200;
/** Log stores keep a span as text in one field of their own record. */
const JSON_FIELDS = /^(?:@?message|body|log|value|raw_otel_json)$/;

export interface Receiver {
  span(span: Span): void;
  about(trace: Span): void;
  /** Offered each record that holds no spans. Returns whether it was of use. */
  other(record: Json, place: string): boolean;
}

/** What was read, and what could not be. */
export interface Tally {
  records: number;
  spans: number;
  /** Records that are not JSON, spans without ids or a time, and records of no known format. */
  malformed: number;
  /** Those among them that a source ends in the middle of. */
  torn: number;
  /** Where the first few are. */
  places: string[];
  /** The keys of the first record of no known format. */
  strangeKeys?: string[];
}

/** The address of the next page of a Langfuse listing. */
function nextPage(url: string, { meta }: Json): string | undefined {
  const { page, totalPages, cursor } = record(meta);
  const next = new URL(url);
  if (typeof cursor === "string" && cursor !== "") next.searchParams.set("cursor", cursor);
  else if (Number(page) < Number(totalPages)) next.searchParams.set("page", String(Number(page) + 1));
  else return undefined;
  return next.href;
}

/** Reads every span of these files, URLs and standard input, in one pass and a record at a time. */
export async function readSpans(sources: readonly string[], receiver: Receiver): Promise<Tally> {
  const tally: Tally = { records: 0, spans: 0, malformed: 0, torn: 0, places: [] };
  let name = "";
  let line = 0;
  let depth = 0;
  /** Whether the current record has held anything known, be it only an empty list. */
  let understood = false;

  function malformed(): void {
    if (tally.malformed++ < 3) tally.places.push(`${name}:${line}`);
  }

  function read(value: unknown, top: boolean): void {
    if (typeof value !== "object" || value === null || depth > DEEPEST_WRAPPING) return;
    const container = isRecord(value) && CONTAINERS.find(({ holds }) => holds(value));
    depth++;
    if (container) container.read(value, sink);
    else if (Array.isArray(value)) for (const item of value) read(item, top);
    else if (top && receiver.other(value as Json, `${name}:${line}`)) understood = true;
    else {
      for (const [key, inner] of Object.entries(value)) {
        read(typeof inner === "string" && JSON_FIELDS.test(key) ? tryJson(inner) : inner, false);
        if (inner === null && key === "data") understood = true;
      }
    }
    depth--;
    if (container || (Array.isArray(value) ? value.length === 0 && depth <= 2 : depth === 0 && isEmpty(value)))
      understood = true;
  }

  const sink: Sink = {
    span(span) {
      if (!span) return malformed();
      tally.spans++;
      receiver.span(span);
    },
    about: receiver.about,
    nested: (value) => read(value, false),
    halves: new Map(),
  };

  const queue = new Set(sources);
  for (const source of queue) {
    name = nameOf(source);
    const paged = isUrl(source);
    const records: RecordSink = {
      record(value, at) {
        line = at;
        understood = false;
        tally.records++;
        read(value, true);
        if (!understood) {
          malformed();
          tally.strangeKeys ??= Object.keys(record(Array.isArray(value) ? value[0] : value));
        }
        const next = paged && isRecord(value) && nextPage(source, value);
        if (next) queue.add(next);
      },
      malformed(at, last) {
        line = at;
        tally.records++;
        if (last) tally.torn++;
        malformed();
      },
    };
    let cutter: Cutter | undefined;
    try {
      for await (const chunk of bytesOf(source)) {
        cutter ??= await cutterFor(chunk, name, records);
        cutter.push(chunk);
      }
      cutter?.end();
    } catch (error) {
      if (!(error instanceof RangeError)) throw unreadable(name, error);
      throw new InputError(`${name}:${line}: this record is nested too deeply to be a trace.`);
    }
  }
  readUnfinished(sink);
  return tally;
}

function isEmpty(value: object): boolean {
  return Object.keys(value).length === 0;
}
