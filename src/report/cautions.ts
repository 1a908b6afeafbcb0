import type { ClaimName, Verdict, Warning } from "../compare/verdict.js";
import { excerpt } from "../input/plain.js";
import { grouped } from "../stats/tally.js";
import { joined, listed, markOf, named, type Phrase } from "./document.js";
import { pointsAtMost } from "./figures.js";
import { IN_FIRST_LINE, inWords, LONGEST_MESSAGE, widestFirst } from "./headline.js";

const PER_PASSED_RUN =
  "Cost per passed run is all that was spent, divided by the runs that passed. Where the pass rate rose, cost, steps " +
  "and latency are judged that way, since a run that gives up early is cheap.";

const CLAIM_TITLES: Record<ClaimName, string> = {
  versions: "Right versions",
  coverage: "Complete results",
  checks: "Checks decided",
  "no-regression": "No regression",
  "ruled-out": "Large drop ruled out",
};

/** What a pass needs, each with its mark, and with its evidence if `detailed`. */
export function checklist({ claims, rows, skipped, status }: Verdict, detailed: boolean): Phrase[] {
  // That no test rejected deserves no tick where there was nothing to test.
  const compared = skipped || rows.some((row) => row.status !== "unknown");
  return claims.map(({ name, held, detail }) => {
    // Its detail asks for more runs, which cannot undo a regression.
    const isMoot = name === "ruled-out" && !held && status === "regression";
    const why = detailed
      ? `: ${isMoot ? "The regression settles the verdict." : excerpt(detail, LONGEST_MESSAGE)}`
      : "";
    if (name === "no-regression" && !held) return [{ mark: "regression" }, ` Regression found${why}`];
    const isShown = held && (name !== "no-regression" || compared);
    return [
      { mark: isShown ? "held" : "unknown" },
      ` ${CLAIM_TITLES[name]}${detailed && !isShown ? " (not shown)" : ""}${why}`,
    ];
  });
}

/** The first `limit` phrases, and a last one that counts the others. */
export function atMost(phrases: Phrase[], limit: number): Phrase[] {
  const more = phrases.length - limit;
  return more > 0 ? [...phrases.slice(0, limit), [`${more} more, in verdict.json.`]] : phrases;
}

/** What prevents a pass, and the errors that may explain a block. */
function isUrgent({ preventsPass, code }: Warning, { status, totals }: Verdict): boolean {
  if (code === "crashes") return status === "regression" && totals.candidate.crashes > totals.baseline.crashes;
  return preventsPass || code === "failure-burst" || code === "near-floor" || code.endsWith("does-not-start");
}

/** What is missing, what still looks worse, and what the change does to the suite itself. */
export function cautions(verdict: Verdict, limit: number, accepted = false): Phrase[] {
  const missing = verdict.warnings
    .filter((warning) => isUrgent(warning, verdict))
    .map((warning) => [excerpt(warning.message, LONGEST_MESSAGE)]);
  const suspicious = verdict.rows.filter((row) => markOf(row) === "suspicious").toSorted(widestFirst);
  const places = [...grouped(suspicious, ({ scope, name }) => `${scope} ${name}`).values()];
  const unproven = listed(
    places.map((rows) => inWords(rows, verdict)),
    5,
  );
  const changes = (verdict.suite?.changes ?? []).map((change) => [excerpt(change, LONGEST_MESSAGE)]);
  return [
    ...atMost(missing, limit),
    ...(suspicious.length > 0 && (accepted || verdict.status !== "regression")
      ? [[{ strong: ["Suspicious, but not proven:"] }, " ", ...unproven, "."]]
      : []),
    ...(changes.length > 0 ? [[{ strong: ["Suite changed:"] }, " ", ...joined(atMost(changes, limit), " ")]] : []),
  ];
}

/** The warnings that `cautions` leaves out. */
export function notes(verdict: Verdict): Phrase[] {
  const hidden = verdict.rows.filter((row) => row.scope === "category" && row.couldHide);
  const sizes = hidden
    .toSorted((a, b) => (b.couldHide ?? 0) - (a.couldHide ?? 0))
    .map((row) => [`${pointsAtMost(row.couldHide ?? 0)} in `, named(row.name ?? "")]);
  return [
    ...(verdict.status === "pass" && sizes.length > 0
      ? [["Drops in pass rate that could still be hiding: up to ", ...listed(sizes, 8), "."]]
      : []),
    ...(verdict.rows.some((row) => row.perPassedRun && row.kind !== "latency") ? [[PER_PASSED_RUN]] : []),
    ...verdict.warnings
      .filter((warning) => !isUrgent(warning, verdict) && !IN_FIRST_LINE.includes(warning.code))
      .map((warning) => [excerpt(warning.message, LONGEST_MESSAGE)]),
  ];
}
