import { ESTIMATORS } from "../../compare/metrics.js";
import type { Verdict } from "../../compare/verdict.js";
import { bySide, SIDES, type Side } from "../../runs/run.js";
import type { RunList, RunLists } from "../../runs/run-list.js";
import { percent } from "../figures.js";
import { overallRow, sideNames } from "../metrics.js";
import { section } from "./blocks.js";
import { across, chart, polyline, rounded, upwards } from "./chart.js";
import { groupRuns, stateOf } from "./grouping.js";
import { type Content, html } from "./markup.js";

const LARGEST_K = 16;

type Curve = keyof typeof ESTIMATORS;
type Curves = Record<Side, Record<Curve, number[]>>;

function curves(most: number, value: (side: Side, curve: Curve, k: number) => number): Curves {
  const line = (side: Side, curve: Curve) => Array.from({ length: most }, (_, i) => value(side, curve, i + 1));
  return bySide((side) => ({ "pass^k": line(side, "pass^k"), "pass@k": line(side, "pass@k") }));
}

/** Every point rests on the same cases, so that a curve's shape is not an effect of which cases got more trials. */
function fromTrials(verdict: Verdict, runs: RunLists): Curves | undefined {
  const count = (trials: RunList) => {
    const states = Array.from(trials, stateOf).filter((state) => state !== "fault" && state !== "unknown");
    return { n: states.length, c: states.filter((state) => state === "passed").length };
  };
  const cases = [...groupRuns(runs, (run) => run.case)]
    .filter(([id]) => id !== undefined)
    .map(([, sides]) => bySide((side) => count(sides[side])))
    .map((one) => ({ ...one, trials: Math.min(one.baseline.n, one.candidate.n) }));
  const enough = Math.min(
    verdict.k,
    cases.reduce((most, one) => Math.max(most, one.trials), 0),
  );
  const kept = cases.filter((one) => one.trials >= enough);
  const most = kept.reduce((least, one) => Math.min(least, one.trials), Math.max(LARGEST_K, verdict.k));
  if (kept.length === 0 || most < 2) return undefined;
  return curves(
    most,
    (side, curve, k) =>
      kept.reduce((sum, one) => sum + ESTIMATORS[curve](one[side].n, one[side].c, k), 0) / kept.length,
  );
}

function fromRates(verdict: Verdict): Curves | undefined {
  const { baseline, candidate } = overallRow(verdict, "pass") ?? {};
  if (typeof baseline !== "number" || typeof candidate !== "number") return undefined;
  const rate = { baseline, candidate };
  return curves(Math.max(8, verdict.k), (side, curve, k) =>
    curve === "pass^k" ? rate[side] ** k : 1 - (1 - rate[side]) ** k,
  );
}

function curveChart(curve: Curve, all: Curves, verdict: Verdict): Content {
  const names = sideNames(verdict);
  const most = all.baseline[curve].length;
  const [x, y] = [across(0.7, most + 0.3), upwards(0, 1)];
  const marks = SIDES.map((side) => {
    const points = all[side][curve].map((value, i) => [x(i + 1), y(value)] as const);
    const dots = points.map(
      ([cx, cy], i) =>
        html`<circle cx="${rounded(cx)}" cy="${rounded(cy)}" r="${side === "baseline" ? 4.5 : 3}"><title>${names[side]}, k = ${i + 1}: ${percent(all[side][curve][i] ?? 0)}</title></circle>`,
    );
    return html`<g class="series ${side}"><polyline points="${polyline(points)}"/>${most <= LARGEST_K && dots}</g>`;
  });
  const k = Math.min(most, verdict.k);
  return chart({
    title: curve === "pass^k" ? "pass^k: all k trials pass" : "pass@k: at least one passes",
    description: SIDES.map((side) => `${names[side]}, from k = 1: ${all[side][curve].map(percent).join(", ")}.`).join(
      " ",
    ),
    x: { scale: x, ticks: x.ticks(Math.min(most, 8)).filter(Number.isInteger), label: String, title: "k" },
    y: { scale: y, ticks: [0, 0.25, 0.5, 0.75, 1], label: percent },
    marks,
    caption: SIDES.map(
      (side) =>
        html`<span class="key ${side}">${names[side]}: ${percent(all[side][curve][k - 1] ?? 0)} at k = ${k}</span>`,
    ),
  });
}

export function reliabilitySection(verdict: Verdict, runs: RunLists): Content {
  const isCanary = verdict.mode === "canary";
  const all = isCanary ? fromRates(verdict) : fromTrials(verdict, runs);
  return section(
    "reliability",
    "Reliability",
    isCanary
      ? "Production repeats no case, so these curves assume that runs are independent."
      : "The share of cases that would pass if each were tried k times. The wider the gap between the two charts, the flakier the agent.",
    all && html`<div class="charts">${curveChart("pass^k", all, verdict)}${curveChart("pass@k", all, verdict)}</div>`,
  );
}
