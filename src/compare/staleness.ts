import { counted, someOf } from "../input/plain.js";
import type { Run } from "../runs/run.js";
import { shuffled } from "../stats/random.js";
import { Block } from "./block.js";
import { examine } from "./exam.js";
import type { Ledger, Procedure, TrialRequest } from "./ledger.js";
import type { Rules } from "./settings-schema.js";
import { metricName, type Test } from "./tests.js";
import type { Warning } from "./verdict.js";
import { contextOf } from "./walk.js";

export type Store = ReadonlyMap<string, readonly Run[]>;

/** Fresh baseline trials, in multiples of the first batch, and the mid-p below which the store is stale or in doubt. */
const STAGES = [
  { batches: 1, stale: 0.01, doubt: 0.3 },
  { batches: 2, stale: 0.02, doubt: 0.15 },
  { batches: 4, stale: 0.05, doubt: 0 },
];

/** The fresh baseline trials of a stage: at first one for every other stored case, from 4 to 50 of them. */
export function probes(store: Store, firstIndex: number, batches = 1): TrialRequest[] {
  const ids = shuffled([...store.keys()], (id) => id);
  const count = batches * Math.min(50, Math.max(4, Math.floor(ids.length / 2)));
  return Array.from({ length: count }, (_, i) => ({
    side: "baseline",
    case: ids[i % ids.length] as string,
    index: firstIndex + Math.floor(i / ids.length),
  }));
}

/**
 * Tests the store against a few fresh trials of the baseline. A store that is worse than today's baseline would hide
 * a regression, so that is what is looked into. One that is better only wastes trials, and goes only if that is plain.
 */
export function* staleness(
  store: Store,
  ledger: Ledger,
  rules: Rules,
  firstIndex: number,
): Procedure<Warning | undefined> {
  for (const { batches, stale, doubt } of STAGES) {
    const wanted = probes(store, firstIndex, batches);
    yield wanted;
    if (!ledger.has(wanted)) return undefined;
    const last = new Map(wanted.map((request) => [request.case, request.index]));
    const sides = [...last].map(([id, index]) => ({
      id,
      today: ledger.runs("baseline", id, firstIndex, index + 1),
      stored: store.get(id) ?? [],
    }));
    const testsOn = (blocks: Block[]): Test[] =>
      examine({ kind: "overall", share: 1 }, blocks, contextOf(blocks, rules)).tests.filter(
        ({ moved }) => moved === "worse",
      );
    const worse = testsOn(sides.map(({ id, today, stored }) => Block.ofTrials(id, today, stored)));
    const better = testsOn(sides.map(({ id, today, stored }) => Block.ofTrials(id, stored, today)));
    // The pass rate matters most and moves most, so the other figures get a part of its level.
    const below = (limit: number) => (test: Test) => test.tails.mid < (test.kind === "pass" ? limit : limit / 5);
    const changed = [...worse.filter(below(stale)), ...better.filter(below(0.002))];
    if (changed.length > 0) {
      const figures = someOf([...new Set(changed.map(metricName))]);
      const message = `The stored baseline trials differ from ${counted(wanted.length, "fresh one")} in ${figures}, so they were discarded and the baseline was run again.`;
      return { code: "stale-store", message };
    }
    if (!worse.some(below(doubt))) break;
  }
  return undefined;
}
