import { type Run, type Runs, type Side } from "../runs/run.js";
import { type Stratum } from "../stats/sample.js";
import { type Column, type Group, type Selection } from "./table.js";
/**
 * Units that are alike but for their side: the trials of a case, or a category's traffic between two looks.
 * A unit is one observation: a trial, or all the runs of one user in production, which resemble each other.
 */
export declare class Block {
    readonly name: string;
    readonly sides: Record<Side, Selection>;
    /** A case counts once in an estimate, however many trials it has, and a part by its share. Traffic counts by the canary's units. */
    private readonly weighting;
    private readonly known;
    /** What the tests permute within: each pair of runs that shared a recording, and the other runs together. */
    parts: readonly Block[];
    /** The block that this is a part of, or itself. */
    whole: Block;
    constructor(name: string, sides: Record<Side, Selection>, 
    /** A case counts once in an estimate, however many trials it has, and a part by its share. Traffic counts by the canary's units. */
    weighting: number | "by units");
    static ofTrials(name: string, baseline: readonly Run[], candidate: readonly Run[]): Block;
    /** A block is read by several scopes and looks, so what is derived from it is kept. */
    cached<T>(key: string, derive: () => T): T;
    get runs(): Runs;
    stratum(column: Column): Stratum;
    transformed(column: Column, transform?: (value: number) => number): Stratum;
}
/** Whether two runs started on one recording, and either both left it at the same point or neither needed to. */
export declare function isPair({ replay: baseline }: Run, { replay: candidate }: Run): boolean;
export declare function partsOf(blocks: readonly Block[]): readonly Block[];
export declare function runsOf(blocks: readonly Block[]): Runs;
/** The named results in the tables that the blocks select from. */
export declare function namesIn(blocks: readonly Block[], group: Group): string[];
