import * as z from "zod";
import { filledText, oneOrMore, pattern, text } from "../input/schema.js";
import type { Check } from "./check.js";
import { similarSchema } from "./similar.js";

const mapping = z.record(z.string(), z.unknown());
const tools = oneOrMore(filledText);

const requiredCall = z.union([
  filledText.transform((tool) => ({ tool })),
  z.strictObject({
    tool: filledText.describe("The tool's name."),
    arguments: mapping.optional().describe("Arguments that the call must have. It may have others."),
    times: z.int().min(1).optional().describe("The least number of such calls. Default 1."),
  }),
]);

const dollars = z.union([
  z.number().min(0),
  z
    .string()
    .regex(/^\$\d*\.?\d+$/, "must be US dollars, such as 0.05")
    .transform((amount) => Number(amount.slice(1))),
]);

const keys = z.strictObject({
  reply: z
    .strictObject({
      contains: oneOrMore(filledText).optional().describe("Text that the reply must contain, in any letter case."),
      equals: text.optional().describe("The whole reply, apart from spaces at its ends."),
      matches: oneOrMore(pattern).optional().describe("A JavaScript regular expression that must match."),
      number: z.number().optional().describe('The last number in the reply: "12,975 boxes" is 12975.'),
      similar: similarSchema.optional(),
    })
    .optional()
    .describe("Checks on the agent's last reply."),
  state: mapping.optional().describe("What the final state must hold. A list must have these items and no others."),
  custom: oneOrMore(filledText)
    .optional()
    .describe("A function of your own, as ./checks.mjs or ./checks.mjs:name. It returns true if the run is right."),
  verify: filledText.optional().describe("A shell command run after the trial. Exit status 0 means success."),
  must_call: oneOrMore(requiredCall).optional().describe("Tools that must be called."),
  must_not_call: tools.optional().describe("Tools that must not be called."),
  before: z
    .record(z.string(), tools)
    .optional()
    .describe("{ first: then }: the second tool may only be called after the first."),
  uses_result: tools.optional().describe("The answer must have come out of this tool."),
  max_steps: z.int().min(1).optional().describe("The most model calls in a run."),
  max_cost: dollars.optional().describe("The most US dollars that a run may cost."),
  no_repeats: z.boolean().optional().describe("The same call is not made three times. On by default."),
  valid_arguments: z.boolean().optional().describe("Arguments fit the simulated tool's schema. On by default."),
  not_truncated: z.boolean().optional().describe("No reply is cut off by the token limit. On by default."),
  no_tool_errors: z.boolean().optional().describe("No tool call fails. On by default in production only."),
});

const SWITCHES = ["no_repeats", "valid_arguments", "not_truncated", "no_tool_errors"] as const;

function toChecks({ reply = {}, ...expect }: z.output<typeof keys>): Check[] {
  const each = <Value>(values: Value[] | undefined, make: (value: Value) => Check | Check[]): Check[] =>
    (values ?? []).flatMap(make);
  const given = <Value>(value: Value | undefined, make: (value: Value) => Check): Check[] =>
    value === undefined ? [] : [make(value)];
  return [
    ...given(expect.state, (expected) => ({ kind: "state", expected })),
    ...each(reply.contains, (text) => ({ kind: "reply:contains", text })),
    ...given(reply.equals, (text) => ({ kind: "reply:equals", text })),
    ...each(reply.matches, (pattern) => ({ kind: "reply:matches", pattern })),
    ...given(reply.number, (number) => ({ kind: "reply:number", number })),
    ...given(reply.similar, (similar) => ({ kind: "reply:similar", similar })),
    ...each(expect.custom, (entry) => ({ kind: "custom", entry })),
    ...given(expect.verify, (command) => ({ kind: "verify", command })),
    ...each(expect.must_call, (call) => ({ kind: "must_call", ...call })),
    ...each(expect.must_not_call, (tool) => ({ kind: "must_not_call", tool })),
    ...each(Object.entries(expect.before ?? {}), ([tool, later]) =>
      later.map((next): Check => ({ kind: "before", tool, next })),
    ),
    ...each(expect.uses_result, (tool) => ({ kind: "uses_result", tool })),
    ...given(expect.max_steps, (limit) => ({ kind: "max_steps", limit })),
    ...given(expect.max_cost, (limit) => ({ kind: "max_cost", limit })),
    ...SWITCHES.flatMap((kind) => given(expect[kind], (on) => ({ kind, when: on ? "always" : "never" }))),
  ];
}

/** An `always` or `expect` block, as a flat list of checks. */
export const checksSchema = keys.transform(toChecks);
