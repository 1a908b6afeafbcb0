import { importFile } from "../process/import.js";
import { serveParent } from "../process/serve.js";
import type { ToolOutcome } from "../world/tool.js";
import type { Task } from "./agent.js";
import { traced } from "./traced.js";

let agent: (task: Task & { call: ReturnType<typeof callerFor> }) => unknown;

const askParent = serveParent<{ load: string } | { task: Task }>(async (request) => {
  if ("task" in request)
    return traced(request.task.traceparent, () => agent({ ...request.task, call: callerFor(request.task) }));
  const exported = await importFile(request.load);
  if (typeof exported.default !== "function") {
    throw new Error(`${request.load} has no default export to call. Add: export default async (task) => "the reply"`);
  }
  agent = exported.default as typeof agent;
  return undefined;
});

function callerFor({ id }: Task) {
  return async (name: string, args?: unknown): Promise<unknown> => {
    const outcome = (await askParent({ task: id, name, arguments: args })) as ToolOutcome;
    if ("error" in outcome) throw new Error(outcome.error);
    return outcome.result;
  };
}
