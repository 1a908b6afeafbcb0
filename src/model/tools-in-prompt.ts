// Tools for a model whose chat template has no place for them.
import type { Message, ModelTool } from "./model.js";

function toolInstructions(tools: ModelTool[]): string {
  return [
    "You can call these tools:",
    ...tools.map((tool) => JSON.stringify(tool)),
    'To call one, write <tool_call>{"name": "TOOL", "arguments": {...}}</tool_call> and wait for its result.',
  ].join("\n");
}

function asPlainText(message: Message): Message {
  if (message.role === "tool") return { role: "user", content: `<tool_response>${message.content}</tool_response>` };
  if (message.role !== "assistant") return message;
  const calls = (message.calls ?? []).map(
    (call) => `<tool_call>{"name": ${JSON.stringify(call.name)}, "arguments": ${call.arguments}}</tool_call>`,
  );
  return { role: "assistant", content: [message.content, ...calls].filter(Boolean).join("\n") };
}

/** Many templates insist that roles alternate. */
export function joinNeighbours(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === message.role && last.role !== "tool") last.content += `\n\n${message.content}`;
    else joined.push({ ...message });
  }
  return joined;
}

/** The same conversation with the tools described in the system prompt, and calls and results as plain text. */
export function withToolsInPrompt(messages: Message[], tools: ModelTool[]): Message[] {
  const described: Message[] = tools.length > 0 ? [{ role: "system", content: toolInstructions(tools) }] : [];
  return joinNeighbours([...described, ...messages.map(asPlainText)]);
}
