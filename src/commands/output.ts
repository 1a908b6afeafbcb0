import { plainText } from "../input/plain.js";

/** Progress and notes go to standard error, so that standard output holds only the result. */
export function note(text: string): void {
  process.stderr.write(`${plainText(text)}\n`);
}

export function print(text: string): void {
  process.stdout.write(`${plainText(text)}\n`);
}

/** Prints JSON that a GitHub runner cannot mistake for a workflow command, and that parses to the same value. */
export function printJson(value: unknown): void {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(/#(?=#\[)|[\u007f-\u009f\u2028\u2029]/g, escaped)}\n`);
}
