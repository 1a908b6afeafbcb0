import type * as z from "zod";
import { InputError } from "../input/error.js";
import type { Run } from "./run.js";

/** What a results file holds. */
export interface Recorded {
  runs: Run[];
  /** What the reader must know to trust the runs. */
  warnings: { code: string; message: string }[];
}

/** A JSON record, and what messages call its place in the file. */
export interface Entry {
  place: string;
  value: unknown;
}

/** Checks a record that another tool wrote. */
export function parseEntry<Value>(schema: z.ZodType<Value>, { place, value }: Entry, tool: string): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path = [], message = "" } = parsed.error.issues[0] ?? {};
  throw new InputError(
    `${place}: not a ${tool} result (${path.join(".") || "the record"}: ${message}). ` +
      `Give the file as ${tool} wrote it.`,
  );
}

const OUTAGE =
  /\b(?:error|status|code|HTTP)\W{0,3}(?:429|50[0234]|529)\b|rate.?limit|too many requests|overloaded|service.?unavailable|bad gateway|APIConnectionError/i;

/** Other tools keep only an error's message, so a provider's outage is told from the agent's crash by its wording. */
export function errorFrom(message: string): NonNullable<Run["error"]> {
  return { kind: OUTAGE.test(message) ? "provider" : "agent", message: message.trim().split("\n", 1)[0] ?? "" };
}
