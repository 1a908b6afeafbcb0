// What is wrong with, or missing from, the runs: the objections to a pass that a suite and a canary have in common.
import { counted, excerpt, someOf } from "../../input/plain.js";
import { crashed, hasPassed, isOutcome } from "../../runs/grade.js";
import { bySide, isFault, type Run, SIDES, type Side } from "../../runs/run.js";
import { countAlike, eachAlike, groupedAlike, type RunList, type RunLists, runsWhere } from "../../runs/run-list.js";
import { exactTest } from "../../stats/permutation.js";
import { sampleOf } from "../../stats/sample.js";
import { countOf } from "../../stats/tally.js";
import { type Block, namesIn } from "../blocks.js";
import {
  COST,
  type Context,
  isAdvisory,
  KINDS,
  LATENCY,
  PASS,
  type RunMetric,
  STEPS,
  scoreMetric,
  TOKENS,
} from "../metrics.js";
import { CLEARLY_MORE, NEXT_TO_NOTHING } from "../policy.js";
import type { Table } from "../table.js";
import { objection, type Warning } from "../verdict.js";

type Counts = Record<Side, number>;
export type Names = Record<Side, string>;

const SIDE_NAMES: Names = { baseline: "baseline", candidate: "candidate" };

function firstError(runs: RunList, holds: (run: Run) => boolean = crashed): string {
  const error = runs.find(holds)?.error;
  return error ? ` First error: ${excerpt(String(error.message), 400)}` : "";
}

const sizesOf = (runs: RunLists): Counts => bySide((side) => runs[side].length);

/** Whether the candidate's share of its runs is larger than chance explains, and by over a tenth of them. */
export function exceeds(counts: Counts, of: Counts): boolean {
  const [before, after] = [counts.baseline / of.baseline, counts.candidate / of.candidate];
  if (!(after - before > CLEARLY_MORE.gap)) return false;
  const flags = bySide((side) => sampleOf(Array.from({ length: of[side] }, (_, i) => Number(i < counts[side]))));
  return (after === 1 && before <= 0.5) || exactTest([{ ...flags, weight: 1 }]).worse < CLEARLY_MORE.p;
}

export function clearlyMore(runs: RunLists, holds: (run: Run) => boolean): boolean {
  const counts = bySide((side) => countOf(runs[side], holds));
  return exceeds(counts, sizesOf(runs));
}

/** Reasons why no number of further runs would allow a pass. */
export function hopeless({ baseline, candidate }: RunLists, names = SIDE_NAMES): Warning[] {
  const crashes = countAlike(baseline, crashed);
  if (baseline.length === 0 || candidate.length === 0) return [];
  if (crashes > baseline.length / 2) {
    const count = `${crashes} of the ${names.baseline} version's ${counted(baseline.length, "run")}`;
    return [
      objection(
        "coverage",
        "baseline-crashes",
        `${count} crashed, so there is little to compare with.${firstError(baseline)}`,
      ),
    ];
  }
  if (baseline.some(hasPassed) || candidate.some(hasPassed)) return [];
  const hasFailed = (run: Run): boolean => hasPassed(run) === false;
  const message =
    baseline.some(hasFailed) || candidate.some(hasFailed)
      ? "No run passed on either side, so a drop could not be seen. Check the set-up and what the checks expect."
      : "No run is known to have passed or failed: a check is unknown in each, or they have neither checks nor `passed`.";
  return [objection("checks", "nothing-passed", message + (firstError(baseline) || firstError(candidate)))];
}

const onEachSide = (counts: Counts, names: Names): string =>
  SIDES.map((side) => `${counted(counts[side], `${names[side]} run`)}`).join(" and ");

/** A figure over the runs that did not crash: how many lack it, and the sum and the greatest of the others. */
function summaryOf(table: Table, finished: RunList, metric: RunMetric) {
  if (metric.isGrade)
    return { missing: countAlike(finished, (run) => metric.read(run) === undefined), sum: 0, most: 0 };
  // A crashed run has no amounts.
  const column = table.column(metric);
  let [known, sum, most] = [0, 0, 0];
  for (let row = 0; row < table.runs.length; row++) {
    const value = column.at(row);
    if (Number.isNaN(value)) continue;
    known++;
    sum += value;
    if (value > most) most = value;
  }
  return { missing: finished.length - known, sum, most };
}

