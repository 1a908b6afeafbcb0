// Compares the judge's answers with labels.
import { type Agreement, cohensKappa, type Kappa } from "../stats/kappa.js";
import { meetsThreshold } from "./calibration.js";
import type { CheckResult } from "./check.js";
import type { Labels } from "./labels.js";

export interface Disagreement {
  trace: string;
  judge: "pass" | "fail";
  evidence: string;
}

export interface QuestionAgreement {
  question: string;
  /** Runs with both a label and an answer. */
  runs: number;
  /** Labelled runs that the judge gave no answer for. */
  unanswered: number;
  counts: Agreement;
  agreement: number | null;
  /** Null unless the labels hold both passes and fails. */
  kappa: Kappa | null;
  meetsThreshold: boolean;
  disagreements: Disagreement[];
}

export function agreementOn(
  question: string,
  labels: Labels,
  answers: Map<string, CheckResult[]>,
  minKappa: number,
): QuestionAgreement {
  const counts = { truePasses: 0, trueFails: 0, falsePasses: 0, falseFails: 0 };
  const disagreements: Disagreement[] = [];
  let unanswered = 0;
  for (const [trace, labelled] of labels) {
    const label = labelled.get(question);
    if (label === undefined) continue;
    const { held = null, reason = "" } = answers.get(trace)?.find(({ name }) => name === `judge:${question}`) ?? {};
    if (held === null) unanswered++;
    else if (held === label) counts[held ? "truePasses" : "trueFails"]++;
    else {
      counts[held ? "falsePasses" : "falseFails"]++;
      disagreements.push({ trace, judge: held ? "pass" : "fail", evidence: reason });
    }
  }
  const agreed = counts.truePasses + counts.trueFails;
  const runs = agreed + disagreements.length;
  return {
    question,
    runs,
    unanswered,
    counts,
    agreement: runs > 0 ? agreed / runs : null,
    kappa: cohensKappa(counts) ?? null,
    meetsThreshold: meetsThreshold(counts, minKappa),
    disagreements,
  };
}
