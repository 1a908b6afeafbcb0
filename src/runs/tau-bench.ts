import * as z from "zod";
import { isRecord } from "../input/json.js";
import { type Entry, errorFrom, parseEntry } from "./recorded.js";
import type { Run } from "./run.js";
import { toRun } from "./run-schema.js";

const message = z.object({
  role: z.string(),
  tool_calls: z.array(z.object({ function: z.object({ name: z.string() }) })).nullish(),
});
const episode = z.object({
  task_id: z.union([z.number(), z.string()]),
  trial: z.int().nullish(),
  reward: z.number(),
  info: z.object({ error: z.string().nullish() }).nullish(),
  traj: z.array(message).nullish(),
});

/** tau-bench's own margin for a full reward. */
const MARGIN = 1e-6;

export function isTauBench(value: unknown): boolean {
  return isRecord(value) && "task_id" in value && "reward" in value;
}

/** The only cost in these files is the simulated customer's, so the agent's is unknown. */
export function runFromTauBench(entry: Entry): Run {
  const { task_id, trial, reward, info, traj } = parseEntry(episode, entry, "tau-bench");
  const replies = traj?.filter(({ role }) => role === "assistant") ?? [];
  const path = {
    steps: replies.length,
    tools: replies.flatMap(({ tool_calls }) => tool_calls?.map((call) => call.function.name) ?? []),
  };
  const record = {
    case: task_id,
    trial,
    passed: Math.abs(reward - 1) <= MARGIN,
    error: info?.error && errorFrom(info.error),
    ...(replies.length > 0 && path),
  };
  return toRun(record, entry.place);
}
