import { expect, test } from "vitest";
import { readTranscript } from "../../src/trace/interpret/transcript.ts";
import { repository } from "../support/project.mjs";

const input = { id: 7 };
const json = JSON.stringify(input);
const name = "refund";
const says = (content, more) => ({ role: "assistant", content, ...more });
const BEDROCK = says([{ text: "One moment." }, { toolUse: { toolUseId: "1", name, input } }]);
const gemini = { role: "model", parts: [{ functionCall: { name, args: input }, thoughtSignature: "x" }] };
const stored = (type, kwargs) => ({ lc: 1, type: "constructor", id: ["langchain_core", "messages", type], kwargs });

// Each holds one call that failed.
const FORMS = {
  "Bedrock and Strands": [
    BEDROCK,
    { role: "user", content: [{ toolResult: { toolUseId: "1", status: "error", content: [{ text: "no" }] } }] },
  ],
  "Strands for TypeScript": [
    says([{ type: "toolUseBlock", toolUseId: "1", name, input }]),
    { role: "user", content: [{ type: "toolResultBlock", toolUseId: "1", status: "error", content: [] }] },
  ],
  Gemini: [gemini, { role: "user", parts: [{ functionResponse: { name, response: { error: "no" } } }] }],
  "ADK's events in Python": [
    {
      author: "a",
      actions: {},
      content: {
        role: "model",
        parts: [{ text: null, function_call: { id: "1", name, args: input }, function_response: null }],
      },
    },
    {
      author: "a",
      content: {
        role: "user",
        parts: [{ function_call: null, function_response: { id: "1", name, response: { result: { isError: true } } } }],
      },
    },
    { author: "a", actions: { state_delta: {} }, content: null },
  ],
  "LangChain, serialised": [
    stored("AIMessage", {
      content: "",
      tool_calls: [{ id: "1", name, args: input }],
      invalid_tool_calls: [],
      additional_kwargs: { tool_calls: [{ id: "1", function: { name, arguments: json } }] },
    }),
    stored("ToolMessage", { tool_call_id: "1", content: "no", status: "error" }),
  ],
  "LangChain, stored": [
    { type: "ai", data: { content: [{ type: "tool_call", id: "1", name, args: input }] } },
    { type: "tool", data: { tool_call_id: "1", content: "no", status: "error" } },
  ],
  "Vercel 4": [
    says([{ type: "tool-call", toolCallId: "1", toolName: name, args: input }]),
    { role: "tool", content: [{ type: "tool-result", toolCallId: "1", result: "no", isError: true }] },
  ],
  "Vercel 4, UI": [
    says("", {
      toolInvocations: [{ state: "result", toolCallId: "1", toolName: name, args: input, result: { isError: true } }],
      parts: [
        { type: "step-start" },
        { type: "tool-invocation", toolInvocation: { state: "result", toolCallId: "1", toolName: name, args: input } },
      ],
    }),
  ],
  "Vercel 5, UI": [
    {
      role: "assistant",
      parts: [
        { type: "step-start" },
        { type: "tool-refund", toolCallId: "1", state: "output-error", input, errorText: "no" },
      ],
    },
  ],
  "Pydantic AI": [
    { kind: "response", parts: [{ part_kind: "tool-call", tool_call_id: "1", tool_name: name, args: json }] },
    { kind: "request", parts: [{ part_kind: "retry-prompt", tool_call_id: "1", tool_name: name, content: "no" }] },
  ],
  "OpenAI Agents' run items": [
    { type: "tool_call_item", rawItem: { type: "function_call", callId: "1", name, arguments: json } },
    {
      type: "tool_call_output_item",
      rawItem: { type: "function_call_result", callId: "1", output: { type: "text", text: '{"isError":true}' } },
    },
  ],
  "a remote MCP call in Responses": [
    { type: "mcp_list_tools", tools: [{ name }] },
    { type: "mcp_call", id: "1", name, arguments: json, output: null, error: "no" },
  ],
  "OpenAI's older functions": [
    says(null, { function_call: { name, arguments: json } }),
    { role: "function", name, content: '{"isError":true}' },
  ],
  "the Claude Agent SDK": [
    { type: "system", tools: [name] },
    { type: "assistant", message: says([{ type: "tool_use", id: "1", name, input }]) },
    {
      type: "user",
      message: { role: "user", content: [{ type: "tool_result", tool_use_id: "1", is_error: true, content: "no" }] },
    },
    { type: "result", result: "Done" },
  ],
  Ollama: [
    says("", { tool_calls: [{ function: { name, arguments: input } }] }),
    { role: "tool", tool_name: name, content: '{"isError":true}' },
  ],
  "Cohere 1": [
    { role: "CHATBOT", message: "", tool_calls: [{ name, parameters: input }] },
    { role: "TOOL", tool_results: [{ call: { name }, outputs: [{ isError: true }] }] },
  ],
  "Mistral and Cohere 2": [
    says("", { toolPlan: "Refund it.", toolCalls: [{ id: "1", function: { name, arguments: json } }] }),
    { role: "tool", toolCallId: "1", content: '{"content":[],"isError":true}' },
  ],
};

