// Warnings that only the runner can give, since they come of the suite and the copies and not of the figures.
import type { Warning } from "../compare/verdict.js";
import { counted, someOf } from "../input/plain.js";
import type { Case } from "../suite/suite.js";
import type { Journal } from "./journal.js";
import type { Rig } from "./rig.js";
import type { Version } from "./versions.js";

export function cautions(rig: Rig, cases: readonly Case[], { suite, missing }: Version, journal: Journal): Warning[] {
  const warnings = [...rig.warnings];
  const unchecked = cases.filter(({ checks }) => checks.every((check) => "when" in check && check.when !== "always"));
  if (unchecked.length > 0 && !suite.judge) {
    const message = `${counted(unchecked.length, "case")} (${someOf(unchecked.map(({ id }) => id))}) would pass with any reply. Give each an expect block.`;
    warnings.push({ code: "no-checks", message });
  }
  if (missing.length > 0) {
    const message = `The submodules ${someOf(missing)} are not checked out, so they were empty for both versions. Run git submodule update --init --recursive.`;
    warnings.push({ code: "empty-submodules", message });
  }
  if (suite.budget?.usd !== undefined && journal.dearest === undefined) {
    const message =
      "budget.usd could not be applied, since no trial has a known cost. Add the model to prices, or return cost in the reply.";
    warnings.push({ code: "budget-unknown", message });
  }
  if (rig.pricer.unpriced.size > 0) {
    const message = `No price is known for ${someOf([...rig.pricer.unpriced])}. To compare dollars, add it to prices in the suite.`;
    warnings.push({ code: "unpriced-model", message });
  }
  return warnings;
}
