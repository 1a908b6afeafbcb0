import { isRecord } from "../input/json.js";
import { importFile } from "../process/import.js";
import { describeError, serveParent } from "../process/serve.js";
import type { LoadedTool, ToolRequest, ToolResponse } from "./host.js";

interface Tool extends LoadedTool {
  run(args: unknown, state: unknown): unknown;
}

const EXAMPLE = 'export const get_order = { description: "…", parameters: { type: "object" }, run(args, state) {} }';

let tools: Tool[] = [];

/** The tools are the module's named exports, or a mapping or list that is its default export or `tools`. */
function toolsIn(exported: Record<string, unknown>, file: string): Tool[] {
  const collection = exported.default ?? exported.tools;
  const entries = Object.entries(collection ?? exported).filter(
    ([, value]) => collection || (isRecord(value) && ("run" in value || "description" in value)),
  );
  if (entries.length === 0) throw new Error(`${file} exports no tools. Write one like: ${EXAMPLE}`);
  return entries.map(([key, tool]) => {
    const name = isRecord(tool) && typeof tool.name === "string" ? tool.name : key;
    const lacks = (what: string): Error =>
      new Error(`${file}: the tool ${name} has no ${what}. Write it like: ${EXAMPLE}`);
    if (!isRecord(tool) || typeof tool.run !== "function") throw lacks("run function");
    if (typeof tool.description !== "string") throw lacks("description");
    // Providers and MCP each have their own name for the schema.
    const parameters = tool.parameters ?? tool.inputSchema ?? tool.input_schema ?? tool.schema;
    if (!isRecord(parameters)) throw lacks("JSON Schema under `parameters`");
    return { name, description: tool.description, parameters, source: String(tool.run), run: tool.run.bind(tool) };
  });
}

serveParent<{ load: string } | ToolRequest>(async (request): Promise<LoadedTool[] | ToolResponse> => {
  if ("load" in request) {
    tools = toolsIn(await importFile(request.load), request.load);
    return tools;
  }
  const { name, args, state } = request;
  try {
    return { outcome: { result: (await tools.find((tool) => tool.name === name)?.run(args, state)) ?? null }, state };
  } catch (error) {
    return { outcome: { error: describeError(error) }, state };
  }
});
