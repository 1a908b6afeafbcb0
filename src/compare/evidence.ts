import { counted, excerpt, someOf } from "../input/plain.js";
import { isFault, type Run, SIDES, type Side } from "../runs/run.js";
import { exactTest } from "../stats/exact.js";
import { sampleOf, sumOf } from "../stats/sample.js";
import {
  COST,
  checkNames,
  crashed,
  hasPassed,
  isOutcome,
  LATENCY,
  type Metric,
  PASS,
  STEPS,
  TOKENS,
} from "./metric.js";
import { bySide, tidy } from "./rows.js";
import type { Context } from "./tests.js";
import type { Totals, Warning } from "./verdict.js";

export type Runs = Record<Side, readonly Run[]>;
export type Names = Record<Side, string>;

export const SIDE_NAMES: Names = { baseline: "baseline", candidate: "candidate" };

export function obstacle(code: string, message: string): Warning {
  return { code, message, preventsPass: true };
}

export function countOf<T>(items: readonly T[], holds: (item: T) => unknown): number {
  return sumOf(items, (item) => (holds(item) ? 1 : 0));
}

export function totalsOf(attempts: readonly Run[]): Totals {
  const faults = countOf(attempts, isFault);
  const priced = attempts.some(({ cost }) => typeof cost === "number");
  return {
    runs: attempts.length - faults,
    crashes: countOf(attempts, crashed),
    faults,
    cost: priced ? tidy(sumOf(attempts, ({ cost }) => cost ?? 0)) : null,
  };
}

export function firstError(runs: readonly Run[], holds: (run: Run) => boolean = crashed): string {
  const error = runs.find(holds)?.error;
  return error ? ` First error: ${excerpt(String(error.message), 400)}` : "";
}

/** Whether `holds` is true of the candidate's runs more often than chance explains, and by over a tenth of them. */
export function clearlyMore(runs: Runs, holds: (run: Run) => boolean): boolean {
  const { baseline, candidate } = bySide((side) => sampleOf(runs[side].map((run) => Number(holds(run)))));
  if (baseline.n === 0 || candidate.mean - baseline.mean <= 0.1) return false;
  return (candidate.mean === 1 && baseline.mean <= 0.5) || exactTest([{ baseline, candidate, weight: 1 }]).worse < 0.01;
}

/** Reasons why no number of further runs would allow a pass. */
export function hopeless({ baseline, candidate }: Runs, names = SIDE_NAMES): Warning[] {
  const crashes = countOf(baseline, crashed);
  if (baseline.length === 0 || candidate.length === 0) return [];
  if (crashes > baseline.length / 2) {
    const count = `${crashes} of the ${names.baseline} version's ${counted(baseline.length, "run")}`;
    return [
      obstacle("baseline-crashes", `${count} crashed, so there is little to compare with.${firstError(baseline)}`),
    ];
  }
  if (baseline.some(hasPassed) || candidate.some(hasPassed)) return [];
  const all = baseline.concat(candidate);
  const message = all.some((run) => hasPassed(run) === false)
    ? "No run passed on either side, so a drop could not be seen. Check the set-up and what the checks expect."
    : "No run says whether it passed. Give each run `passed`, or checks with known results.";
  return [obstacle("nothing-passed", message + firstError(all))];
}

const onEachSide = (counts: Record<Side, number>, names: Names): string =>
  SIDES.map((side) => `${counted(counts[side], `${names[side]} run`)}`).join(" and ");

function figureWarnings(runs: Runs, metric: Metric, names: Names): Warning[] {
  const lacks = (run: Run): boolean => metric.read(run) === undefined;
  const missing = bySide((side) => countOf(runs[side], lacks));
  const what = metric === PASS ? "whether it passed" : `its ${metric.name}`;
  if (missing.baseline + missing.candidate === 0) return [];
  if (SIDES.every((side) => missing[side] === runs[side].length)) {
    const message = `No run reports ${what}, so that was not compared.`;
    return metric === PASS ? [] : [{ code: "not-reported", message }];
  }
  const lacking = `${onEachSide(missing, names)} do not report ${metric === PASS ? "whether they passed" : metric.name}`;
  if (clearlyMore(runs, lacks)) {
    const fix = `Make each ${names.candidate} run report ${what}, as the ${names.baseline} version does.`;
    return [obstacle("stopped-reporting", `${lacking}. ${fix}`)];
  }
  if (metric === PASS && SIDES.some((side) => missing[side] > runs[side].length / 2)) {
    return [obstacle("missing-values", `${lacking}, which is most of a side. Make each run report ${what}.`)];
  }
  return [{ code: "missing-values", message: `${lacking}, and are left out of that figure.` }];
}

