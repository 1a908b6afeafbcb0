import { counted } from "../input/plain.js";
import type { Run } from "../runs/run.js";
import { Block, runsOf } from "./block.js";
import { cannotReject } from "./caveats.js";
import { conclude } from "./conclude.js";
import { breaches } from "./critical.js";
import { faultWarnings, hopeless, obstacle, ruleOutWarnings } from "./evidence.js";
import { couldHide } from "./exam.js";
import { type Ledger, MOST_ATTEMPTS, type Procedure } from "./ledger.js";
import { looksFor, ruleOutZ } from "./looks.js";
import { type Case, scopesOf } from "./scope.js";
import type { Rules } from "./settings-schema.js";
import { bySide } from "./sides.js";
import type { Verdict, Warning } from "./verdict.js";
import { type Findings, walk } from "./walk.js";

export interface Inquiry {
  cases: readonly Case[];
  rules: Rules;
  ledger: Ledger;
  stored?: readonly Run[] | undefined;
}

export interface Outcome extends Findings {
  /** The stored runs that stood in for the baseline, by case. */
  stored?: ReadonlyMap<string, readonly Run[]>;
  warnings?: Warning[];
}

/** Asks for trials until the tests are decided or there is no point in more. */
export function* decide({ cases, rules, ledger }: Inquiry): Procedure<Outcome> {
  const settled = (blocks: readonly Block[]): boolean =>
    breaches(blocks, rules).length > 0 || hopeless(runsOf(blocks)).length > 0;
  return yield* walk({ ledger, rules, scopes: scopesOf(cases), looks: looksFor(rules), offset: 0, settled });
}

/** `stopped` is why trials that were asked for have not been run. */
export function verdictFrom({ cases, rules, ledger }: Inquiry, outcome: Outcome, stopped?: Warning): Verdict {
  const { exams, stored } = outcome;
  const looks = looksFor(rules);
  const z = ruleOutZ(looks.length);
  const blocks = cases.map(({ id }) =>
    Block.ofTrials(id, [...(stored?.get(id) ?? []), ...ledger.runs("baseline", id)], ledger.runs("candidate", id)),
  );
  const attempts = bySide((side) => ledger.attempts(side));
  const lost = ledger.lost("baseline") + ledger.lost("candidate");
  const retried = `${counted(lost, "trial")} had no result after ${MOST_ATTEMPTS} attempts. Run again once the cause has gone.`;
  const hidden = couldHide(exams[0]?.blocks ?? [], z);
  const cutShort = stopped !== undefined || lost > 0;
  const verdict = conclude({
    ...outcome,
    mode: "run",
    cases: blocks,
    breaches: breaches(blocks, rules),
    attempts,
    z,
    warnings: [
      ...(stopped ? [obstacle(stopped.code, stopped.message)] : []),
      ...faultWarnings(attempts, lost > 0 ? retried : undefined),
      ...(outcome.warnings ?? []),
      ...cannotReject(exams, rules.falseBlocks * (looks.at(-1)?.share ?? 1), rules.maxTrials),
    ],
  });
  if (verdict.status !== "pass" || cutShort) return verdict;
  const doubts = ruleOutWarnings(hidden ?? 1, rules.ruleOut, "Add cases, or raise max_trials or rule_out.");
  return doubts.length > 0
    ? { ...verdict, status: "inconclusive", warnings: [...doubts, ...verdict.warnings] }
    : verdict;
}