type Summaries = Record<Side, ReturnType<typeof summaryOf>>;

function figureWarnings(runs: RunLists, metric: RunMetric, summaries: Summaries, names: Names): Warning[] {
  const missing = bySide((side) => summaries[side].missing);
  const what = metric === PASS ? "whether it passed" : `its ${metric.name}`;
  if (missing.baseline + missing.candidate === 0) return [];
  if (SIDES.every((side) => missing[side] === runs[side].length)) {
    const message = `No run reports ${what}, so that was not compared.`;
    if (metric === PASS) return [];
    // Latency is tested only for those who ask. Many agents have no cost or steps to report.
    const asked = objection("ruled-out", "not-reported", `${message} Report it, or remove its tolerance.`);
    return [metric === LATENCY ? asked : { code: "not-reported", message }];
  }
  const lacking = `${onEachSide(missing, names)} do not report ${metric === PASS ? "whether they passed" : metric.name}`;
  if (exceeds(missing, sizesOf(runs))) {
    const fix = `Make each ${names.candidate} run report ${what}, as the ${names.baseline} version does.`;
    return [objection(metric === PASS ? "checks" : "ruled-out", "stopped-reporting", `${lacking}. ${fix}`)];
  }
  if (metric === PASS && SIDES.some((side) => missing[side] > runs[side].length / 2)) {
    return [
      objection("checks", "missing-values", `${lacking}, which is most of a side. Make each run report ${what}.`),
    ];
  }
  return [{ code: "missing-values", message: `${lacking}, and are left out of that figure.` }];
}

/** Tokens say nothing of a change to a dearer model, so they stand in only for a cost that the baseline lacks too. */
function priceWarning(runs: RunLists, names: Names): Warning {
  const fix = "Add it under prices: in the suite.";
  if (clearlyMore(runs, (run) => run.cost === undefined)) {
    const message = `The ${names.candidate} version uses a model with no known price, so its cost cannot be compared. ${fix}`;
    return objection("ruled-out", "no-price", message);
  }
  const message = `A model has no known price, so tokens are compared, and ${COST.name} only where it is known. ${fix}`;
  return { code: "no-price", message };
}

/** A free model costs nothing, but so does one whose usage is no longer counted. */
function fellToZero(
  { baseline, candidate }: RunLists,
  { name, kind }: RunMetric,
  of: Summaries,
  names: Names,
): Warning[] {
  if (KINDS[kind].scale === "rate" || candidate.length === 0 || of.candidate.missing > 0) return [];
  if (!(of.candidate.most < NEXT_TO_NOTHING * (of.baseline.sum / baseline.length))) return [];
  const message = `Every ${names.candidate} run reports its ${name} as 0, or next to it. Check that it is still measured, and in the same unit. If it is right, name it under gate.advisory.`;
  const isFree = kind === "cost" && !candidate.some(({ cost }) => cost !== 0) && candidate.some(TOKENS.read);
  // A cache can make a reply that much quicker.
  return [
    isFree || kind === "latency" ? { code: "fell-to-zero", message } : objection("ruled-out", "fell-to-zero", message),
  ];
}

/** A rule against a call holds for an agent that has only stopped showing its calls. */
function lostPath({ baseline, candidate }: RunLists, names: Names): Warning[] {
  const hasCalls = ({ tools }: Run): boolean => (tools?.length ?? 0) > 0;
  if (candidate.length === 0 || candidate.some(hasCalls) || countOf(baseline, hasCalls) <= baseline.length / 2)
    return [];
  const rule = Object.keys(candidate.at(0)?.checks ?? {}).find((name) => /^(must_not_call|before):/.test(name));
  if (rule === undefined) return [];
  const message = `No ${names.candidate} run shows a tool call, though most ${names.baseline} runs do, so ${excerpt(rule, 80)} may hold only because calls are unseen. Report every message or call, as the ${names.baseline} version does.`;
  return [objection("checks", "stopped-reporting", message)];
}

