export type Side = "baseline" | "candidate";
export declare const SIDES: readonly Side[];
export declare function bySide<T>(value: (side: Side) => T): Record<Side, T>;
export type Runs = Record<Side, readonly Run[]>;
/** The grade and figures of one run of an agent, with no contents. A missing figure is unknown, never zero. */
export interface Run {
    /** Absent means 1. */
    format?: 1;
    case?: string;
    category?: string;
    trial?: number;
    /** Every check held. */
    passed?: boolean;
    /** By name, such as `outcome` or `must_call:search_policies`. Null is unknown; an absent check does not apply. */
    checks?: Record<string, boolean | null>;
    /** Checks that are shown but never block, such as the questions of a judge that has not been calibrated. */
    advice?: Record<string, boolean | null>;
    /** Numeric grades by name, each in its own units. Null is unknown; an absent score does not apply. */
    scores?: Record<string, number | null>;
    /** An `agent` error fails the trial. The other kinds are faults, which say nothing about the agent. */
    error?: {
        kind: "agent" | "provider" | "harness";
        message: string;
    };
    /** US dollars. */
    cost?: number;
    /** Model calls. */
    steps?: number;
    /** Tool calls, in order. */
    tools?: string[];
    inputTokens?: number;
    outputTokens?: number;
    /** Seconds from start to reply. */
    latency?: number;
    /** ISO 8601 start. */
    time?: string;
    /** The user or conversation that was assigned a version. */
    unit?: string;
    /** 1 / the chance that sampling kept this run. */
    weight?: number;
    /** The id of the trace that this run was graded from. */
    trace?: string;
    /** The version that served a production run. */
    version?: string;
    /** The first model call's tokens: read from the provider's cache, and not. `saving` is the US dollars that reading those too would save. */
    cache?: {
        read: number;
        missed: number;
        saving: number;
    };
    /** The recording that this trial made, or started on. */
    replay?: Replayed;
}
/**
 * A production run that shares its fields with others, or reads them from columns, since a million plain ones would
 * not fit in memory. It cannot be spread or changed.
 */
export declare abstract class RunView {
    /** `time` in milliseconds. */
    abstract get start(): number;
    /** Stands for `unit`: a small number that the views of one reading share if they share that. */
    abstract get unitNumber(): number | undefined;
    /** The same object for views that differ only in their figures, scores, tools, times and ids. All or none have scores. */
    abstract get grade(): {
        hasPassed: boolean | undefined;
    };
    /** Whether `trace` is a key, without reading it from disk. */
    abstract isIn(traces: ReadonlyMap<string, unknown>): boolean;
    /** As a line of JSON. */
    abstract toLine(): string;
    toJSON(): Run;
}
export declare const plainRun: (run: Run) => Run;
/** When a run began, in milliseconds, or NaN. */
export declare const startOf: (run: Run | undefined) => number;
export interface Replayed {
    recording: string;
    /** The positions of the recorded calls that answered this trial's, in rising order. */
    served: number[];
    /** Some call went to the model. */
    live?: true;
    difference?: Difference;
}
/** A trial's first request that its recording lacks. */
export interface Difference {
    /** Passgate calls a model for the judge and the simulated customer. */
    caller: "agent" | "passgate";
    /** From 1. */
    call: number;
    /** Where it differs from the nearest recorded one, such as `messages[0]`. None if no recorded one is left. */
    parts: string[];
}
/** What was really paid for. */
export interface Spent {
    modelCalls: number;
    usd: number;
}
/** A trial of a case whose checks the candidate edits. `former` is its grade by the baseline's checks. */
export interface TwiceGraded extends Run {
    former?: Pick<Run, "checks" | "scores">;
}
/** Whether the run failed through no fault of the agent, and so is not evidence. */
export declare function isFault(run: Run): boolean;
/** How many runs it stands for, where traffic is sampled. */
export declare const weightOf: (run: Run) => number;
