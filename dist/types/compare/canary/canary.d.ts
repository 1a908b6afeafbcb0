import { type Run } from "../../runs/run.js";
import type { RunLists } from "../../runs/run-list.js";
import type { CanarySettings, Rules } from "../settings.js";
import { type Verdict } from "../verdict.js";
export interface CanaryOptions extends CanarySettings {
    stable: readonly Run[];
    canary: readonly Run[];
}
/**
 * Judges a rollout from all its traffic so far. Looks fall at planned numbers of canary units, whenever this is
 * called, so it may be called any number of times.
 */
export declare function canary({ stable, canary, ...settings }: CanaryOptions): Verdict;
/** `canary`, for runs that passgate made itself and need not check. */
export declare function judgeRollout(given: RunLists, rules: Rules): Verdict;
