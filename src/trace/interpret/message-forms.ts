// How each SDK writes a message, a tool call and a result. Whatever is not listed here is `unread`.
import { fieldsOf, isRecord, tryJson } from "../../input/json.js";

type Part = Record<string, unknown>;

export interface Answer {
  result?: unknown;
  error?: string;
}

/** A tool call that a model asked for. Only an `answer` shows that it was made. */
export interface RequestedCall {
  id: string | undefined;
  name: string;
  arguments: unknown;
  answer?: Answer | undefined;
  /** The provider runs it, within the model call. */
  hosted?: boolean;
}

export type Item =
  | { is: "model" | "customer" | "other" | "next-step" | "unread" }
  | { is: "call"; call: RequestedCall }
  | { is: "result"; id: string | undefined; name: string | undefined; answer: Answer };

// Roles, types and keys are matched in lower case without punctuation, since each SDK has a form for each language.
const oneOf = (words: string): RegExp => new RegExp(`^(?:${words.trim().replace(/\s+/g, "|")})$`);
const MODEL = oneOf("assistant ai aimessagechunk model chatbot response reasoning messageoutput");
const CUSTOMER = oneOf("user human request messageinput");
const CALL = oneOf("functioncall customtoolcall tooluse (?:builtin|server|invalid)?toolcall");
const RESULT = oneOf(`tool function retryprompt toolerror \\w*tool(?:result|return) function(?:result|response)
  \\w+call(?:output|result|response)`);
/** The provider runs these itself. */
const HOSTED = oneOf("servertooluse mcptooluse toolexecution \\w+call");
const NO_CALL = oneOf(`system developer result (?:input|output)?(?:text|image|audio|file|video|document)(?:url)? refusal
  (?:redacted)?(?:thinking|reasoning) (?:reasoning|summary)text (?:system|user)prompt source(?:url|document)? citations?
  (?:tool)?reference searchresult cachepoint guard inlinedata filedata thought(?:signature)? (?:video|part)metadata
  mediaresolution codeexecutionresult blob uri compaction containerupload fallback mcplisttools mcptoollisting
  (?:mcp|tool)approval(?:request|response) toolsearchoutput additionaltools`);
const CALL_LISTS = oneOf("toolcalls functioncall toolinvocations");
const COULD_HOLD_CALLS = /tool|function|call|action|invocation|steps/;
const HOLDS_NO_CALLS = /^(?:toolplan|toolcallid|toolcallchunks|invalidtoolcalls|annotations)$|metadata|^provider/;
const CALL_IN_TEXT = /<tool_call>|<function_calls>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>|^Action Input:/m;
/** Llama's reply may be nothing but a call, in JSON or as in Python. */
const BARE_CALL =
  /^[\s[]*\{\s*(?:"type":\s*"function",\s*)?"name":\s*"[^"]*",\s*"(?:parameters|arguments)":|^\s*\[\w+\((?:\w+=|\)[,\]])/;
/** The keys under which responses and events hold their messages. */
const ENVELOPES = ["rawItem", "raw_item", "message", "messages", "choices", "candidates", "generations", "output"];
const DEEPEST = 8;
const UNREAD: Item = { is: "unread" };

const text = (...values: unknown[]) =>
  values.find((value): value is string => typeof value === "string" && value !== "");
const parsed = (value: unknown): unknown => (typeof value === "string" ? (tryJson(value) ?? value) : value);
const plain = (word: string): string => word.toLowerCase().replace(/[^a-z]/g, "");
const bare = (word: string): string => plain(word).replace(/(?<=.)(?:block|message|content)$/, "");
const kindOf = (part: Part): string => bare(text(part.part_kind, part.role, part.type, part.kind) ?? "");
const nameOf = (part: Part) => text(part.name, part.toolName, part.tool_name);
const idOf = (part: Part) =>
  text(part.call_id, part.callId, part.tool_call_id, part.toolCallId, part.tool_use_id, part.toolUseId, part.id);
const isFilled = (value: unknown): boolean =>
  typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);

/** MCP's way to say that a tool failed. The protocol's call itself succeeds. */
export const isErrorResult = (value: unknown): boolean =>
  isRecord(value) && (value.isError === true || value.is_error === true);

