import { hasRejected } from "../exam.js";
import { Ledger } from "../ledger.js";
import { looksFor } from "../looks.js";
import { type CaseScope, scopesOf } from "../scope.js";
import type { Rules } from "../settings-schema.js";
import type { Status } from "../verdict.js";
import { hiddenIn, walk } from "../walk.js";
import { type CaseModel, drawRun, type Harm, pick } from "./agent-model.js";

export interface PullRequest {
  status: Status;
  trials: number;
  /** Dollars, or tokens in their place. */
  spent: number;
}

/** Past this many cases, harm to a category is simulated on its own cases alone: the others hardly help to find it. */
const MOST_CASES_AROUND = 60;

/** Returns a function that puts one simulated pull request through the gate. It harms one category, or every case. */
export function simulator(models: readonly CaseModel[], rules: Rules, random: () => number, category?: string) {
  const isHarmed = (model: CaseModel): boolean => category === undefined || model.category === category;
  const playing = new Map(
    (models.length > MOST_CASES_AROUND ? models.filter(isHarmed) : models).map((one) => [one.id, one]),
  );
  const scopes = scopesOf(models).filter(({ cases }: CaseScope) => cases.every((id) => playing.has(id)));
  const looks = looksFor(rules);

  return (harm: Harm): PullRequest => {
    const rates = new Map([...playing].map(([id, model]) => [id, pick(model.rates, random) ?? 0]));
    const ledger = new Ledger([...playing.keys()]);
    const procedure = walk({ ledger, rules, scopes, looks, settled: () => false });
    const paid = { trials: 0, spent: 0 };
    for (;;) {
      const { done, value } = procedure.next();
      if (done) {
        const [overall] = value.standings;
        if (value.standings.some(({ exam }) => hasRejected(exam))) return { status: "regression", ...paid };
        return {
          status: ((overall && hiddenIn(overall, rules)) ?? 1) < rules.ruleOut ? "pass" : "inconclusive",
          ...paid,
        };
      }
      for (const request of value) {
        const model = playing.get(request.case) as CaseModel;
        const suffered = request.side === "candidate" && isHarmed(model) ? harm : {};
        const run = drawRun(model, rates.get(request.case) ?? 0, suffered, random);
        ledger.add(request, run);
        paid.trials++;
        paid.spent += run.cost ?? 0;
      }
    }
  };
}
