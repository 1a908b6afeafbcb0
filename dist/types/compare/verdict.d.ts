import { type Difference, type Side } from "../runs/run.js";
import { type RunLists } from "../runs/run-list.js";
export declare const STATUSES: readonly ["pass", "regression", "inconclusive"];
export type Status = (typeof STATUSES)[number];
declare const CLAIMS: readonly ["versions", "coverage", "checks", "no-regression", "ruled-out"];
export type ClaimName = (typeof CLAIMS)[number];
export interface Claim {
    name: ClaimName;
    held: boolean;
    /** The evidence for it, or what stands in its way. */
    detail: string;
}
export interface Warning {
    code: string;
    message: string;
    /** Set when this stands in the way of a pass. The message then says what is missing and how to get it. */
    preventsPass?: true;
    /** The claim that it stands in the way of. */
    claim?: ClaimName;
}
/** Candidate against baseline, with a 95% interval. A bound is null where the data set none. */
export interface Change {
    /** Rates and scores change by a difference; cost, steps, tokens and latency by a ratio. */
    kind: "difference" | "ratio";
    estimate: number;
    low: number | null;
    high: number | null;
}
export type FigureKind = "pass" | "reliability" | "cost" | "tokens" | "steps" | "latency" | "runaways" | "check" | "score" | "start";
/** The candidate alone against `gate.floor`, in the figure's own units. */
export interface FloorResult {
    limit: number;
    /** From the same number of trials of each case, so it can differ from the row's own figure. */
    estimate: number;
    /** The best that the true figure could be, at 95% confidence over all looks. */
    bound: number;
    runs: number;
    /** `below` blocks. `unproven` is on the wrong side as measured, but its bound is not. */
    status: "below" | "unproven" | "above";
}
export interface Row {
    scope: "overall" | "category" | "case";
    name?: string;
    /** `pass^1`, `pass^4`, `pass@4`, `cost`, `tokens`, `steps`, `latency`, `runaways`, `score:NAME` or a check's name. */
    metric: string;
    /** What sort of figure it is. A check may have any name, so this cannot be told from `metric`. */
    kind: FigureKind;
    /** A rate or a mean. For a check, the share of runs in which it held; for `runaways`, the share that ran away. */
    baseline: number | null;
    candidate: number | null;
    status: "regression" | "improvement" | "unchanged" | "unknown";
    change?: Change;
    /** How much worse the figure may get without blocking, as a fraction or in a score's units. Absent if it is only shown. */
    tolerance?: number;
    /** The one-sided p-value for "worse", and the level below which it blocks. Absent too after only a screening. */
    p?: number;
    level?: number;
    /** Still looked worse when the trials ran out, without being significant. */
    suspicious?: true;
    /** Blocked as a `critical` check, whatever its p-value. */
    critical?: true;
    floor?: FloorResult;
    /** A canary's pass^k, which is the pass rate to the power k, since production repeats no case. */
    assumesIndependence?: true;
    /** Set on a score of which less is better. */
    lowerIsBetter?: true;
    /** A figure that is shown but never blocks. */
    advice?: true;
    /** Cost, steps or tokens were divided by the number of passed runs. */
    perPassedRun?: true;
    /** On `pass^1` rows: the largest drop that is not ruled out, as a fraction. On the overall cost: the largest rise. */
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
/** A side's first request in a case that the baseline's recording lacks. */
export interface FirstDifference extends Difference {
    case: string;
    side: Side;
}
/** How much longer a pass is expected to take, if the canary is no worse than stable and traffic keeps its rate. */
export interface Wait {
    /** Null if the runs have no times. */
    seconds: number | null;
    /** Further canary units. Zero if only time is lacking. */
    units: number;
    message: string;
}
/** The share of each side's runs that call a tool. */
export interface ToolUse extends Record<Side, number> {
    tool: string;
    /** The change is beyond chance. It never blocks. */
    differs?: true;
}
export interface PastLook {
    time?: string;
    units: number;
    changes: Record<string, Change>;
    /** The metrics that this look showed to be worse, overall or in a category. The first release did not record it. */
    worse?: string[];
    /** At this look, cost, steps, tokens and latency were divided by the number of passed runs. */
    perPassedRun?: true;
}
export type ChangeKind = "model" | "prompt" | "tool" | "setting" | "file" | "dependency";
/** One thing that differs between the sides. It never quotes a prompt. */
export interface VersionChange {
    kind: ChangeKind;
    /** Such as "model gpt-4o → gpt-4o-mini". */
    summary: string;
    /** The tool, setting, file or package that the summary names. */
    name?: string;
    /** On the entry that ends a list which was too long: how many it stands for. */
    count?: number;
}
/** In a canary's verdict, `baseline` is the stable version and `candidate` the canary. */
export interface Verdict {
    format: 1;
    status: Status;
    claims: Claim[];
    mode: "run" | "compare" | "canary";
    k: number;
    rows: Row[];
    warnings: Warning[];
    totals: Record<Side, Totals>;
    looks: number;
    examples?: PathExample[];
    /** What differs between the sides as the provider saw it, and in the checkout. Absent if passgate ran neither. */
    changes?: VersionChange[];
    /** What may differ too: it was not seen on both sides, or is never twice the same. */
    notCompared?: ChangeKind[];
    /** What `run` really paid, with the judge and the customer. `totals` count a replayed call at its recorded price. */
    spent?: {
        modelCalls: number;
        usd: number | null;
    };
    /** How many cases sent only recorded requests, sent another, or had no usable recording. */
    replay?: {
        same: number;
        differed: number;
        unrecorded: number;
        differences: FirstDifference[];
    };
    /** A canary's overall change in each metric, at every look so far. */
    history?: PastLook[];
    /** Set on a canary's inconclusive verdict if waiting alone can make it a pass. */
    wait?: Wait;
    /** The evidence since the present step of a rollout began, if that was asked for. */
    step?: {
        since: string;
        units: Record<Side, number>;
        couldHide?: number;
    };
    /** A canary's tools, the largest change first. */
    toolUse?: ToolUse[];
    /** Set by `drift`, whose baseline is the first stored trials: when those were run, or null if there were none. */
    drift?: {
        since: string | null;
    };
    /** Nothing that the agent depends on changed, so no trial was run. */
    skipped?: true;
    /** The flags without which `run` would compare other sides. Values of variables are left out. */
    flags?: string[];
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
/** A warning that keeps a claim from being shown. */
export declare function objection(claim: ClaimName, code: string, message: string): Warning;
/** The evidence for each claim, in a sentence. A claim with none is not shown, whether or not anything objects. */
export type Grounds = Partial<Record<ClaimName, string | false | undefined>>;
/** What was measured. The claims and the status follow from it. */
export type Findings = Omit<Verdict, "format" | "status" | "claims" | "totals"> & {
    attempts: RunLists;
};
export declare function verdictOf({ attempts, warnings: raised, ...findings }: Findings, grounds: Grounds): Verdict;
/** The verdict with what only its caller knows, such as how the runs were made or read. It can only lose a pass. */
export declare function withWarnings(verdict: Verdict, warnings: readonly Warning[], kept?: Warning[]): Verdict;
/** The verdict under `strict`. Only a pass is changed, so a doubt that objects is all that stands in the way of one. */
export declare function strictly(verdict: Verdict): Verdict;
/** The verdict with its caller's fuller evidence for claims that hold. It cannot make one hold. */
export declare function withGrounds(verdict: Verdict, grounds: Grounds): Verdict;
export {};
