// The verdict on a suite of cases, whether its trials were run or recorded.

import { counted } from "../input/plain.js";
import { bySide, type Runs } from "../runs/run.js";
import { type Block, runsOf } from "./blocks.js";
import { pathExamples } from "./examples.js";
import { type FloorTest, floorWarnings, withFloors } from "./floor.js";
import { PASS, paired } from "./metrics.js";
import { allRows, rowsOf, type ScopeResult, withCostBound, withViolations } from "./rows.js";
import type { Outcome } from "./sequential.js";
import { Table } from "./table.js";
import { couldHide, violations } from "./tests.js";
import { type Verdict, verdictOf, type Warning } from "./verdict.js";
import {
  cachedCopies,
  excused,
  neverPassing,
  tooFewForK,
  unknownAdvisory,
  unknownCritical,
} from "./warnings/caveats.js";
import { evidenceWarnings, gradedAlike } from "./warnings/evidence.js";
import { doubledWarnings, ruledOut } from "./warnings/ruled-out.js";

export interface Conclusion extends Outcome {
  mode: "run" | "compare";
  /** All the evidence on each case. */
  cases: readonly Block[];
  attempts: Runs;
  replay?: Verdict["replay"];
  floors: readonly FloorTest[];
  /** What became of any other cases, in a sentence. */
  leftOut?: string;
  /** The standard errors at which a drop is ruled out, and how to get more evidence. */
  z: number;
  remedy: string;
  warnings: Warning[];
}

export function conclude(conclusion: Conclusion): Verdict {
  const { results, context, cases, z, remedy, mode, looks, attempts, warnings, leftOut = "" } = conclusion;
  const { rules } = context;
  const found = violations(cases, rules);
  const rows = allRows(results, (result) => withCostBound(rowsOf(result, context), z));
  const examples = pathExamples(results, found);
  const runs = runsOf(cases);
  const overall = results[0] as ScopeResult;
  const size = overall.couldHide ?? (mode === "run" ? 1 : undefined);
  const drop = ruledOut(overall.analysis, size, (blocks, metric) => couldHide(blocks, z, metric), rules, remedy);
  const compared = paired(cases, PASS).length;
  const bothRan = cases.filter(({ runs }) => runs.baseline.length > 0 && runs.candidate.length > 0).length;
  return verdictOf(
    {
      mode,
      k: rules.k,
      rows: withFloors(withViolations(rows, found, "case"), conclusion.floors),
      looks,
      attempts,
      ...(examples.length > 0 && { examples }),
      ...(conclusion.replay && { replay: conclusion.replay }),
      warnings: [
        ...drop.warnings,
        ...doubledWarnings(overall.analysis),
        ...warnings,
        ...floorWarnings(conclusion.floors),
        ...evidenceWarnings(
          bySide((side) => new Table(runs[side])),
          context,
        ),
        ...unknownCritical(cases, rules),
        ...unknownAdvisory(rows, rules),
        ...excused(results.map(({ analysis }) => analysis)),
        ...tooFewForK(cases, rules),
        ...neverPassing(cases),
        ...cachedCopies(cases),
      ],
    },
    {
      versions: bothRan > 0 && (mode === "run" ? "Each side was run." : "Each side is taken as it was recorded."),
      coverage:
        bothRan > 0 && bothRan === cases.length && `Both sides have results for ${counted(bothRan, "case")}.${leftOut}`,
      checks: compared > 0 && gradedAlike(cases),
      "ruled-out": drop.grounds,
    },
  );
}
