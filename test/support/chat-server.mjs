import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

function completion(body, answer) {
  const { content = null, calls, finish, usage, extra } = typeof answer === "string" ? { content: answer } : answer;
  const tool_calls = calls?.map(([name, args], index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
  const finish_reason = finish ?? (calls ? "tool_calls" : "stop");
  return {
    model: body.model,
    choices: [{ index: 0, message: { role: "assistant", content, tool_calls }, finish_reason }],
    usage: usage ?? { prompt_tokens: 100, completion_tokens: 10 },
    ...extra,
  };
}

/** A vector with one place for each of `words`, and a last one for a text that has none of them. */
function embedding(text, words) {
  const counts = words.map((word) => 3 * Number(text.toLowerCase().includes(word)));
  return [...counts, Number(!counts.some(Boolean))];
}

/**
 * A mock OpenAI-compatible server on loopback. `answer(body)` gives a reply's text, `{ content, calls, finish, usage }`,
 * or `{ status, message, headers }` for an error.
 */
export async function chatServer(answer, { words = [] } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ path: request.url, headers: request.headers, body });
    const given = await answer?.(body, requests.length);
    const send = (status, value, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    if (given?.status)
      send(given.status, { error: { message: given.message } }, { "retry-after-ms": "1", ...given.headers });
    else if (!request.url.endsWith("/embeddings")) send(200, completion(body, given));
    else send(200, { data: body.input.map((text, index) => ({ index, embedding: embedding(text, words) })).reverse() });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { url, requests, model: { hosted: "mock", base_url: url } };
}

export const verdictOf = (passes, evidence = "Seen in the record.") =>
  JSON.stringify({ evidence, verdict: passes ? "pass" : "fail" });
