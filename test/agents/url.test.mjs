import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { chat } from "../fixtures/agents/loops.mjs";
import { expectTokensAsServed, gate, regressions, TOOLS, tryCase } from "../support/agents.mjs";
import { repository } from "../support/project.mjs";
import { KEY, startProvider } from "../support/provider.mjs";

const variable = (name) => `\${${name}}`;
const cases = ["a", "b"].map((id) => ({
  id,
  input: `Refund order ${id}`,
  expect: { reply: { contains: "Refunded" } },
}));
const suiteOf = (url, agent) => ({
  "passgate.yaml": stringify({ agent: { url, ...agent }, gate: { rule_out: "60pt" }, cases }),
});

async function deploy(answer) {
  const server = createServer(async (request, response) => answer(await json(request), response, request));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    port: server.address().port,
    close: () => once(server.close(), "close"),
  };
}

describe("two running deployments", () => {
  test("are called one trial at a time, with their headers, and their model calls are recorded at `listen`", async () => {
    const provider = await startProvider();
    const spare = await deploy();
    await spare.close();
    const client = new OpenAI({ baseURL: `${spare.url}/openai`, apiKey: KEY, maxRetries: 0 });
    const seen = { busy: 0, most: 0, tokens: new Set() };
    const { url } = await deploy(async (task, response, request) => {
      seen.most = Math.max(seen.most, ++seen.busy);
      seen.tokens.add(request.headers.authorization);
      const { output } = await chat(client, task.input, { tools: request.url === "/old" ? TOOLS : [] });
      seen.busy--;
      response.end(request.url === "/old" ? output : "No.");
    });
    const headers = { authorization: `Bearer ${variable("SERVICE_TOKEN")}` };
    const repo = repository(
      suiteOf({ baseline: `${url}/old`, candidate: variable("PREVIEW"), headers, listen: spare.port }),
    );
    const { verdict, runs, baseline } = await gate(repo, {
      ...provider.env,
      PREVIEW: `${url}/new`,
      SERVICE_TOKEN: "t0ken",
    });
    expect(regressions(verdict)).toContain("pass^1");
    expect(seen).toEqual({ busy: 0, most: 1, tokens: new Set(["Bearer t0ken"]) });
    expect(baseline[0].tools).toEqual(TOOLS);
    expectTokensAsServed(runs, provider.served);
  });

  test.each([
    [500, "boom", "agent", "The service answered 500: boom"],
    [429, "", "provider", "The service answered 429"],
    [502, '{"fault":"the search index is down"}', "provider", "the search index is down"],
  ])("an answer of %i %s", async (status, body, kind, message) => {
    const { url } = await deploy((_, response) => response.writeHead(status).end(body));
    const { run } = await tryCase(repository(suiteOf({ baseline: `${url}/old`, candidate: url })));
    expect(run.error).toEqual({ kind, message });
  });

  test("one address for both is never a pass", async () => {
    const { url } = await deploy((_, response) => response.end("Refunded"));
    const { exitCode, stdout, stderr } = await repository(suiteOf({ baseline: url, candidate: url })).passgate([
      "run",
      "--baseline",
      "main",
    ]);
    expect(exitCode).toBeGreaterThan(1);
    expect(stdout + stderr).toContain("one address for both versions");
  });

  test("an unset variable is named", async () => {
    const { exitCode, stderr } = await repository(
      suiteOf({ baseline: variable("OLD"), candidate: variable("PREVIEW") }),
    ).passgate(["try"]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("the variable PREVIEW, which is not set")]);
  });
});

describe("a service that passgate starts", () => {
  const serving = (handler) => ({
    ...suiteOf({ start: "node server.cjs", ready: "/health" }, { concurrency: 1 }),
    "server.cjs": `let polls = 0;
      require("node:http").createServer(async (request, response) => {
        if (request.url === "/health") return response.writeHead(++polls < 3 ? 503 : 200).end();
        if (polls < 3) return response.end("not ready");
        const task = await require("node:stream/consumers").json(request);
        ${handler}
      }).listen(process.env.PORT, "127.0.0.1");`,
  });

  test("is waited for, fails the trial in which it dies, and is started again", async () => {
    const repo = repository(
      serving('if (task.case === "a" && task.trial === 1) throw new Error("out of cheese"); response.end("Refunded");'),
    );
    const { runs } = await gate(repo);
    const crash = {
      case: "a",
      trial: 1,
      error: { kind: "agent", message: expect.stringMatching(/exited with status 1.*out of cheese/) },
    };
    expect(runs.filter(({ passed }) => !passed)).toMatchObject([crash, crash]);
  });

  test("says why it did not start", async () => {
    const { exitCode, stderr } = await repository(suiteOf({ start: "echo no database >&2; exit 4" })).passgate(["try"]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("the service exited with status 4: no database")]);
  });
});
