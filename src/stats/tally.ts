// Sums, counts and groups of any items.

/** By index, since an iterator is slow in a function that sees lists of every kind. */
export function sumOf<T>(items: ArrayLike<T>, value: (item: T) => number): number {
  let sum = 0;
  for (let at = 0; at < items.length; at++) sum += value(items[at] as T);
  return sum;
}

export function countOf<T>(items: readonly T[], holds: (item: T) => unknown): number {
  let count = 0;
  for (const item of items) if (holds(item)) count++;
  return count;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function grouped<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