function checkWarnings(runs: Runs, { repeated }: Context, names: Names): Warning[] {
  const known = bySide((side) => checkNames(runs[side]));
  if (known.baseline.length > 0 && known.candidate.length === 0 && runs.candidate.length > 0) {
    const message = `The ${names.candidate} runs have no checks, though the ${names.baseline} runs have ${someOf(known.baseline)}. Grade both sides alike.`;
    return [obstacle("stopped-reporting", message)];
  }
  const all = [...new Set([...known.baseline, ...known.candidate])];
  const warnings = all.flatMap((name): Warning[] => {
    const isUnknown = (run: Run): boolean => run.checks?.[name] === null;
    const unknown = bySide((side) => countOf(runs[side], isUnknown));
    if (unknown.baseline + unknown.candidate === 0) return [];
    const graded = bySide((side) => runs[side].filter((run) => Object.hasOwn(run.checks ?? {}, name)));
    const message = `The check ${excerpt(name, 80)} is unknown in ${onEachSide(unknown, names)}`;
    // In production an outcome may take days to arrive, and most users may never give one.
    const awaited = !repeated && isOutcome(name);
    const mostly = unknown.candidate > graded.candidate.length / 2 || unknown.baseline > graded.baseline.length / 2;
    if (awaited || !(mostly || clearlyMore(graded, isUnknown))) {
      return [{ code: "unknown-check", message: `${message}, which are left out of it.` }];
    }
    const fix = "Record what it needs, such as the trace of tool calls, or remove it.";
    return [obstacle("unknown-check", `${message}. ${fix}`)];
  });
  const lone = all.filter((name) => !(known.baseline.includes(name) && known.candidate.includes(name)));
  if (lone.length === 0 || SIDES.some((side) => runs[side].length === 0)) return warnings;
  const message = `Only one side has the ${lone.length === 1 ? "check" : "checks"} ${someOf(lone)}, which can count only through the pass rate.`;
  return [...warnings, { code: "one-sided-check", message }];
}

/** What is wrong with, or missing from, runs that are evidence. */
export function evidenceWarnings(runs: Runs, context: Context, names = SIDE_NAMES): Warning[] {
  const finished = bySide((side) => runs[side].filter((run) => !crashed(run)));
  const crashes = bySide((side) => runs[side].length - finished[side].length);
  const warnings = hopeless(runs, names);
  if (warnings.length === 0 && crashes.baseline + crashes.candidate > 0) {
    const error = firstError(crashes.candidate > 0 ? runs.candidate : runs.baseline);
    const message = `${onEachSide(crashes, names)} crashed. They count as failures, and are left out of cost and steps.`;
    warnings.push({ code: "crashes", message: message + error });
  }
  if (finished.baseline.length + finished.candidate.length === 0) return warnings;
  if (context.spend === TOKENS) {
    const message = `A model has no known price, so tokens are compared in place of ${COST.name}. Add it under prices: in the suite.`;
    warnings.push({ code: "no-price", message });
  }
  const figures = [PASS, context.spend, STEPS, ...(context.rules.tolerance.latency === undefined ? [] : [LATENCY])];
  return [
    ...warnings,
    ...figures.flatMap((metric) => figureWarnings(finished, metric, names)),
    ...checkWarnings(finished, context, names),
  ];
}

/** Counts the attempts lost to a provider or the harness. `consequence` says why that prevents a pass, if it does. */
export function faultWarnings(attempts: Runs, consequence: string | undefined, names = SIDE_NAMES): Warning[] {
  const faults = bySide((side) => countOf(attempts[side], isFault));
  if (faults.baseline + faults.candidate === 0) return [];
  const count = `${onEachSide(faults, names)} failed through no fault of the agent, and count against neither side.`;
  const error = firstError(faults.candidate > 0 ? attempts.candidate : attempts.baseline, isFault);
  return [
    consequence ? obstacle("faults", `${count} ${consequence}${error}`) : { code: "faults", message: count + error },
  ];
}

export const inPoints = (share: number): string => `${Number((100 * share).toFixed(1))}pt`;

/** `more` says how to get the evidence. */
export function ruleOutWarnings(hidden: number | undefined, ruleOut: number, more: string): Warning[] {
  if (hidden === undefined || hidden < ruleOut) return [];
  const message = `The pass rate could have dropped by up to ${inPoints(hidden)}, and a pass must rule out ${inPoints(ruleOut)}.`;
  return [obstacle("not-ruled-out", `${message} ${more}`)];
}
