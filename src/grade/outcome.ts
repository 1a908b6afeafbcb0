import { matches } from "../input/match.js";
import { excerpt } from "../input/plain.js";
import { type CheckOf, type Finding, failed, HELD, unknown } from "./check.js";
import { differences } from "./difference.js";
import { numbersIn, sameNumber } from "./numbers.js";

const MOST_DIFFERENCES = 10;

/** Text without what a reader would not notice: letter case, curly quotes, and the kind and amount of space. */
export function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, " ");
}

export function stateIs({ expected }: CheckOf<"state">, state: unknown, start: unknown): Finding {
  const found = differences(expected, state, "", start);
  if (found.length === 0) return HELD;
  const more = found.length > MOST_DIFFERENCES ? [`and ${found.length - MOST_DIFFERENCES} more`] : [];
  return failed([...found.slice(0, MOST_DIFFERENCES), ...more].join("; "));
}

export function replyContains({ text }: CheckOf<"reply:contains">, reply: string): Finding {
  return folded(reply).includes(folded(text)) ? HELD : failed(`The reply does not contain "${excerpt(text)}".`);
}

export function replyEquals({ text }: CheckOf<"reply:equals">, reply: string): Finding {
  const tidy = (value: string): string => value.normalize().replaceAll("\r\n", "\n").trim();
  return tidy(reply) === tidy(text) ? HELD : failed(`The reply is "${excerpt(reply)}", not "${excerpt(text)}".`);
}

export function replyMatches({ pattern }: CheckOf<"reply:matches">, reply: string): Finding {
  const matched = matches(pattern, reply);
  if (matched === null)
    return unknown(`/${excerpt(pattern)}/ takes too long on this reply. Remove its nested repeats.`);
  return matched ? HELD : failed(`The reply does not match /${excerpt(pattern)}/.`);
}

export function replyNumberIs({ number }: CheckOf<"reply:number">, reply: string): Finding {
  const last = numbersIn(reply).at(-1);
  if (last === undefined) return failed(`The reply has no number; expected ${number}.`);
  return sameNumber(last, number) ? HELD : failed(`The last number in the reply is ${last}, not ${number}.`);
}
