import type { Row } from "./verdict.js";

/** What a group of tests is about: everything, a category or a case. */
export interface Scope {
  kind: Row["scope"];
  name?: string;
  /** Its part of the error budget. With none it is only reported. */
  share: number;
}

export interface Case {
  id: string;
  category?: string | undefined;
}

export interface CaseScope extends Scope {
  cases: string[];
}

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

/** The overall scope, then the categories and the cases, with 0.4, 0.4 and 0.2 of the budget. */
export function scopesOf(cases: readonly Case[]): CaseScope[] {
  const ids = (some: readonly Case[]): string[] => some.map(({ id }) => id);
  const groups = grouped(cases, ({ category }) => category ?? undefined);
  const named = [...groups].flatMap(([name, members]) => (name === undefined ? [] : [{ name, cases: ids(members) }]));
  // A lone category would only repeat the overall tests.
  const amongCategories = groups.size > 1 ? 0.4 : 0;
  return [
    { kind: "overall", share: 0.8 - amongCategories, cases: ids(cases) },
    ...named.map((category) => ({ kind: "category" as const, share: amongCategories / named.length, ...category })),
    ...cases.map(({ id }) => ({ kind: "case" as const, name: id, share: 0.2 / cases.length, cases: [id] })),
  ];
}