/** For each check, how many runs have it, and in how many of those it is unknown. */
function tallyChecks(runs: RunList): Map<string, { runs: number; unknown: number }> {
  const tally = new Map<string, { runs: number; unknown: number }>();
  eachAlike(runs, ({ checks }, count) => {
    for (const name in checks) {
      const counts = tally.get(name) ?? { runs: 0, unknown: 0 };
      if (counts.runs === 0) tally.set(name, counts);
      counts.runs += count;
      if (checks[name] === null) counts.unknown += count;
    }
  });
  return tally;
}

function checkWarnings(runs: RunLists, { repeated }: Context, names: Names): Warning[] {
  const tallies = bySide((side) => tallyChecks(runs[side]));
  const known = bySide((side) => [...tallies[side].keys()].sort());
  if (known.baseline.length > 0 && known.candidate.length === 0 && runs.candidate.length > 0) {
    const message = `The ${names.candidate} runs have no checks, though the ${names.baseline} runs have ${someOf(known.baseline)}. Grade both sides alike.`;
    return [objection("checks", "stopped-reporting", message)];
  }
  const all = [...new Set([...known.baseline, ...known.candidate])];
  const warnings = all.flatMap((name): Warning[] => {
    const unknown = bySide((side) => tallies[side].get(name)?.unknown ?? 0);
    if (unknown.baseline + unknown.candidate === 0) return [];
    const graded = bySide((side) => tallies[side].get(name)?.runs ?? 0);
    const message = `The check ${excerpt(name, 80)} is unknown in ${onEachSide(unknown, names)}`;
    // In production an outcome may take days to arrive, and most users may never give one.
    const awaited = !repeated && isOutcome(name);
    const mostly = SIDES.some((side) => unknown[side] > graded[side] / 2);
    if (awaited || !(mostly || exceeds(unknown, graded))) {
      return [{ code: "unknown-check", message: `${message}, which are left out of it.` }];
    }
    const needs = { max_steps: "the model calls, or `steps`", max_cost: "tokens and prices, or `cost`" }[name];
    const fix = `Record what it needs, ${needs ? `which is ${needs}` : "such as the trace of tool calls"}, or remove it.`;
    return [objection("checks", "unknown-check", `${message}. ${fix}`)];
  });
  const lone = all.filter((name) => !(known.baseline.includes(name) && known.candidate.includes(name)));
  if (lone.length === 0 || SIDES.some((side) => runs[side].length === 0)) return warnings;
  const message = `Only one side has the ${lone.length === 1 ? "check" : "checks"} ${someOf(lone)}, which can count only through the pass rate.`;
  return [...warnings, { code: "one-sided-check", message }];
}

const casesIn = (runs: RunList) => new Set(groupedAlike(runs, (run) => run.case).keys());

