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
export declare function grouped<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]>;
/** The overall scope, then the categories and the cases, with 0.4, 0.4 and 0.2 of the budget. */
export declare function scopesOf(cases: readonly Case[]): CaseScope[];
