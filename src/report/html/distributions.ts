import { isEven } from "../../compare/canary/sampling.js";
import { COST, LATENCY, type RunMetric, STEPS, TOKENS } from "../../compare/metrics.js";
import type { Verdict } from "../../compare/verdict.js";
import { bySide, isFault, type Run, SIDES, type Side, weightOf } from "../../runs/run.js";
import type { RunList, RunLists } from "../../runs/run-list.js";
import { quantile } from "../../stats/sample.js";
import { sumOf } from "../../stats/tally.js";
import { unformatted } from "../document.js";
import { figure, percent } from "../figures.js";
import { metricTitle, overallRow, sideNames } from "../metrics.js";
import { section } from "./blocks.js";
import { across, chart, rounded, WIDTH } from "./chart.js";
import { type Content, html } from "./markup.js";

const MOST_RUNS = 5000;
const BINS = 32;
const BAR_HEIGHT = 56;
const FLOORS = { baseline: 76, candidate: 154 };

function sample(runs: readonly Run[], { read }: RunMetric) {
  const all = runs.map(read);
  const values = all.filter((value) => value !== undefined);
  const weights = isEven(runs) ? undefined : runs.filter((_, at) => all[at] !== undefined).map(weightOf);
  const total = weights ? sumOf(weights, (weight) => weight) : values.length;
  return { values, weights, total, at: (share: number) => quantile(values, share, weights) };
}

function histogram(measured: RunMetric, verdict: Verdict, runs: Record<Side, Run[]>): Content {
  const { kind, name } = measured;
  const samples = bySide((side) => sample(runs[side], measured));
  const top = Math.max(...SIDES.map((side) => samples[side].at(0.995) ?? 0));
  if (top === 0) return false;
  // Steps are whole numbers, so each bar is centred on one.
  const width = kind === "steps" ? Math.ceil((top + 1) / BINS) : top / (BINS - 0.5);
  const start = kind === "steps" ? -0.5 : 0;
  const count = Math.floor((top - start) / width) + 1;
  const x = across(start, start + count * width, 20);
  const bins = (side: Side): number[] => {
    const shares = new Array<number>(count).fill(0);
    const { values, weights, total } = samples[side];
    for (let i = 0; i < values.length; i++) {
      const bin = Math.min(count - 1, Math.floor(((values[i] as number) - start) / width));
      shares[bin] = (shares[bin] ?? 0) + (weights?.[i] ?? 1) / total;
    }
    return shares;
  };
  const shares = bySide(bins);
  const tallest = Math.max(...shares.baseline, ...shares.candidate);
  const names = sideNames(verdict);
  const label = (value: number | undefined): string => figure(kind, value).replace(/\.0\b/, "");
  const marks = SIDES.map((side) => {
    const bars = shares[side].map((share, bin) => {
      const height = Math.max(1.5, rounded((BAR_HEIGHT * share) / tallest));
      const left = x(start + bin * width);
      const size = rounded(x(start + (bin + 1) * width) - left - 2);
      return (
        share > 0 &&
        html`<rect x="${rounded(left + 1)}" y="${rounded(FLOORS[side] - height)}" width="${size}" height="${height}" rx="1"><title>${percent(share)} of runs</title></rect>`
      );
    });
    return html`<g class="bars ${side}"><path class="grid" d="M20 ${FLOORS[side]}H${WIDTH - 14}"/>
<text x="20" y="${FLOORS[side] - BAR_HEIGHT - 5}">${names[side]}</text>${bars}</g>`;
  });
  const summaries = SIDES.map(
    (side) => `${names[side]}: median ${label(samples[side].at(0.5))}, p95 ${label(samples[side].at(0.95))}`,
  );
  const ticks = x.ticks(kind === "cost" ? 3 : 4).filter((tick) => kind !== "steps" || Number.isInteger(tick));
  return chart({
    title: unformatted(metricTitle({ kind, metric: name, per: "run" })),
    description: summaries.join(". "),
    x: { scale: x, ticks, label: (tick) => (tick === 0 ? "0" : label(tick)), title: "" },
    marks,
    caption: SIDES.map((side, i) => html`<span class="key ${side}">${summaries[i]}</span>`),
  });
}

export function distributionsSection(verdict: Verdict, runs: RunLists): Content {
  const spaced = (all: RunList): Run[] => {
    const step = Math.ceil(all.length / MOST_RUNS) || 1;
    return Array.from({ length: Math.ceil(all.length / step) }, (_, i) => all.at(i * step) as Run);
  };
  const drawn = bySide((side) => spaced(runs[side]).filter((run) => !isFault(run)));
  const isSample = SIDES.some((side) => runs[side].length > MOST_RUNS);
  const metrics = [COST, TOKENS, STEPS, LATENCY].filter(({ kind }) => overallRow(verdict, kind));
  const charts = metrics.map((metric) => histogram(metric, verdict, drawn));
  return section(
    "distributions",
    "Distributions",
    `The share of runs at each value${isSample ? ", in an evenly spaced sample" : ""}. The last bar includes everything beyond it.`,
    charts.some(Boolean) && html`<div class="charts">${charts}</div>`,
  );
}
