// How each case moved in the figures that the verdict flags, so that a block on cost or a score also leads to its cases.

import { COST, checkMetric, isAmount, KINDS, LATENCY, PASS, STEPS, scoreName, TOKENS } from "../../compare/metrics.js";
import type { FigureKind, Row, Verdict } from "../../compare/verdict.js";
import { bySide, isFault, type Run, weightOf } from "../../runs/run.js";
import type { RunList, RunLists } from "../../runs/run-list.js";
import { grouped } from "../../stats/tally.js";
import { unformatted } from "../document.js";
import { figure } from "../figures.js";
import { gotWorse, isPassRate, metricTitle, towardsWorse } from "../metrics.js";
import { urgency } from "../tables.js";

const MOST_FIGURES = 8;
const MOST_NOTES = 2;
const AMOUNTS = [COST, TOKENS, STEPS, LATENCY];
/** Causes before effects: a skipped tool also lowers the pass rate, and more steps also cost more. */
const ORDER: FigureKind[] = ["check", "pass", "reliability", "score", "cost", "tokens", "steps", "runaways", "latency"];

export interface Flagged {
  /** The rows that flag it, the most urgent first. */
  rows: [Row, ...Row[]];
  title: string;
  /** Its value in one run, in the units that are shown. */
  read(run: Run): number | undefined;
}

export const isRate = ({ rows: [{ kind }] }: Flagged): boolean => KINDS[kind].scale === "rate";

function readerOf({ kind, metric }: Row): Flagged["read"] {
  if (kind === "score") return (run) => run.scores?.[scoreName(metric)] ?? undefined;
  const amount = AMOUNTS.find((one) => one.kind === kind);
  if (amount) return amount.read;
  const { read } = kind === "check" ? checkMetric(metric) : PASS;
  return (run) => {
    const failed = read(run);
    return failed === undefined ? undefined : 1 - failed;
  };
}

/** The figure of a single case that stands for the row's. */
function inOneCase(row: Row): Row {
  if (row.kind === "runaways") return { ...row, kind: "steps", metric: "steps" };
  return isPassRate(row) ? { ...row, kind: "pass", metric: "pass^1" } : row;
}

/** What blocks, and then what is suspicious. */
export function flaggedFigures({ rows }: Verdict): Flagged[] {
  const flagged = rows
    .filter((row) => (gotWorse(row) || row.suspicious) && ORDER.includes(row.kind))
    .sort((a, b) => urgency(a) - urgency(b) || ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind))
    .map(inOneCase);
  return [...grouped(flagged, ({ kind, metric }) => `${kind} ${metric}`).values()]
    .slice(0, MOST_FIGURES)
    .map((same) => {
      const [{ kind, metric }] = same as [Row];
      const title = unformatted(metricTitle({ kind, metric, per: isAmount({ kind }) ? "run" : undefined }));
      return { rows: same as [Row], title, read: readerOf(same[0] as Row) };
    });
}

function meanOf(runs: RunList, read: Flagged["read"]): number {
  let [sum, total] = [0, 0];
  for (const run of runs) {
    const value = isFault(run) ? undefined : read(run);
    if (value === undefined) continue;
    sum += value * weightOf(run);
    total += weightOf(run);
  }
  return sum / total;
}

export interface Worsening {
  /** For each flagged figure, how much worse it is here. 0 if that is within the tolerance. */
  sizes: number[];
  /** The most urgent figure that is flagged for this case or above it, if the case is worse in that. */
  lead?: Flagged;
  /** "Cost per run $0.010 → $0.019". The squares already show the rates. */
  notes: string[];
}

export function worseningOf(
  figures: readonly Flagged[],
  sides: RunLists,
  names: Partial<Record<Row["scope"], string>>,
): Worsening {
  const moves = figures.map((flagged) => {
    const row = flagged.rows.find(({ scope, name }) => scope === "overall" || name === names[scope]);
    if (!row) return { flagged, size: 0 };
    const { baseline, candidate } = bySide((side) => meanOf(sides[side], flagged.read));
    const size = towardsWorse(row) * (candidate - baseline);
    const tolerated = (row.tolerance ?? 0) * (isAmount(row) ? baseline : 1);
    const note = `${flagged.title} ${figure(row.kind, baseline || 0)} → ${figure(row.kind, candidate || 0)}`;
    return { flagged, row, note, size: size > tolerated + 1e-12 ? size : 0 };
  });
  const urgencies = moves.map(({ row }) => (row ? urgency(row) : Infinity));
  const urgent = moves.filter((_, i) => urgencies[i] === Math.min(...urgencies));
  // Where quality fell, those cases are the ones to read, and a rise in cost everywhere would bury them.
  const quality = urgent.filter(({ row }) => row && !isAmount(row));
  return {
    sizes: moves.map(({ size }) => size),
    lead: (quality.length > 0 ? quality : urgent).find(({ size }) => size > 0)?.flagged,
    notes: moves
      .flatMap(({ flagged, note, size }) => (note && size > 0 && !isRate(flagged) ? note : []))
      .slice(0, MOST_NOTES),
  };
}
