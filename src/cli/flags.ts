import { type Command, InvalidArgumentError, Option } from "commander";
import type { GateResult } from "../commands/publish.js";

export type Format = "text" | "markdown" | "json";

export interface VerdictFlags {
  format: Format;
  out?: string;
}

const EXIT_STATUS = { pass: 0, regression: 1, inconclusive: 3 };

export function formatOption(...formats: Format[]): Option {
  return new Option("--format <format>", "what goes to standard output").choices(formats).default("text");
}

/** Adds the flags of every command that ends in a verdict. */
export function withVerdictFlags(command: Command): Command {
  return command
    .addOption(formatOption("text", "markdown", "json"))
    .option("--out <folder>", "receives verdict.json, the runs and the reports (default: under .passgate/)");
}

export function withStrictFlags(command: Command): Command {
  return command
    .option("--strict", "no pass with a warning that could hide a regression (default: the suite's strict)")
    .option("--no-strict", "let such a warning pass, whatever the suite says");
}

export async function finishWith(result: GateResult, format: Format): Promise<void> {
  const { printVerdict } = await import("../commands/publish.js");
  printVerdict(result, format);
  process.exitCode = EXIT_STATUS[result.verdict.status];
}

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Write a whole number, 1 or more.");
  return Number(text);
}

/** For a flag that can be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const SUITE = "the suite's file or folder (default: passgate.yaml)";
