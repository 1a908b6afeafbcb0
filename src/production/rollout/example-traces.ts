// The traces that the HTML report draws. They are rebuilt from what grading kept, so no attribute leaks into them.

import { type Run, RunView, SIDES } from "../../runs/run.js";
import { eachAlike, type RunList, type RunLists } from "../../runs/run-list.js";
import { spanMasker } from "../../trace/mask.js";
import { toOtlp } from "../../trace/otlp.js";
import {
  checkEvent,
  messagesValue,
  modelSpan,
  newSpanContext,
  toolSpan,
  withoutUndefined,
} from "../../trace/record.js";
import type { Span } from "../../trace/span.js";
import type { Graded } from "../grade/grade.js";
import type { Traffic } from "../traffic.js";

const RUNS_OF_A_KIND = 3;
const MOST_RUNS = 100;
const MOST_CALLS = 500;

/** A few runs for each category and set of failed checks, the latest first. */
function chosen(runs: RunList): Run[] {
  const kinds = new Map<string, Run[]>();
  const met = new Map<object, number>();
  let left = 0;
  eachAlike(runs, (_, count) => {
    left += Math.min(count, RUNS_OF_A_KIND);
  });
  for (let index = runs.length - 1; index >= 0 && left > 0 && kinds.size < 10 * MOST_RUNS; index--) {
    const run = runs.at(index) as Run;
    // The name of a kind is slow to make, and the views of one grade are of one kind.
    if (run instanceof RunView) {
      const count = met.get(run.grade) ?? 0;
      if (count === RUNS_OF_A_KIND) continue;
      met.set(run.grade, count + 1);
    }
    left--;
    let kind = `${run.category} ${run.error !== undefined}`;
    for (const name in run.checks) if (run.checks[name] === false) kind += ` ${name}`;
    const alike = kinds.get(kind);
    if (!alike) kinds.set(kind, [run]);
    else if (alike.length < RUNS_OF_A_KIND) alike.push(run);
  }
  const rounds = Array.from({ length: RUNS_OF_A_KIND }, (_, round) =>
    [...kinds.values()].flatMap((alike) => alike[round] ?? []),
  );
  return rounds.flat().slice(0, MOST_RUNS);
}

function spansOf(run: Run, { trajectory, results }: Graded, contents: boolean): Span[] {
  const { traceId, start, end, input, reply, modelCalls, toolCalls = [] } = trajectory;
  const root = { traceId, spanId: newSpanContext().spanId };
  const said = (role: string, content: string | undefined) =>
    contents && content !== undefined ? messagesValue([{ role, content }]) : undefined;
  const events = Object.entries({ ...run.checks, ...run.advice }).map(([name, held]) =>
    checkEvent(name, held, contents ? results.find((result) => result.name === name)?.reason : undefined),
  );
  const attributes = withoutUndefined({
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.input.messages": said("user", input),
    "gen_ai.output.messages": said("assistant", reply),
    "passgate.category": run.category,
  });
  const bare = { arguments: undefined, result: undefined };
  return [
    {
      ...root,
      name: "invoke_agent",
      start,
      end,
      attributes,
      resource: {},
      events,
      ...(run.error && { error: run.error.message }),
    },
    ...modelCalls.slice(0, MOST_CALLS).map((call) => modelSpan(root, call)),
    ...toolCalls.slice(0, MOST_CALLS).map((call) => toolSpan(root, contents ? call : { ...call, ...bare })),
  ];
}

/** OTLP requests, one for each sampled run. Contents are left out unless the user opted in, and masked if so. */
export function exampleTraces(runs: RunLists, traffic: Traffic<RunList>, contents: boolean): object[] {
  const masked = spanMasker();
  return SIDES.flatMap((side) =>
    chosen(runs[side]).flatMap((run) => {
      const graded = traffic.reassemble(run.trace);
      if (!graded) return [];
      const resource = { "service.version": side };
      return toOtlp(spansOf(run, graded, contents).map((span) => ({ ...masked(span), resource })));
    }),
  );
}
