import { counted, excerpt } from "../../input/plain.js";
import { SIDES } from "../../runs/run.js";
import { sumOf } from "../../stats/sample.js";
import { countOf } from "../evidence.js";
import { bySide } from "../rows.js";
import { grouped } from "../scope.js";
import type { Warning } from "../verdict.js";
import { categoryOf } from "./cohorts.js";
import { type Arrival, type Arrivals, weightOf } from "./traffic.js";

/** These are asked at every poll, so they must be well past chance. */
const CLEAR_Z = 3.5;

const inPercent = (share: number): string => `${Number((100 * share).toPrecision(2))}%`;
const weightIn = (units: readonly Arrival[]): number => sumOf(units, ({ run }) => weightOf(run));

/** How many equally weighted units would tell as much (Kish 1965). */
const effectiveSize = (units: readonly Arrival[]): number =>
  weightIn(units) ** 2 / sumOf(units, ({ run }) => weightOf(run) ** 2);

/** The share may have been raised during the rollout, so it is off only if the latest third of the units agree. */
function splitWarnings(units: Arrivals, declared: number): Warning[] {
  const shareSince = (from: number) => {
    const recent = bySide((side) => units[side].filter(({ at }) => at >= from));
    const weights = bySide((side) => weightIn(recent[side]));
    const total = weights.baseline + weights.candidate;
    const meanWeight = (side: keyof Arrivals): number => weights[side] / effectiveSize(recent[side]) || 1;
    const spread = (1 - declared) * meanWeight("candidate") + declared * meanWeight("baseline");
    const share = weights.candidate / total;
    const margin = CLEAR_Z * Math.sqrt((declared * (1 - declared) * spread) / total);
    return { share, margin: Math.max(margin, 0.1 * Math.min(declared, 1 - declared)) };
  };
  const whole = shareSince(Number.NEGATIVE_INFINITY);
  const latest = shareSince(units.candidate[Math.floor((2 * units.candidate.length) / 3)]?.at ?? 0);
  const isOff = Math.abs(whole.share - declared) > whole.margin;
  if (!isOff || Math.abs(latest.share - declared) < Math.abs(whole.share - declared) / 2) return [];
  const message = `The canary has ${inPercent(whole.share)} of the units, where ${inPercent(declared)} was declared. Check the routing, and that neither version loses traces.`;
  return [{ code: "split-differs", message }];
}

function mixWarnings(units: Arrivals): Warning[] {
  const groups = bySide((side) => grouped(units[side], ({ run }) => categoryOf(run)));
  const totals = bySide((side) => weightIn(units[side]));
  const sizes = bySide((side) => effectiveSize(units[side]));
  const names = [...new Set([...groups.baseline.keys(), ...groups.candidate.keys()])].sort();
  const [largest] = names
    .flatMap((name) => {
      const shares = bySide((side) => weightIn(groups[side].get(name) ?? []) / totals[side]);
      const pooled = sumOf(SIDES, (side) => shares[side] * sizes[side]) / (sizes.baseline + sizes.candidate);
      const margin = CLEAR_Z * Math.sqrt(pooled * (1 - pooled) * (1 / sizes.baseline + 1 / sizes.candidate));
      const gap = Math.abs(shares.candidate - shares.baseline);
      return gap > Math.max(margin, 0.05) ? [{ name, shares, gap }] : [];
    })
    .sort((a, b) => b.gap - a.gap);
  if (!largest) return [];
  const message = `The versions get different traffic: ${excerpt(largest.name, 80) || "no category"} is ${inPercent(largest.shares.baseline)} of the stable version's and ${inPercent(largest.shares.candidate)} of the canary's. Tests and changes compare like with like, but the overall figures do not.`;
  return [{ code: "mix-differs", message }];
}

function crossoverWarnings(units: Arrivals): Warning[] {
  const stable = new Set(units.baseline.map(({ run }) => run.unit));
  const both = countOf(units.candidate, ({ run }) => run.unit != null && stable.has(run.unit));
  if (both <= units.candidate.length / 10) return [];
  const message = `Both versions served ${both} of the canary's ${counted(units.candidate.length, "unit")}. Each counts once a side. Keep a user or conversation on one version.`;
  return [{ code: "units-on-both-sides", message }];
}

/** Signs that units were not dealt to the versions at random. `units` holds each one's first run. */
export function balanceWarnings(units: Arrivals, declaredShare: number | undefined): Warning[] {
  if (SIDES.some((side) => units[side].length === 0)) return [];
  return [
    ...(declaredShare === undefined ? [] : splitWarnings(units, declaredShare)),
    ...mixWarnings(units),
    ...crossoverWarnings(units),
  ];
}
