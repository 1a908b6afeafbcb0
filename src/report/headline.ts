// The first line of every report: the verdict in a sentence.

import { isAmount, KINDS } from "../compare/metrics.js";
import type { FigureKind, Row, Verdict } from "../compare/verdict.js";
import { counted, excerpt } from "../input/plain.js";
import { EITHER_VERSION } from "../runs/grade.js";
import { bothBases, hasTwoBases, runsChecked } from "./bases.js";
import { joined, listed, markOf, named, type Phrase, unformatted } from "./document.js";
import { percent, pointsAtMost } from "./figures.js";
import {
  finding,
  gotWorse,
  harm,
  isBelowFloor,
  isCheck,
  isOutcomeOrPart,
  isPassRate,
  movement,
  overallRow,
  sideNames,
} from "./metrics.js";

export interface Headline {
  /** "Blocked", "Passed". */
  word: string;
  sentence: Phrase;
  aside: Phrase;
}

const SCOPES = ["overall", "category", "case"];
export const IN_FIRST_LINE = ["some-cases", "some-commits", "not-committed", "edit-on-both-sides", "sides-swapped"];
export const LONGEST_MESSAGE = 700;

export function widestFirst(a: Row, b: Row): number {
  return SCOPES.indexOf(a.scope) - SCOPES.indexOf(b.scope) || harm(b) - harm(a);
}

/** The few rows that tell the story. A skipped tool also lowers the pass rate, so only the cause is named. */
function tellingRows(rows: readonly Row[]): Row[] {
  const sorted = rows.toSorted(widestFirst);
  const first = (...kinds: FigureKind[]): Row | undefined => sorted.find(({ kind }) => kinds.includes(kind));
  const outcome = sorted.find((row) => isCheck(row) && isOutcomeOrPart(row.metric));
  const paths = sorted.filter((row) => isCheck(row) && !isOutcomeOrPart(row.metric));
  const path = paths.find((row) => row.scope === paths[0]?.scope && row.metric.startsWith("must_")) ?? paths[0];
  const subject = ({ metric }: Row): string => metric.split(":")[1] ?? metric;
  const rate = sorted.find((row) => row.kind === "pass" || row === outcome);
  const passRate = sorted.find((row) => row.kind === "pass" && row.scope === rate?.scope && row.name === rate.name);
  const amounts = (Object.keys(KINDS) as FigureKind[]).filter((kind) => isAmount({ kind }));
  const telling = [
    first("start"),
    path,
    path ? outcome : (passRate ?? rate ?? first("reliability")),
    first("score"),
    ...amounts.map((kind) => first(kind)),
    first("steps") ? undefined : first("runaways"),
    path && paths.find((row) => subject(row) !== subject(path)),
  ];
  return [...new Set([...sorted.filter(isBelowFloor), ...telling])].filter((row) => row !== undefined).slice(0, 4);
}

export function inWords(rows: readonly Row[], verdict: Verdict): Phrase {
  const clauses = tellingRows(rows).map((row) => finding(row, verdict));
  return joined(clauses, ", ", ", and ");
}

/** Names the categories that got worse, if they are only some and the sentence has not named them. */
function whereItShows({ rows }: Verdict): Phrase | false {
  const categories = rows.filter((row) => row.scope === "category");
  const worse = new Set(categories.filter((row) => row.status === "regression").map((row) => row.name ?? ""));
  const told = tellingRows(rows.filter((row) => row.status === "regression")).map((row) => row.name);
  const isNews =
    [...worse].some((name) => !told.includes(name)) && categories.some((row) => !worse.has(row.name ?? ""));
  return isNews && ["It shows most clearly in ", ...listed(Array.from(worse, (name) => [named(name)])), "."];
}

/** The check behind a fall in the pass rate, if the sentence names none. */
function whatFails(verdict: Verdict): Phrase | false {
  const told = tellingRows(verdict.rows.filter(gotWorse));
  const rate = told.find(isPassRate);
  if (!rate || told.some((row) => isCheck(row) && row.metric !== "outcome")) return false;
  const place = rate.scope === "category" ? rate.name : undefined;
  const [worst] = verdict.rows
    .filter((row) => isCheck(row) && row.name === place && row.metric !== "outcome" && !row.advice && harm(row) > 0)
    .sort(widestFirst);
  if (!worst) return false;
  const [before, after] = [worst.baseline, worst.candidate].map((held) => percent(1 - (held ?? 0)));
  const base = runsChecked(worst, verdict.rows);
  return [
    "The check ",
    named(worst.metric),
    ` fails in ${after} of ${base} (${sideNames(verdict).baseline}: ${before}).`,
  ];
}