test.each(Object.entries(FORMS))("%s", (_, messages) => {
  const { steps, unread } = readTranscript([{ role: "user", content: "Hi" }, ...messages]);
  expect(steps).toMatchObject([[{ name, arguments: input, answer: { error: expect.any(String) } }]]);
  expect(unread).toBe(false);
});

test.each([
  ["a part of another type", says([{ type: "invoke", target: name }])],
  ["a part with another key", says([{ useTool: { name } }])],
  ["calls under another key", says("", { actions: [{ do: name }] })],
  ["a call with no name", says("", { tool_calls: [{ id: "1" }] })],
  ["a call written as text", says('<tool_call>{"name": "refund"}</tool_call>')],
  ["a call as text in Bedrock's or Gemini's part", says([{ text: '<tool_call>{"name": "refund"}</tool_call>' }])],
  ["a call as bare JSON", says(' {"name": "refund", "parameters": {}}')],
  ["a call as in Python", says('[refund(id="A1")]')],
  ["a call after Llama's tag", says('<|python_tag|>refund.call(id="A1")')],
  ["a result with no call", { role: "tool", tool_call_id: "1", content: "ok" }],
  ["a message of another type", { type: "ToolCallRequestEvent", content: [{ name }] }],
  ["an object as Python prints it", "AIMessage(content='', tool_calls=[...])"],
])("%s leaves the path unknown", (_, message) => {
  expect(readTranscript([message, says("Done")]).unread).toBe(true);
});

test.each(['{"name": "Ann", "age": 30}', "[Refunds (EU)](https://example.com)", 'Write [refund(id="A1")] to ask.'])(
  "the reply %s is no call",
  (reply) => expect(readTranscript([says(reply)]).unread).toBe(false),
);

test("the command blocks a forbidden call in Bedrock's form, and passes no form that it cannot read", async () => {
  const agent = (reply) => `export default () => (${JSON.stringify({ output: "Done", ...reply })});`;
  const repo = repository({
    "passgate.yaml": JSON.stringify({
      agent: { module: "./agent.mjs", concurrency: 1 },
      gate: { rule_out: "60pt", critical: ["must_not_call:refund"] },
      always: { must_not_call: [name], no_tool_errors: true },
      cases: ["a", "b"].map((id) => ({ id, input: "Hi" })),
    }),
    "agent.mjs": agent({ messages: [says([{ text: "Done" }])] }),
  });
  repo.commit();
  const statusWith = async (reply) => {
    repo.write({ "agent.mjs": agent(reply) });
    return (await repo.verdict(["run", ".", "--baseline", "main", "--out", "out"])).verdict.status;
  };
  expect(await statusWith({ messages: [BEDROCK] })).toBe("regression");
  expect(await statusWith({ messages: [says([{ useTool: { name } }])] })).toBe("inconclusive");
  expect(await statusWith({ tools: [{ name: "look", result: { isError: true } }] })).toBe("regression");
});
