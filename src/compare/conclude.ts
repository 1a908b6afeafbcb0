import { type Block, runsOf } from "./block.js";
import { cachedCopies, tooFewForK } from "./caveats.js";
import { type Breach, unknownCritical } from "./critical.js";
import { evidenceWarnings, totalsOf } from "./evidence.js";
import { couldHide, type Exam } from "./exam.js";
import { pathExamples } from "./examples.js";
import { rowsOf, withBreaches } from "./rows.js";
import { bySide, type Runs } from "./sides.js";
import type { Context } from "./tests.js";
import type { Row, Verdict, Warning } from "./verdict.js";

/** A lone category is not tested apart, since it is the whole suite. Its rows are the overall ones. */
export function scopeRows(exams: readonly Exam[], rowsFor: (exam: Exam) => Row[]): Row[] {
  let overall: Row[] = [];
  return exams.flatMap((exam) => {
    const { kind, name, share } = exam.scope;
    if (kind === "category" && share === 0) return overall.map((row) => ({ ...row, scope: kind, name }));
    const rows = rowsFor(exam);
    if (kind === "overall") overall = rows;
    return rows;
  });
}

/** A regression needs only a row that says so. A pass needs that nothing stands in its way. */
export function verdictOf(
  parts: Pick<Verdict, "mode" | "k" | "rows" | "warnings" | "looks"> & { attempts: Runs },
): Verdict {
  const { mode, k, rows, looks, attempts } = parts;
  const regressed = rows.some(({ status }) => status === "regression");
  const warnings = parts.warnings
    .filter(({ code }) => !(regressed && (code === "not-ruled-out" || code === "in-doubt")))
    .sort((a, b) => Number(b.preventsPass ?? false) - Number(a.preventsPass ?? false));
  const status = regressed ? "regression" : warnings.some(({ preventsPass }) => preventsPass) ? "inconclusive" : "pass";
  return { format: 1, status, mode, k, rows, warnings, totals: bySide((side) => totalsOf(attempts[side])), looks };
}

export interface Conclusion {
  mode: "run" | "compare";
  exams: readonly Exam[];
  context: Context;
  /** All the evidence on each case. */
  cases: readonly Block[];
  breaches: readonly Breach[];
  attempts: Runs;
  looks: number;
  /** The standard errors at which a drop is ruled out. */
  z: number;
  warnings: Warning[];
}

/** The verdict on a suite of cases. */
export function conclude({ exams, context, cases, breaches, z, warnings, ...rest }: Conclusion): Verdict {
  const { rules } = context;
  const rows = scopeRows(exams, (exam) =>
    rowsOf(exam, context, exam.scope.kind === "case" ? undefined : couldHide(exam.blocks, z)),
  );
  const examples = pathExamples(exams, breaches, context);
  const verdict = verdictOf({
    ...rest,
    k: rules.k,
    rows: withBreaches(rows, breaches, "case"),
    warnings: [
      ...warnings,
      ...evidenceWarnings(runsOf(cases), context),
      ...unknownCritical(cases, rules),
      ...tooFewForK(cases, rules),
      ...cachedCopies(cases),
    ],
  });
  return examples.length > 0 ? { ...verdict, examples } : verdict;
}