function blocked(verdict: Verdict): Headline {
  const rows = verdict.rows.filter((row) => row.status === "regression");
  const cases = new Set(rows.filter((row) => row.scope === "case").map((row) => row.name)).size;
  const outcome = overallRow(verdict, "check", "outcome") ?? overallRow(verdict, "pass");
  const outcomesHeld =
    outcome?.status === "unchanged" &&
    !verdict.warnings.some(({ code }) => code === "no-outcome") &&
    !verdict.rows.some(
      (row) =>
        ["regression", "suspicious"].includes(markOf(row)) &&
        (outcome.metric === "outcome"
          ? row.metric.startsWith("outcome") || isOutcomeOrPart(row.metric)
          : !isAmount(row)),
    );
  const aside = [
    outcomesHeld && rows.some(gotWorse) && ["Outcomes show no clear change."],
    !rows.some(gotWorse) && ["This change alone shows no clear drop, but a floor holds whatever the baseline does."],
    whatFails(verdict),
    verdict.drift !== undefined && [
      `The agent is as it was on ${sideNames(verdict).baseline}, so look to its provider or another service that it calls.`,
    ],
    whereItShows(verdict),
    cases > 1 && [`${counted(cases, "case")} got worse.`],
  ];
  return {
    word: verdict.mode === "canary" ? "Roll back" : verdict.drift ? "Drift" : "Blocked",
    sentence: [...inWords(rows, verdict), "."],
    aside: joined(
      aside.filter((part) => part !== false),
      " ",
    ),
  };
}

function passed(verdict: Verdict): Headline {
  const rate = overallRow(verdict, "pass");
  const aside: string[] = [];
  if (rate?.status === "improvement" && rate.baseline !== null && rate.candidate !== null) {
    const either = overallRow(verdict, "check", EITHER_VERSION);
    const rise = `The pass rate rose from ${percent(rate.baseline)} to ${percent(rate.candidate)}`;
    aside.push(
      either && either.status !== "improvement"
        ? `${rise}, but by checks that this change edits: review the new expectations.`
        : `${rise}.`,
    );
  }
  const cost = overallRow(verdict, "cost") ?? overallRow(verdict, "tokens");
  const amount = cost?.kind === "cost" ? "Cost" : "Tokens";
  const per = cost && hasTwoBases(cost, verdict.rows) ? ` per ${cost.perPassedRun ? "passed run" : "run"}` : "";
  if (cost?.perPassedRun) {
    const [perRun] = bothBases(cost, verdict.rows);
    aside.push(`${amount} per run ${movement(perRun)}, and ${cost.kind}${per} ${movement(cost)}.`);
  } else if (cost?.status === "improvement") {
    aside.push(`${amount}${per} ${movement(cost)}.`);
  }
  const rises = verdict.rows.filter(
    (row) =>
      row.scope === "overall" && row.kind !== "latency" && markOf(row) === "ungated" && row.advice && harm(row) > 0,
  );
  if (rises.length > 0) aside.push(`Not gated: ${unformatted(listed(rises.map((row) => finding(row, verdict))))}.`);
  const bounds = [
    rate?.couldHide && `drop in pass rate of more than ${pointsAtMost(rate.couldHide)}`,
    !cost?.advice && cost?.couldHide && `rise in ${cost.kind}${per} of more than ${Math.ceil(100 * cost.couldHide)}%`,
  ].filter(Boolean);
  if (bounds.length > 0) aside.push(`A ${bounds.join(" and a ")} ${bounds.length > 1 ? "are" : "is"} ruled out.`);
  if (verdict.step) aside.push(`The runs since this step began, at ${excerpt(verdict.step.since)}, pass too.`);
  const sentence = [
    verdict.drift ? `no drift since ${sideNames(verdict).baseline} was found.` : "no regression was found.",
  ];
  return { word: "Passed", sentence, aside: [aside.join(" ")] };
}

/** What a reader of the first line alone would wrongly take for granted. */
function limitsOf({ warnings }: Verdict): string[] {
  return warnings.flatMap(({ code, message, preventsPass }) => {
    if (code === "same-code") return "Both sides are the same code.";
    if (code === "same-results") return "Both files hold the very same results.";
    return IN_FIRST_LINE.includes(code) && !preventsPass ? excerpt(message) : [];
  });
}

export function headline(verdict: Verdict): Headline {
  const { sentence, ...rest } = statusInWords(verdict);
  return { ...rest, sentence: [...sentence, ...limitsOf(verdict).map((limit) => ` ${limit}`)] };
}

function statusInWords(verdict: Verdict): Headline {
  if (verdict.skipped && verdict.status === "pass") {
    const sentence = ["nothing that the agent depends on has changed, so no trials were run."];
    return { word: "Skipped", sentence, aside: [] };
  }
  if (verdict.status === "regression") return blocked(verdict);
  if (verdict.status === "pass") return passed(verdict);
  if (verdict.warnings.some(({ code }) => code === "baseline-does-not-start")) {
    return { word: "Inconclusive", sentence: ["the baseline does not start, so nothing was compared."], aside: [] };
  }
  const aside = verdict.wait ? [excerpt(verdict.wait.message, LONGEST_MESSAGE)] : [];
  if (verdict.drift?.since === null)
    return { word: "Inconclusive", sentence: ["there is nothing to compare with yet."], aside: [] };
  const next =
    verdict.mode === "canary"
      ? "to widen or to roll back"
      : verdict.drift
        ? "to rule out drift"
        : "to pass or to block";
  return { word: "Inconclusive", sentence: [`there is not enough evidence ${next}.`], aside };
}

export function headlinePhrase(verdict: Verdict, accepted = false): Phrase {
  const { word, sentence, aside } = headline(verdict);
  return [
    { strong: [`${accepted ? "Accepted" : word}: `, ...sentence] },
    ...(aside.join("") === "" ? [] : [" ", ...aside]),
  ];
}
