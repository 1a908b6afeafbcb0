import { someOf } from "../input/plain.js";
import { type Block, namesIn } from "./block.js";
import { checkMetric, type Metric } from "./metric.js";
import type { Rules } from "./settings-schema.js";
import type { Warning } from "./verdict.js";

export interface Breach {
  block: Block;
  metric: Metric;
}

/** Where the candidate has broken a critical check and the baseline, which has run there, has not. */
export function breaches(blocks: readonly Block[], { critical }: Rules): Breach[] {
  return [...new Set(critical)]
    .map((name) => checkMetric(name))
    .flatMap((metric) =>
      blocks.flatMap((block) => {
        const { baseline, candidate } = block.stratum(metric);
        return candidate.sum > 0 && baseline.sum === 0 && block.sides.baseline.rows.length > 0
          ? [{ block, metric }]
          : [];
      }),
    );
}

export function unknownCritical(blocks: readonly Block[], { critical }: Rules): Warning[] {
  const known = critical.length > 0 ? namesIn(blocks, "checks") : [];
  const unknown = critical.filter((name) => !known.includes(name));
  if (unknown.length === 0) return [];
  const message = `No run has the critical check ${someOf(unknown)}, so it cannot block. The runs have: ${someOf(known, 16) || "no checks"}.`;
  return [{ code: "unknown-critical", message }];
}