/** A score may apply to only some cases, or to a sample of the traffic, so the baseline shows where it is due. */
function scoreWarnings(runs: RunLists, { rules, repeated }: Context, names: Names): Warning[] {
  return [...rules.scores].flatMap(([name, rule]): Warning[] => {
    if (rules.advisory.includes(`score:${name}`)) return [];
    const score = `the score ${excerpt(name, 80)}`;
    const { read } = scoreMetric(name, rule);
    const isKnown = (run: Run): boolean => read(run) !== undefined;
    const stray = SIDES.map((side) =>
      runs[side].find((run) => typeof run.scores?.[name] === "number" && !isKnown(run)),
    );
    const outside = stray.find(Boolean)?.scores?.[name];
    if (outside != null) {
      const message = `A run has ${outside} for ${score}, whose range is ${rule.range.join(" to ")}. Correct the grader, or the range under scores.`;
      return [objection("checks", "score-out-of-range", message)];
    }
    const known = bySide((side) => runs[side].filter(isKnown));
    if (SIDES.some((side) => runs[side].length === 0)) return [];
    if (known.baseline.length + known.candidate.length === 0) {
      const message = `No run has ${score}, so it was not compared. Report it under that name, or remove it from scores in a change of its own.`;
      // A canary takes over the gate's scores, some of which only a suite's checks can give.
      return [repeated ? objection("checks", "not-reported", message) : { code: "not-reported", message }];
    }
    const scored = casesIn(known.candidate);
    const ran = casesIn(runs.candidate);
    const lostCase = known.baseline.some((run) => ran.has(run.case) && !scored.has(run.case));
    const missing = bySide((side) => runs[side].length - known[side].length);
    const having = `${onEachSide(sizesOf(known), names)} have ${score}`;
    if (lostCase || exceeds(missing, sizesOf(runs))) {
      return [
        objection(
          "checks",
          "stopped-reporting",
          `${having}. Make the ${names.candidate} version report it, under that name, wherever the ${names.baseline} version does.`,
        ),
      ];
    }
    const isNull = (run: Run): boolean => run.scores?.[name] === null;
    const isPartial = known.baseline.length === 0 || (repeated && SIDES.some((side) => runs[side].some(isNull)));
    return isPartial ? [{ code: "missing-values", message: `Only ${having}. The others are left out of it.` }] : [];
  });
}

/** What is wrong with, or missing from, runs that are evidence. */
export function evidenceWarnings(tables: Record<Side, Table>, context: Context, names = SIDE_NAMES): Warning[] {
  const runs = bySide((side) => tables[side].runs);
  const finished = bySide((side) => runsWhere(runs[side], (run) => !crashed(run)));
  const crashes = bySide((side) => runs[side].length - finished[side].length);
  const warnings = hopeless(runs, names);
  if (warnings.length === 0 && crashes.baseline + crashes.candidate > 0) {
    const error = firstError(crashes.candidate > 0 ? runs.candidate : runs.baseline);
    const message = `${onEachSide(crashes, names)} crashed. They count as failures, and are left out of cost and steps.`;
    warnings.push({ code: "crashes", message: message + error });
  }
  if (finished.baseline.length + finished.candidate.length === 0) return warnings;
  if (context.tokens && !isAdvisory(COST, context.rules)) warnings.push(priceWarning(finished, names));
  const { latency } = context.rules.tolerance;
  const figures = [PASS, context.tokens ? TOKENS : COST, STEPS, ...(latency === undefined ? [] : [LATENCY])];
  return [
    ...warnings,
    ...figures
      .filter((metric) => !isAdvisory(metric, context.rules))
      .flatMap((metric) => {
        const summaries = bySide((side) => summaryOf(tables[side], finished[side], metric));
        return [figureWarnings, fellToZero].flatMap((warn) => warn(finished, metric, summaries, names));
      }),
    ...checkWarnings(finished, context, names),
    ...lostPath(finished, names),
    ...scoreWarnings(finished, context, names),
  ];
}

/** Counts the attempts lost to a provider or the harness. `consequence` says why that prevents a pass, if it does. */
export function faultWarnings(attempts: RunLists, consequence: string | undefined, names = SIDE_NAMES): Warning[] {
  const faults = bySide((side) => countAlike(attempts[side], isFault));
  if (faults.baseline + faults.candidate === 0) return [];
  const count = `${onEachSide(faults, names)} failed through no fault of the agent, and count against neither side.`;
  const isOwn = exceeds(faults, sizesOf(attempts));
  const error =
    (isOwn ? ` The ${names.candidate} has clearly more of them, so the change may be the cause.` : "") +
    firstError(faults.candidate > 0 ? attempts.candidate : attempts.baseline, isFault);
  return [
    consequence
      ? objection("coverage", "faults", `${count} ${consequence}${error}`)
      : { code: "faults", message: count + error },
  ];
}

export function gradedAlike(blocks: readonly Block[]): string {
  const { length } = namesIn(blocks, "checks");
  return length > 0 ? `Both sides were graded, by ${counted(length, "check")} in all.` : "Both sides were graded.";
}
