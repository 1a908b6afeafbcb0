// A local model's reply is raw text, so its tool calls have to be found in it.
import { objectsIn, withoutThinking } from "./json-in-text.js";
import type { ChatReply, ModelTool, ToolRequest } from "./model.js";

const TAGGED = /<tool_call>([\s\S]*?)(?:<\/tool_call>|(?=<tool_call>)|$)/g;

/** Past this, a model is making up its tool's answer. */
export const INVENTED_RESULT = /<tool_response>[\s\S]*/;

type Call = Omit<ToolRequest, "id">;

function callsIn(text: string): (Call & { start: number })[] {
  return objectsIn(text).flatMap(({ value, start }) => {
    const args = value.arguments ?? value.parameters ?? (Object.keys(value).length === 1 ? {} : undefined);
    if (typeof value.name !== "string" || args === undefined) return [];
    return [{ name: value.name, arguments: typeof args === "string" ? args : JSON.stringify(args), start }];
  });
}

/** A call that is not JSON is still a call: the tool's error lets the model try again, and the trace shows it. */
function taggedCalls(body: string): Call[] {
  const calls = callsIn(body);
  if (calls.length > 0) return calls;
  return [{ name: /"name"\s*:\s*"([^"]+)"/.exec(body)?.[1] ?? "unreadable", arguments: body.trim() }];
}

/** Reads calls in `<tool_call>` tags (Qwen, Hermes), or as bare JSON that names an offered tool (Llama, Mistral). */
export function readToolCalls(raw: string, tools: readonly ModelTool[], position = 0): Omit<ChatReply, "usage"> {
  const text = withoutThinking(raw);
  if (tools.length === 0) return { text, calls: [] };
  const asked = text.replace(INVENTED_RESULT, "");
  const tagged = [...asked.matchAll(TAGGED)];
  const bare = callsIn(asked).filter((call) => tools.some((tool) => tool.name === call.name));
  const calls = tagged.length > 0 ? tagged.flatMap(([, body = ""]) => taggedCalls(body)) : bare;
  if (calls.length === 0) return { text, calls: [] };
  const before = text.slice(0, tagged[0]?.index ?? bare[0]?.start);
  return {
    text: before.replace(/(```\w*|\[TOOL_CALLS\])?\s*\[?\s*$/, "").trim(),
    // Mistral's template insists on ids of nine letters and digits.
    calls: calls.map(({ name, arguments: args }, index) => ({
      id: `call${String(100 * position + index).padStart(5, "0")}`,
      name,
      arguments: args,
    })),
  };
}
