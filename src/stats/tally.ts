// Sums, counts and groups of any items.

/** By index, since an iterator is slow in a function that sees lists of every kind. */
export function sumOf<T>(items: ArrayLike<T>, value: (item: T) => number): number {
  let sum = 0;
  for (let at = 0; at < items.length; at++) sum += value(items[at] as T);
  return sum;
}

export function countOf<T>(items: Iterable<T>, holds: (item: T) => unknown): number {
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

/** How many of some values `holds` for, where those all come first. It looks at few of them. */
export function countWhile(values: ArrayLike<number>, holds: (value: number) => boolean): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(values[middle] as number)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The rows that have each of `count` keys from `least` on. They are counted first, since growing lists waste memory. */
export function rowsBy(keys: Int32Array, least: number, count: number): Int32Array[] {
  const sizes = new Int32Array(count);
  for (let row = 0; row < keys.length; row++) {
    const key = (keys[row] as number) - least;
    if (key >= 0) (sizes[key] as number)++;
  }
  const lists = Array.from(sizes, (size) => new Int32Array(size));
  for (let row = keys.length - 1; row >= 0; row--) {
    const key = (keys[row] as number) - least;
    if (key >= 0) (lists[key] as Int32Array)[--(sizes[key] as number)] = row;
  }
  return lists;
}
