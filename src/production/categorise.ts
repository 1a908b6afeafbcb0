// Sorts production requests into the suite's categories by meaning.
import { type ModelContext, similarity } from "../model/model.js";
import { openEmbed } from "../model/open.js";
import type { EmbeddingSettings } from "../model/schema.js";

export const OTHER = "other";
const NEIGHBOURS = 3;
const BATCH = 256;

export interface Example {
  category: string;
  text: string;
}

/** A category for each request: the nearest, or `other`. The same text always gets the same one. */
export type Categoriser = (requests: readonly string[]) => Promise<string[]>;

export async function openCategoriser(
  examples: readonly Example[],
  settings: EmbeddingSettings | undefined,
  context: ModelContext,
): Promise<Categoriser> {
  const embed = await openEmbed(settings, context);
  const groups = new Map<string, number[][]>();
  for (const [index, vector] of (await embed(examples.map(({ text }) => text))).entries()) {
    const category = examples[index]?.category ?? OTHER;
    groups.set(category, [...(groups.get(category) ?? []), vector]);
  }

  /** A category is as near as its few nearest examples, so that one odd example does not decide. */
  function nearest(vector: number[]): string {
    const [best] = [...groups]
      .map(([category, members]) => {
        const scores = members.map((member) => similarity(vector, member)).sort((a, b) => b - a);
        const top = scores.slice(0, NEIGHBOURS);
        return { category, closest: top[0] ?? 0, mean: top.reduce((sum, score) => sum + score) / top.length };
      })
      .filter(({ closest }) => closest >= (settings?.other_below ?? 0.3))
      .sort((a, b) => b.mean - a.mean);
    return best?.category ?? OTHER;
  }

  // A waiting canary reads the same requests again and again.
  const known = new Map<string, string>();
  return async (requests) => {
    const fresh = [...new Set(requests)].filter((text) => text.trim() !== "" && !known.has(text));
    for (let from = 0; from < fresh.length; from += BATCH) {
      const batch = fresh.slice(from, from + BATCH);
      const vectors = await embed(batch);
      for (const [index, text] of batch.entries()) known.set(text, nearest(vectors[index] ?? []));
    }
    return requests.map((text) => known.get(text) ?? OTHER);
  };
}
