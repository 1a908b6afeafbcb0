function scramble(state: number): number {
  let z = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  z = Math.imul(z ^ (z >>> 13), 0xc2b2ae35);
  return ((z ^ (z >>> 16)) >>> 0) / 2 ** 32;
}

/** A number in [0, 1) that looks random and depends only on `text`: FNV-1a, then MurmurHash3's finaliser. */
export function hashFraction(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return scramble(hash);
}

/** A repeatable stream of numbers in [0, 1). */
export function seededRandom(seed: string): () => number {
  let state = hashFraction(seed) * 2 ** 32;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    return scramble(state);
  };
}

/** `items` in an order that looks random. Two items keep their order whatever others there are. */
export function shuffled<T>(items: readonly T[], key: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, rank: hashFraction(key(item)) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}
