import type { ToolCall, Trajectory } from "../trace/trajectory.js";
import { type Check, type Finding, failed, HELD, unknown } from "./check.js";
import { numbersIn } from "./numbers.js";
import { folded } from "./outcome.js";

const SHORTEST_QUOTE = 3;

function leavesOf(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(leavesOf);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}

/** Whether `said` is `exact`, perhaps rounded to the decimals that it shows. */
function isRounding(said: number, exact: number): boolean {
  const decimals = String(said).split(".")[1]?.length ?? 0;
  return said === Number(exact.toFixed(Math.min(decimals, 20)));
}

/**
 * Where the case expects a number, the answer is the reply's last number. Otherwise it is any value that the reply
 * quotes and that the customer had not already given.
 */
export function usesResult(tool: string, all: ToolCall[], run: Trajectory, checks: readonly Check[]): Finding {
  const calls = all.filter(({ name, error }) => name === tool && error === undefined);
  if (calls.length === 0) return failed(`${tool} never returned a result.`);
  if (calls.every(({ result }) => result === undefined)) return unknown(`The results of ${tool} were not recorded.`);
  if (run.reply === undefined) return unknown("The reply was not recorded.");
  const values = calls.flatMap(({ result }) => leavesOf(result)).map(folded);
  const numbers = values.flatMap(numbersIn);
  const returned = (said: number): boolean => numbers.some((exact) => isRounding(said, exact));
  if (checks.some(({ kind }) => kind === "reply:number")) {
    const answer = numbersIn(run.reply).at(-1);
    if (answer === undefined) return failed("The reply has no number.");
    return returned(answer) ? HELD : failed(`The answer ${answer} is not among the results of ${tool}.`);
  }
  const [reply, input] = [folded(run.reply), folded(run.input ?? "")];
  const expected = checks.flatMap((check) => ("text" in check ? [folded(check.text)] : []));
  const quotes = [...values, ...[reply, ...expected].filter((text) => values.some((value) => value.includes(text)))];
  const given = new Set(numbersIn(input));
  const used =
    numbersIn(reply).some((said) => !given.has(said) && returned(said)) ||
    quotes.some(
      (text) => text.length >= SHORTEST_QUOTE && /\p{L}/u.test(text) && reply.includes(text) && !input.includes(text),
    );
  return used ? HELD : failed(`The reply quotes nothing that ${tool} returned.`);
}
