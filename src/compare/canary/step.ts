// Evidence since a step of the rollout began. It can only hold a pass back: rollbacks come from the looks at the whole
// rollout alone, so however many steps there are, they add nothing to the chance of a false one.
import { someOf } from "../../input/plain.js";
import { bySide } from "../../runs/run.js";
import { tidy } from "../../stats/sample.js";
import type { Context } from "../metrics.js";
import { CLOCK_SKEW_MS } from "../policy.js";
import type { Rules } from "../settings.js";
import { rejects } from "../tests.js";
import { objection, type Verdict, type Warning } from "../verdict.js";
import { lastChangeOfSplit } from "./balance.js";
import { type Looked, takeLooks } from "./looks.js";
import { type Sampling, samplingOf } from "./sampling.js";
import { type Streams, streamsSince, type Traffic } from "./traffic.js";
import { type Need, stillNeeded } from "./wait.js";
import { reasonsToWait } from "./warnings.js";

export interface Step {
  since: number;
  streams: Streams;
  needs: Need[];
  summary: NonNullable<Verdict["step"]>;
  warnings: Warning[];
}

/** What would have been a rollback, had the rollout begun with this step. */
function worseInStep({ latest }: Looked, opening: string): Warning[] {
  const names = latest.flatMap(({ scope, tests }) =>
    tests.filter(rejects).map(({ metric }) => metric.name + (scope.name === undefined ? "" : ` in ${scope.name}`)),
  );
  if (names.length === 0) return [];
  const message = `${opening} Clearly worse, though not yet over the whole rollout: ${someOf([...new Set(names)])}. Do not widen.`;
  return [objection("ruled-out", "worse-in-step", message)];
}

export function stepOf(traffic: Traffic, sampling: Sampling, context: Context): Step | undefined {
  const { stepSince } = context.rules;
  if (stepSince === undefined || !traffic.timed) return undefined;
  const since = stepSince === "auto" ? lastChangeOfSplit(traffic.streams, sampling) : stepSince;
  if (since === undefined) return undefined;
  const streams = streamsSince(traffic.streams, since);
  const looked = takeLooks(streams, samplingOf(streams, true), () => context);
  const runs = bySide((side) => streams[side].table.runs);
  const { couldHide, warnings: reasons } = reasonsToWait(looked, runs, context);
  const summary = {
    since: new Date(since).toISOString(),
    units: bySide((side) => looked.arrivals[side].length),
    ...(couldHide !== undefined && { couldHide: tidy(couldHide) }),
  };
  const opening = `In the step since ${summary.since}:`;
  const told = reasons.map(({ message }) => objection("ruled-out", "step-not-shown", `${opening} ${message}`));
  if (since > (context.rules.now ?? since) + CLOCK_SKEW_MS) {
    const message = `The step's start, ${summary.since}, is in the future. Check the time and its zone.`;
    told.unshift(objection("ruled-out", "step-not-shown", message));
  }
  const needs = stillNeeded(looked, reasons, context.rules);
  return { since, streams, needs, summary, warnings: [...worseInStep(looked, opening), ...told] };
}

export function untimedStep({ timed }: Traffic, { stepSince }: Rules): Warning[] {
  if (timed || stepSince === undefined) return [];
  return [
    objection("coverage", "no-times", "The runs of this step cannot be told from earlier ones. Give each run a time."),
  ];
}
