import fc from "fast-check";
import { expect, test } from "vitest";
import { objectsIn } from "../../src/model/json-in-text.ts";
import { prompterFor } from "../../src/model/template.ts";
import { readToolCalls } from "../../src/model/tool-calls.ts";

const tools = [{ name: "add", description: "Adds two numbers.", parameters: { type: "object" } }];
const call = '{"name": "add", "arguments": {"a": 1}}';
const ADD = ["add", '{"a":1}'];

test.each([
  [`<tool_call>\n${call}\n</tool_call>`, "", [ADD]],
  [`Let me see.\n<tool_call>${call}</tool_call><tool_call>${call}`, "Let me see.", [ADD, ADD]],
  [`<think>I could write ${call}</think>\n\nIt is 2.`, "It is 2.", []],
  [`<think>I never finish ${call}`, "", []],
  [`[TOOL_CALLS] [${call}]`, "", [ADD]],
  ['{"name": "add", "parameters": {"a": 1}}', "", [ADD]],
  [`A 5" nail: \`\`\`json\n${call}\n\`\`\``, 'A 5" nail:', [ADD]],
  [`<tool_call>${call}</tool_call><tool_response>2</tool_response><tool_call>${call}`, "", [ADD]],
  ['<tool_call>{"name": "sub", "arguments": {}}</tool_call>', "", [["sub", "{}"]]],
  ['<tool_call>{"name": "add", "arguments": {"a": 1+', "", [["add", '{"name": "add", "arguments": {"a": 1+']]],
  ['{"name": "Priya", "arguments": 3}', '{"name": "Priya", "arguments": 3}', []],
])("reads the calls in %j", (raw, text, calls) => {
  const reply = readToolCalls(raw, tools);
  expect([reply.text, reply.calls.map((one) => [one.name, one.arguments])]).toEqual([text, calls]);
});

test("finds any JSON object in prose, whatever braces and quotes its strings hold", () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'{}[]":,\\ a\n') });
  const object = fc.dictionary(tricky, fc.oneof(tricky, fc.array(tricky), fc.record({ inner: tricky })));
  fc.assert(
    fc.property(object, fc.constantFrom(0, 2), (value, indent) => {
      const found = objectsIn(`Here {is} a 5" one: ${JSON.stringify(value, null, indent)} } "done`);
      expect(found.map((one) => one.value)).toEqual([value]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

const asked = { id: "call00000", name: "add", arguments: '{"a":1}' };
const conversation = [
  { role: "system", content: "Be brief." },
  { role: "user", content: "1+1?" },
  { role: "assistant", content: "", calls: [asked] },
  { role: "tool", content: "two", call: asked },
];
const plain = (messages) => messages.map(({ role, content }) => `[${role}] ${content}\n`).join("");
const withCalls = (write) => (messages, offered) =>
  `NATIVE ${JSON.stringify(offered)}\n${plain(messages.map((one) => (one.tool_calls ? { ...one, content: write(one.tool_calls[0].function) } : one)))}`;

test("a template that takes tools is given them", () => {
  const template = withCalls((one) => `<tool_call>${JSON.stringify(one)}</tool_call>`);
  const prompt = prompterFor(template)(conversation, tools);
  expect(prompt).toMatch(
    /^NATIVE .*Adds two numbers.*\n\[system\] Be brief.\n.*\n.*"arguments":\{"a":1\}.*\n\[tool\] two/,
  );
});

test("a template that refuses one conversation gets that one's tools in its prompt", () => {
  const prompter = prompterFor((messages, offered) => {
    if (messages.some(({ tool_calls }) => tool_calls?.length > 1)) throw new Error("One call at a time");
    return withCalls(JSON.stringify)(messages, offered);
  });
  expect(prompter(conversation, tools)).not.toContain("You can call");
  expect(prompter(conversation.with(2, { ...conversation[2], calls: [asked, asked] }), tools)).toContain(
    "You can call",
  );
});

test.each([
  ["ignores tools", plain],
  ["writes calls in a form that cannot be read", withCalls(({ name }) => `[${name}(a=1)]`)],
  [
    "refuses system and tool messages",
    (messages) => {
      if (messages.some(({ role }, index) => role !== (index % 2 ? "assistant" : "user"))) throw new Error("Alternate");
      return plain(messages);
    },
  ],
])("a template that %s gets the tools, calls and results in its prompt", (_, template) => {
  expect(prompterFor(template)(conversation, tools)).toMatch(
    /Adds two numbers.*Be brief.*1\+1\?.*<tool_call>\{"name": "add", "arguments": \{"a":1\}\}.*\[user\] <tool_response>two/s,
  );
});
