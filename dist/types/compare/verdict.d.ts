import type { Side } from "../runs/run.js";
export type Status = "pass" | "regression" | "inconclusive";
export interface Warning {
    code: string;
    message: string;
    /** Set when this stands in the way of a pass. The message then says what is missing and how to get it. */
    preventsPass?: true;
}
/** Candidate against baseline, with a 95% interval. A bound is null where the data set none. */
export interface Change {
    /** Rates change by a difference; cost, steps, tokens and latency by a ratio. */
    kind: "difference" | "ratio";
    estimate: number;
    low: number | null;
    high: number | null;
}
export interface Row {
    scope: "overall" | "category" | "case";
    name?: string;
    /** `pass^1`, `pass^4`, `pass@4`, `cost`, `tokens`, `steps`, `latency`, `runaways`, or a check's name. */
    metric: string;
    /** A rate or a mean. For a check, the share of runs in which it held; for `runaways`, the share that ran away. */
    baseline: number | null;
    candidate: number | null;
    status: "regression" | "improvement" | "unchanged" | "unknown";
    change?: Change;
    /** How much worse the figure may get without blocking, as a fraction. Absent if the row is only reported. */
    tolerance?: number;
    /** The one-sided p-value for "worse", and the level below which it blocks. Absent too after only a screening. */
    p?: number;
    level?: number;
    /** Still looked worse when the trials ran out, without being significant. */
    suspicious?: true;
    /** Blocked as a `critical` check, whatever its p-value. */
    critical?: true;
    /** A canary's pass^k, which is the pass rate to the power k, since production repeats no case. */
    assumesIndependence?: true;
    /** A check that is shown but never blocks. */
    advice?: true;
    /** Cost, steps or tokens were divided by the number of passed runs. */
    perPassedRun?: true;
    /** On `pass^1` rows: the largest drop that is not ruled out, as a fraction. */
    couldHide?: number;
    cases?: number;
    runs?: Record<Side, number>;
    p95?: Record<Side, number>;
}
export interface Totals {
    /** Runs that count as evidence, crashes among them. */
    runs: number;
    crashes: number;
    /** Attempts lost to a provider or the harness. */
    faults: number;
    /** US dollars over all attempts, or null if no run has a cost. */
    cost: number | null;
}
/** The typical order of tool calls on each side of a case that got worse. */
export interface PathExample extends Record<Side, string[]> {
    case: string;
}
/** In a canary's verdict, `baseline` is the stable version and `candidate` the canary. */
export interface Verdict {
    format: 1;
    status: Status;
    mode: "run" | "compare" | "canary";
    k: number;
    rows: Row[];
    warnings: Warning[];
    totals: Record<Side, Totals>;
    looks: number;
    examples?: PathExample[];
    /** A canary's overall change in each metric, at every look so far. */
    history?: {
        time?: string;
        units: number;
        changes: Record<string, Change>;
    }[];
    /** Nothing that the agent depends on changed, so no trial was run. */
    skipped?: true;
    /** What to call each side: a branch, a file or a version. */
    labels?: Record<Side, string>;
    suite?: {
        name: string;
        /** From the repository's root. */
        path: string;
        /** What the candidate changes in the suite, a sentence each. */
        changes: string[];
        /** Where each case named in `rows` or `examples` is written, from the repository's root. */
        locations: Record<string, {
            file: string;
            line: number;
        }>;
    };
}
