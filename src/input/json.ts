import { InputError, messageOf } from "./error.js";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value that `text` holds, or undefined if it is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Parses JSON Lines, skipping blank lines. `name` is the file's name in messages. */
export function parseJsonLines(text: string, name: string): { line: number; value: unknown }[] {
  return text.split("\n").flatMap((source, index) => {
    if (source.trim() === "") return [];
    try {
      return [{ line: index + 1, value: JSON.parse(source) as unknown }];
    } catch (error) {
      throw new InputError(
        `${name}:${index + 1}: not valid JSON (${messageOf(error)}). Put one JSON object on each line.`,
      );
    }
  });
}

export function toJsonLines(values: readonly unknown[]): string {
  return values.map((value) => `${JSON.stringify(value)}\n`).join("");
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  const sorted = (_: string, inner: unknown): unknown =>
    isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  return JSON.stringify(value, sorted) ?? "null";
}