/** A type or a status as text. `String` would throw on some objects, and overflow the stack on a deep list. */
const tagOf = (value: unknown): string => (typeof value === "object" ? "" : String(value));

function contentOf(content: unknown): unknown {
  const blocks = Array.isArray(content) ? content : [content];
  const [first] = blocks;
  if (blocks.length === 1 && isRecord(first)) {
    if (/^(error-)?(text|json)$/.test(tagOf(first.type)) && "value" in first) return first.value;
    if (Array.isArray(content) && "json" in first) return first.json;
  }
  const isText = (block: unknown) =>
    isRecord(block) &&
    typeof block.text === "string" &&
    (block.type ? /text/.test(tagOf(block.type)) : Array.isArray(content));
  return blocks.length > 0 && blocks.every(isText) ? blocks.map((block) => block.text).join("\n") : content;
}

function answerOf(part: Part): Answer {
  const content = part.output ?? part.result ?? part.content ?? part.response ?? part.outputs;
  const value = parsed(contentOf(content));
  const stated = part.errorText || part.error || (isRecord(part.response) && part.response.error) || undefined;
  const failed =
    stated !== undefined ||
    [part, value, isRecord(value) && value.result].flat().some(isErrorResult) ||
    /^(?:output-)?(?:error|failed)$/.test(tagOf(part.status ?? part.state ?? part.outcome)) ||
    kindOf(part) === "retryprompt" ||
    (isRecord(content) && /^error-|_error$/.test(tagOf(content.type)));
  return failed ? { error: text(stated ?? value) ?? JSON.stringify(stated ?? value) ?? "" } : { result: value };
}

function callOf(part: unknown, answer?: Answer): Item {
  if (!isRecord(part)) return UNREAD;
  const call = isRecord(part.function) ? part.function : isRecord(part.custom) ? part.custom : part;
  const name = nameOf(call);
  if (!name) return UNREAD;
  const given = parsed(call.arguments ?? call.input ?? call.args ?? call.parameters ?? call.action);
  // Vercel's UI messages keep the result beside the call.
  const ended = /^(?:result|output-(?:available|error))$/.test(tagOf(part.state));
  const hosted = answer !== undefined || /^(?:builtin|server)/.test(kindOf(part)) || part.providerExecuted === true;
  return {
    is: "call",
    call: { id: idOf(part), name, arguments: given, answer: ended ? answerOf(part) : answer, hosted },
  };
}

function resultOf(part: unknown): Item {
  if (!isRecord(part)) return UNREAD;
  return { is: "result", id: idOf(part), name: nameOf(isRecord(part.call) ? part.call : part), answer: answerOf(part) };
}

/** Bedrock and Gemini give a part no type: its key says what it is. */
function keyedItems(part: Part): Item[] {
  return Object.entries(part).flatMap(([key, value]) => {
    const kind = bare(key);
    if (kind === "text" && typeof value === "string" && !part.thought) return partItems(value);
    if (value === null || value === undefined || NO_CALL.test(kind)) return [];
    if (kind === "executablecode") return callOf({ name: "code_execution", input: value }, {});
    return CALL.test(kind) ? callOf(value) : /^(?:toolresult|functionresponse)$/.test(kind) ? resultOf(value) : UNREAD;
  });
}

function partItems(part: unknown): Item[] {
  if (typeof part === "string") return CALL_IN_TEXT.test(part) || BARE_CALL.test(part) ? [UNREAD] : [];
  if (!isRecord(part)) return part === null || part === undefined ? [] : [UNREAD];
  const [kind, type] = [kindOf(part), tagOf(part.type)];
  if (kind === "") return keyedItems(part);
  if (kind === "stepstart") return [{ is: "next-step" }];
  if (kind === "toolinvocation") return [callOf(part.toolInvocation)];
  if (part.state && /^tool-|^dynamic-tool$/.test(type))
    return [callOf({ ...part, name: nameOf(part) ?? type.slice(5) })];
  if (CALL.test(kind)) return [callOf(part)];
  // Pydantic AI also asks again when the reply, and no tool, was at fault.
  if (RESULT.test(kind)) return kind === "retryprompt" && part.tool_name === null ? [] : [resultOf(part)];
  if (HOSTED.test(kind)) return [callOf({ name: /^(\w+)_call$/.exec(type)?.[1], ...part }, answerOf(part))];
  if (kind === "text") return partItems(text(part.text, part.content));
  return NO_CALL.test(kind) || /^data-/.test(type) ? [] : [UNREAD];
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value === undefined ? [] : [value]);

