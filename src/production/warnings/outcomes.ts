// An outcome that is named wrongly, or that the canary stops reporting, must not leave a verdict looking sound.

import type { Warning } from "../../compare/verdict.js";
import { objection } from "../../compare/verdict.js";
import { clearlyMore } from "../../compare/warnings/evidence.js";
import { counted, excerpt } from "../../input/plain.js";
import { bySide, type Run, startOf } from "../../runs/run.js";
import type { RunList, RunLists } from "../../runs/run-list.js";
import type { Outcome } from "../../suite/canary.js";
import { mask } from "../../trace/mask.js";
import type { OutcomeFile } from "../grade/outcomes.js";
import type { Census } from "../read/census.js";
import type { TrafficSettings } from "../settings.js";
import { attributesFound } from "./input.js";

const MANY_ROWS = 20;
const LIKE_AN_OUTCOME = /outcome|resol|success|feedback|score|rating/i;

const isSettled = (run: Run, { wait }: Outcome): boolean => wait === undefined || Date.now() - startOf(run) >= wait;

function wasSeen({ joined, outcomes, recorded }: Census, name: string, index: number): boolean {
  if (joined.has(name) || (outcomes >> (2 * index)) & 3) return true;
  return recorded.some((run) => typeof run.checks?.[`outcome:${name}`] === "boolean");
}

function whyNotSeen({ attribute, score, file }: Outcome, rows: OutcomeFile | undefined, { found }: Census): string {
  if (score !== undefined) return `No trace has the score ${score}.`;
  if (!rows) return `No span has a value for ${attribute}. ${attributesFound(found, LIKE_AN_OUTCOME)}`;
  const example = rows.trace.keys().next().value ?? rows.conversation.keys().next().value;
  if (example === undefined) return `${file} has no values yet.`;
  return `No row of ${file} has the trace or conversation id of a run. Its ids look like ${excerpt(mask(example), 60)}.`;
}

export function outcomeWarnings(
  census: Census,
  { block }: TrafficSettings,
  files: Map<string, OutcomeFile>,
  runs: RunList,
): Warning[] {
  return Object.entries(block.outcomes ?? {}).flatMap(([name, outcome], index) => {
    const warnings: Warning[] = [];
    const invalid = census.found.invalidOutcomes.get(name);
    if (invalid !== undefined) {
      const message = `The outcome ${name} has values such as "${excerpt(mask(invalid), 40)}", which were taken as unknown.`;
      warnings.push({ code: "strange-outcome", message: `${message} Check its direction in the suite.` });
    }
    const rows = files.get(name);
    if (rows?.broken) {
      const [code, state] = rows.malformed
        ? ["malformed-outcomes", `has ${counted(rows.malformed, "malformed line")}`]
        : ["outcome-not-found", "is empty"];
      const fix = "Export it again. If it has no rows yet, write its header, or [] for JSON.";
      return [objection("checks", code, `${outcome.file} ${state}, so the outcome ${name} is not known. ${fix}`)];
    }
    if (rows?.malformed) {
      const message = `Skipped ${counted(rows.malformed, "malformed line")} of ${outcome.file}.`;
      warnings.push({ code: "malformed-outcomes", message });
    }
    if (!wasSeen(census, name, index) && runs.some((run) => isSettled(run, outcome))) {
      const message = `The outcome ${name} was never seen. ${whyNotSeen(outcome, rows, census)}`;
      // A rare bad event may well not have happened yet, but many rows that match no run have the wrong ids.
      const unmatched = (rows?.trace.size ?? 0) + (rows?.conversation.size ?? 0);
      warnings.push(
        outcome.missing === "good" && unmatched < MANY_ROWS
          ? { code: "outcome-not-found", message }
          : objection("checks", "outcome-not-found", message),
      );
    }
    return warnings;
  });
}

/** The comparator cannot tell a late outcome that is still awaited from one that the canary no longer gives. */
export function droppedOutcomes(runs: RunLists, { block }: TrafficSettings): Warning[] {
  return Object.entries(block.outcomes ?? {}).flatMap(([name, outcome]) => {
    if (outcome.wait === undefined) return [];
    const settled = bySide((side) => runs[side].filter((run) => isSettled(run, outcome)));
    if (!clearlyMore(settled, (run) => run.checks?.[`outcome:${name}`] === null)) return [];
    const message = `Clearly more canary runs than stable ones lack the outcome ${name}, although its wait is over.`;
    return objection("checks", "stopped-reporting", `${message} Record it for both versions alike.`);
  });
}
