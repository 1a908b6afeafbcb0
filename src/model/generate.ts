import type { PreTrainedModel, PreTrainedTokenizer, Tensor } from "@huggingface/transformers";
import type { Library } from "./load.js";
import { Rejected } from "./model.js";
import { type Attention, PrefixCache } from "./prefix-cache.js";

export interface Generation {
  prompt: string;
  maxTokens: number;
  temperature: number;
  signal: AbortSignal;
  /** Ends the text once it matches. */
  until?: RegExp;
  /** The only tokens that may be written. */
  among?: number[];
}

export interface Generated {
  text: string;
  tokens: number[];
  promptTokens: number;
  cutOff: boolean;
}

export type Generate = (generation: Generation) => Promise<Generated>;

export function generatorFor(library: Library, model: PreTrainedModel, tokenizer: PreTrainedTokenizer): Generate {
  const cache = new PrefixCache(library);
  const context = model.config.max_position_embeddings ?? Number.POSITIVE_INFINITY;
  const ends = [model.generation_config?.eos_token_id ?? [], tokenizer.eos_token_id ?? []].flat();
  const row = (values: number[]) => new library.Tensor("int64", values.map(BigInt), [1, values.length]);
  const decode = (tokens: number[]) =>
    tokens.length === 0
      ? ""
      : tokenizer.decode(tokens, { skip_special_tokens: true, clean_up_tokenization_spaces: false });

  function stopWhen(done: (tokens: number[]) => boolean) {
    const criteria = new library.StoppingCriteria();
    criteria._call = ([tokens = []]) => [done(tokens)];
    return criteria;
  }

  function only(tokens: number[]) {
    const processor = new library.LogitsProcessor();
    processor._call = (_: bigint[][], logits: Tensor) => {
      const scores = logits.data as Float32Array;
      const kept = scores.slice();
      scores.fill(Number.NEGATIVE_INFINITY);
      for (const token of tokens) scores[token] = kept[token] ?? 0;
      return logits;
    };
    const processors = new library.LogitsProcessorList();
    processors.push(processor);
    return processors;
  }

  return async ({ prompt, maxTokens, temperature, signal, until, among }) => {
    const input = tokenizer.encode(prompt, { add_special_tokens: false });
    if (input.length >= context) {
      throw new Rejected(`The prompt has ${input.length} tokens, and the local model takes at most ${context}.`, true);
    }
    const limit = Math.min(maxTokens, context - input.length);
    const matches = (all: number[]) => until?.test(decode(all.slice(input.length).map(Number))) ?? false;
    const output = (await model.generate({
      input_ids: row(input),
      attention_mask: row(input.map(() => 1)),
      past_key_values: cache.find(input),
      max_new_tokens: limit,
      eos_token_id: ends,
      do_sample: temperature > 0,
      temperature: temperature || 1,
      stopping_criteria: stopWhen((all) => signal.aborted || matches(all)),
      logits_processor: among && only(among),
      return_dict_in_generate: true,
    } as Parameters<PreTrainedModel["generate"]>[0])) as { sequences: Tensor; past_key_values: Attention };
    const all = Array.from(output.sequences.data as BigInt64Array, Number);
    cache.keep(all.slice(0, -1), output.past_key_values);
    signal.throwIfAborted();
    const tokens = all.slice(input.length);
    const finished = ends.includes(tokens.at(-1) ?? -1) || matches(all);
    return { text: decode(tokens), tokens, promptTokens: input.length, cutOff: !finished };
  };
}
