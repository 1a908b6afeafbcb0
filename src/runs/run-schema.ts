import * as z from "zod";
import { columnKey, truthOf } from "../input/cell.js";
import { InputError } from "../input/error.js";
import { isRecord } from "../input/json.js";
import { excerpt } from "../input/plain.js";
import type { Run } from "./run.js";

// pandas writes a column of truth values that has gaps as 1.0, 0.0 and null, and numeric ids as numbers.
const truth = z.preprocess(
  (value) => (typeof value === "number" || typeof value === "string" ? (truthOf(String(value)) ?? value) : value),
  z.boolean("true or false"),
);
const name = z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string("text"));
const amount = z.number("a number, 0 or more").min(0, "a number, 0 or more");
const checks = z.record(z.string(), truth.nullable(), 'an object like {"outcome": true}');
const ERROR = 'like {"kind": "agent", "message": "timed out"}, of kind agent, provider or harness';

const runSchema = z
  .object({
    format: z.literal(1, "1"),
    case: name,
    category: name,
    trial: z.int("a whole number, 0 or more").min(0, "a whole number, 0 or more"),
    passed: truth,
    checks,
    advice: checks,
    error: z.object(
      { kind: z.enum(["agent", "provider", "harness"], ERROR), message: z.string(ERROR).default("") },
      ERROR,
    ),
    cost: amount,
    steps: amount,
    tools: z.array(z.string("a tool's name"), "a list of tool names"),
    inputTokens: amount,
    outputTokens: amount,
    latency: amount,
    time: z.preprocess(
      (value) => (typeof value === "number" && value > 1e11 ? new Date(value).toJSON() : value),
      z.string("a time like 2026-01-31T09:00:00Z"),
    ),
    unit: name,
    weight: z.number("a number above 0").positive("a number above 0"),
    trace: name,
    version: name,
  })
  .partial();

const FIELDS = new Map(Object.keys(runSchema.shape).map((field) => [columnKey(field), field]));

/** The field of a `Run` that a key names, whatever its letter case and underscores. */
export function fieldOf(key: string): string | undefined {
  return FIELDS.get(key) ?? FIELDS.get(columnKey(key));
}

/** Checks one record of a results file. Null is unknown, and other keys are dropped. `place` opens any message. */
export function toRun(record: unknown, place: string): Run {
  if (!isRecord(record)) {
    throw new InputError(`${place}: ${shown(record)} is not a run. Write it like {"case": "late-1", "passed": true}.`);
  }
  if (typeof record.format === "number" && record.format > 1) {
    throw new InputError(`${place}: this run has format ${record.format}, and passgate reads 1. Upgrade passgate.`);
  }
  const fields: Record<string, unknown> = {};
  for (const key in record) {
    const field = fieldOf(key);
    if (field && record[key] !== null && record[key] !== undefined && record[key] !== "") fields[field] = record[key];
  }
  const { data, error } = runSchema.safeParse(fields);
  if (data) return data;
  const { path = [], message = "" } = error.issues[0] ?? {};
  const value = path.reduce<unknown>((inner, key) => Object(inner)[key], fields);
  throw new InputError(`${place}: ${path.join(".")} is ${shown(value)}, but must be ${message}.`);
}

function shown(value: unknown): string {
  return excerpt(JSON.stringify(value) ?? "missing", 60);
}
