import * as z from "zod";
import { agentSchema } from "../agent/kinds.js";
import { gateSchema } from "../compare/settings-schema.js";
import { checksSchema } from "../grade/check.js";
import { judgeSchema } from "../grade/judge/schema.js";
import { duration } from "../input/quantity.js";
import { filledText, mapping, pattern, text } from "../input/schema.js";
import { embeddingsSchema } from "../model/schema.js";
import { pricesSchema } from "../trace/prices.js";
import { scriptSchema } from "../world/customer.js";
import { playedCustomerFields, roleFields } from "../world/played-customer.js";
import { failuresSchema, worldSchema } from "../world/world.js";
import { canarySchema } from "./canary.js";
import { networkSchema } from "./network.js";

const label = filledText.refine((name) => name.length <= 200, "must be at most 200 characters long");

const message = z.object({
  role: z.enum(["system", "user", "assistant"]),
  content: text,
});
const chat = z.array(message).refine((all) => all.at(-1)?.role === "user", "must end with a message of the role user");

const writtenCase = z.strictObject({
  id: label.optional().describe("Names the case in reports. Unique in the suite. Default: a digest of its input."),
  category: label.optional().describe("Cases of one category are also tested together."),
  description: text.optional().describe("A note for people. The agent never sees it."),
  input: z
    .union([filledText, mapping.refine((given) => Object.keys(given).length > 0, "is empty. Fill it in"), chat])
    .describe("The customer's first message, a mapping that the agent gets as it is, or a list of messages."),
  messages: z.array(message).optional().describe("The turns before the input, as { role, content }."),
  reference: filledText
    .optional()
    .describe("A right answer, for the judge and custom checks. The agent never sees it."),
  metadata: mapping
    .optional()
    .describe("Anything else that the judge and custom checks need. The agent never sees it."),
  state: mapping.optional().describe("Laid over the world's state. Lists are replaced."),
  recorded_tools: z
    .boolean()
    .optional()
    .describe("Answer tool calls from state.tool_results and state.tool_examples, as passgate triage drafts them."),
  fail: failuresSchema.optional(),
  customer: z
    .union([scriptSchema, z.strictObject(roleFields)])
    .optional()
    .describe("A script of what the customer says next, or a persona and facts for the suite's customer model."),
  expect: checksSchema.optional().describe("This case's checks, on top of its category's and `always`."),
});

export const caseSchema = writtenCase.transform(({ input, ...rest }) => {
  if (!Array.isArray(input)) return { ...rest, input };
  const messages = [...(rest.messages ?? []), ...input.slice(0, -1)];
  return { ...rest, ...(messages.length > 0 && { messages }), input: input.at(-1)?.content ?? "" };
});

const dataSet = z.strictObject({
  file: z.string().min(1).describe("A file or glob: JSON Lines, CSV, JSON or YAML."),
  columns: mapping.optional().describe("For each key of a case, the column that fills it, as in input: question."),
});

export const suiteSchema = z
  .strictObject({
    format: z.literal(1, "must be 1. A suite of a later format needs a newer passgate").optional(),
    name: label.optional().describe("Names the suite in reports. Default: its file's or folder's name."),
    agent: agentSchema.optional().describe("How to run the agent. Each side uses its own version of this."),
    world: worldSchema.optional().describe("Simulated tools and state. Every trial starts from a fresh copy."),
    network: networkSchema.optional(),
    gate: gateSchema.optional().describe("What blocks. On a pull request the baseline's settings apply."),
    strict: z
      .boolean()
      .optional()
      .describe(
        "No pass with a warning that could hide a regression, such as expected answers that change with the agent.",
      ),
    canary: canarySchema.optional(),
    customer: z.strictObject(playedCustomerFields).optional().describe("A model that plays the customer."),
    judge: judgeSchema.optional(),
    embeddings: embeddingsSchema.optional(),
    prices: pricesSchema.optional(),
    budget: z
      .strictObject({
        usd: z.number().positive().optional().describe("The most US dollars to spend on one comparison."),
        minutes: z.number().positive().max(10_000).optional().describe("The longest that one command may run."),
      })
      .optional()
      .describe("When to stop. Finished trials are kept; the verdict is inconclusive unless already decided."),
    store: z
      .strictObject({
        max_age: duration.optional().describe("How long a stored trial may be used. Default 1d."),
        replay: z.boolean().optional().describe("Keep the model's replies too, and pay only for requests that differ."),
        ignore: z
          .array(pattern)
          .optional()
          .describe("Regular expressions for what differs in every request, such as a clock. Replay overlooks it."),
      })
      .optional()
      .describe("Stored baseline trials, used with --store."),
    report: z
      .strictObject({
        prompts: z.boolean().optional().describe("Show how the prompts differ in report.html. Off by default."),
      })
      .optional()
      .describe("What the reports may hold."),
    always: checksSchema.optional().describe("Checks for every case, and for production runs."),
    categories: z
      .record(
        z.string(),
        z.strictObject({
          expect: checksSchema.optional().describe("Checks for every case and production run of this category."),
          examples: z.array(filledText).optional().describe("Typical requests, to sort production runs by."),
        }),
      )
      .optional()
      .describe("What each category adds."),
    cases: z
      .union([z.array(z.union([caseSchema, dataSet, z.string().min(1)])), dataSet, z.string().min(1)])
      .optional()
      .describe("Cases, files or globs of cases, and data sets as { file, columns }."),
  })
  .meta({ title: "passgate suite" });
