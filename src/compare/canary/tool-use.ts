// How often each version calls each tool. Only a suite can say that a tool is needed, so this is shown and never blocks.
import { excerpt, someOf } from "../../input/plain.js";
import { crashed } from "../../runs/grade.js";
import { bySide, type Run, SIDES, weightOf } from "../../runs/run.js";
import { scratch, tidy } from "../../stats/sample.js";
import { TOOL_USE } from "../policy.js";
import type { ToolUse, Warning } from "../verdict.js";
import type { Stream, Streams } from "./traffic.js";

/** The weight of the runs that call each tool, of those whose calls are known. A crashed run stopped part-way. */
function callers({ table: { runs }, units }: Stream) {
  const tools = new Map<string, { weight: number; lastRow: number }>();
  const unitWeights = scratch(runs.length).fill(0);
  let total = 0;
  let squares = 0;
  for (let row = 0; row < runs.length; row++) {
    const run = runs.at(row) as Run;
    const called = run.tools;
    if (!Array.isArray(called) || crashed(run)) continue;
    const weight = weightOf(run);
    total += weight;
    const unit = units[row] as number;
    squares += weight * (weight + 2 * (unitWeights[unit] as number));
    (unitWeights[unit] as number) += weight;
    for (let at = 0; at < called.length; at++) {
      const tool = called[at] as string;
      const entry = tools.get(tool);
      if (!entry) tools.set(tool, { weight, lastRow: row });
      else if (entry.lastRow !== row) {
        entry.weight += weight;
        entry.lastRow = row;
      }
    }
  }
  // How many equally weighted units would tell as much, if a unit's runs were all alike (Kish 1965).
  return { tools, total, size: total ** 2 / squares };
}

const inPercent = (share: number): string => `${Math.round(100 * share)}%`;

export function toolUseOf(streams: Streams): { use: ToolUse[]; warnings: Warning[] } {
  const sides = bySide((side) => callers(streams[side]));
  if (SIDES.some((side) => sides[side].total === 0)) return { use: [], warnings: [] };
  const [a, b] = [sides.baseline.size, sides.candidate.size];
  const changeOf = ({ baseline, candidate }: Omit<ToolUse, "tool">): number => Math.abs(candidate - baseline);
  const use = [...new Set(SIDES.flatMap((side) => [...sides[side].tools.keys()]))]
    .filter((tool) => typeof tool === "string")
    .sort()
    .map((tool): ToolUse => {
      const shares = bySide((side) => tidy((sides[side].tools.get(tool)?.weight ?? 0) / sides[side].total));
      // The arcsine evens out the variance, which keeps one odd run among few from looking like a change.
      const angles = bySide((side) => 2 * Math.asin(Math.sqrt(Math.min(1, shares[side]))));
      const z = Math.abs(angles.candidate - angles.baseline) / Math.sqrt(1 / a + 1 / b);
      return { tool, ...shares, ...(z > TOOL_USE.z && changeOf(shares) >= TOOL_USE.leastChange && { differs: true }) };
    })
    .sort((x, y) => Number(!x.differs) - Number(!y.differs) || changeOf(y) - changeOf(x))
    .slice(0, TOOL_USE.mostShown);
  // A check on the tool says the same, and can roll back.
  const checks = streams.candidate.table.names("checks");
  const fewer = use
    .filter(
      ({ tool, differs, baseline, candidate }) => differs && candidate < baseline && !checks.has(`must_call:${tool}`),
    )
    .map(({ tool, baseline, candidate }) => `${excerpt(tool, 60)} (${inPercent(baseline)} → ${inPercent(candidate)})`);
  const message = `Clearly fewer of the canary's runs call ${someOf(fewer, 3)}. That alone rolls nothing back: if a tool is needed, list it under must_call in a suite.`;
  return { use, warnings: fewer.length > 0 ? [{ code: "tool-use-differs", message }] : [] };
}
