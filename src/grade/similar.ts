import * as z from "zod";
import { excerpt } from "../input/plain.js";
import { type Embed, similarity } from "../model/model.js";
import { cosine } from "../model/schema.js";
import type { CheckResult } from "./check.js";

const text = z.string().trim().min(1);
const texts = z.union([text, z.array(text).min(1)]);

export const similarSchema = z
  .union(
    [
      texts,
      z.strictObject({
        to: texts.describe("A good reply, or several, of which the nearest counts."),
        at_least: cosine.optional().describe("The least cosine similarity. Default 0.7."),
      }),
    ],
    "must be a good reply, a list of them, or { to: REPLY, at_least: 0.7 }",
  )
  .describe("The reply means much the same as this, by the suite's embedding model.");

export type Similar = z.infer<typeof similarSchema>;

/** Rejects with a `Fault` if the embedding model fails. */
export async function checkSimilar(expected: Similar, reply: string | undefined, embed: Embed): Promise<CheckResult> {
  const name = "reply:similar";
  if (reply === undefined) return { name, held: null, reason: "No reply was recorded." };
  if (reply.trim() === "") return { name, held: false, reason: "The reply is empty." };
  const { to, at_least = 0.7 } = typeof expected === "string" || Array.isArray(expected) ? { to: expected } : expected;
  const wanted = [to].flat();
  const [vector = [], ...others] = await embed([reply, ...wanted]);
  const scores = others.map((other) => similarity(vector, other));
  const best = Math.max(...scores);
  // Rounding leaves a text's similarity to itself a hair under 1.
  if (best >= at_least - 1e-6) return { name, held: true };
  const nearest = excerpt(wanted[scores.indexOf(best)] ?? "", 80);
  return {
    name,
    held: false,
    reason: `The reply's similarity to "${nearest}" is ${best.toFixed(2)}, below ${at_least}.`,
  };
}
