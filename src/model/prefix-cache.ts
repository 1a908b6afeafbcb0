// Reading the prompt is most of a small model's work, and prompts repeat: a tool loop's earlier steps, a judge's trace.
import type { DynamicCache, Tensor } from "@huggingface/transformers";
import type { Library } from "./load.js";

export type Attention = InstanceType<typeof DynamicCache>;

const MOST_BYTES = 512 * 2 ** 20;

interface Entry {
  tokens: number[];
  tensors: [string, Tensor][];
}

function sharedLength(a: number[], b: number[]): number {
  const differs = a.findIndex((token, index) => token !== b[index]);
  return differs < 0 ? a.length : differs;
}

const bytesOf = ({ tensors }: Entry) =>
  tensors.reduce((sum, [, { data }]) => sum + (data as Float32Array).byteLength, 0);

/** Keeps the attention keys and values of recent prompts. It holds no answers: every reply is sampled afresh. */
export class PrefixCache {
  readonly #library: Library;
  #entries: Entry[] = [];

  constructor(library: Library) {
    this.#library = library;
  }

  /** The state after the longest known start of `tokens`, leaving at least one token to be read. */
  find(tokens: number[]): Attention | undefined {
    const start = tokens.slice(0, -1);
    const [best] = this.#entries
      .map((entry) => ({ entry, length: sharedLength(start, entry.tokens) }))
      .sort((a, b) => b.length - a.length);
    if (!best?.length) return undefined;
    const tensors = best.entry.tensors.map(([name, tensor]) => [name, this.#firstPositions(tensor, best.length)]);
    return new this.#library.DynamicCache(Object.fromEntries(tensors));
  }

  keep(tokens: number[], attention: Attention): void {
    const tensors: [string, Tensor][] = Object.entries(attention);
    // A recurrent or windowed layer's state cannot be cut back to an earlier position.
    const plain = ([name, { dims }]: [string, Tensor]) =>
      name.startsWith("past_key_values.") && dims.length === 4 && dims[2] === tokens.length;
    if (tensors.length === 0 || !tensors.every(plain)) return;
    const others = this.#entries.filter((entry) => sharedLength(entry.tokens, tokens) < entry.tokens.length);
    let bytes = 0;
    this.#entries = [{ tokens, tensors }, ...others].filter((entry, index) => {
      bytes += bytesOf(entry);
      return index === 0 || bytes <= MOST_BYTES;
    });
  }

  /** Tensor.slice does this too, but one number at a time. */
  #firstPositions(tensor: Tensor, length: number): Tensor {
    const [, heads = 0, positions = 0, size = 0] = tensor.dims;
    if (positions === length) return tensor;
    const source = tensor.data as Float32Array;
    const data = source.slice(0, heads * length * size);
    for (let head = 1; head < heads; head++) {
      const from = head * positions * size;
      data.set(source.subarray(from, from + length * size), head * length * size);
    }
    return new this.#library.Tensor(tensor.type, data, [1, heads, length, size]);
  }
}