function partsOf({ content, parts }: Part): unknown[] {
  const own = listOf(isRecord(content) && Array.isArray(content.parts) ? content.parts : content);
  return own.length === 0 ? listOf(parts) : own.concat(listOf(parts));
}

function modelItems(message: Part): Item[] {
  const extra = fieldsOf(message.additional_kwargs);
  const listed: Item[][] = [];
  let unread = false;
  for (const [key, value] of [...Object.entries(message), ...Object.entries(extra)]) {
    if (key === "content" || key === "parts" || key === "role" || !isFilled(value)) continue;
    const word = plain(key);
    const values = listOf(value);
    if (CALL_LISTS.test(word)) listed.push(values.map((call) => callOf(call)));
    else if (!HOLDS_NO_CALLS.test(word)) {
      unread ||= COULD_HOLD_CALLS.test(word) || values.some((each) => isRecord(each) && (nameOf(each) ?? each.tool));
    }
  }
  // LangChain and Vercel keep the provider's form of a call beside their own.
  const [calls = []] = listed;
  const parts = partsOf(message)
    .flatMap(partItems)
    .map((part) => {
      if (part.is !== "call") return part;
      const { id, name } = part.call;
      const index = calls.findIndex(
        (item) => item.is === "call" && (id ? item.call.id === id : item.call.name === name),
      );
      return index < 0 ? part : (calls.splice(index, 1)[0] as Item);
    });
  return [{ is: "model" }, ...parts, ...calls, ...(unread ? [UNREAD] : [])];
}

/** What an SDK's object wraps, if it is not the message itself. */
function contentsOf(message: Part): unknown {
  const { kwargs, id, data, type, role, content } = message;
  if (isRecord(kwargs) && Array.isArray(id)) return { ...kwargs, type: id.at(-1) };
  if (isRecord(data) && "content" in data) return { ...data, type };
  if (role || RESULT.test(kindOf(message))) return undefined;
  if (isRecord(content) && content.role) return content;
  const held = ENVELOPES.map((key) => message[key]).find((value) => typeof value === "object" && value !== null);
  return HOSTED.test(kindOf(message)) ? undefined : held;
}

/** What a message, or a list of them, says, in order. */
export function itemsIn(message: unknown, depth = 0): Item[] {
  if (depth > DEEPEST) return [UNREAD];
  if (Array.isArray(message)) {
    const [role, content] = message;
    const isPair = depth > 0 && message.length === 2 && typeof role === "string";
    return isPair ? itemsIn({ role, content }, depth + 1) : message.flatMap((each) => itemsIn(each, depth + 1));
  }
  if (!isRecord(message)) return [UNREAD];
  const contents = contentsOf(message);
  if (contents) return itemsIn(contents, depth + 1);
  const kind = kindOf(message);
  if (MODEL.test(kind) || (kind === "" && (message.tool_calls || message.toolCalls))) return modelItems(message);
  // An event of Google's ADK that only changes state.
  if (kind === "") return message.author && message.actions && !message.content ? [] : [UNREAD];
  const isCustomer = CUSTOMER.test(kind);
  if (!isCustomer && kind !== "tool" && kind !== "function") {
    const items = partItems(message);
    return items.length > 0 ? items : [{ is: "other" }];
  }
  const listed = message.tool_results ?? message.toolResults;
  const parts = Array.isArray(listed) ? listed.map(resultOf) : partsOf(message).flatMap(partItems);
  const results = parts.filter(({ is }) => is === "result");
  if (results.length > 0) return [{ is: "other" }, ...results];
  if (!isCustomer) return [{ is: "other" }, resultOf(message)];
  return [{ is: "customer" }, ...parts.filter(({ is }) => is === "call")];
}
