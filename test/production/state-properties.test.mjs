// However spans reach a state, it gives the verdict, the warnings and the runs of one reading of them all. Seeded.
import { once } from "node:events";
import { appendFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { runCanary } from "../../src/commands/canary.ts";
import { encodeProtobuf } from "../../src/trace/otlp-protobuf.ts";
import { chatServer, verdictOf } from "../support/chat-server.mjs";
import { project } from "../support/project.mjs";
import { jsonLines, otlp, rollout, START, seeded, traceIdOf } from "../support/traffic.mjs";

vi.mock("../../src/commands/publish.ts", () => ({
  outputFolder: (out) => out,
  publish: (_, verdict, runs) =>
    JSON.parse(JSON.stringify({ verdict, runs: { baseline: [...runs.baseline], candidate: [...runs.candidate] } })),
}));
vi.mock("../../src/commands/output.ts", () => ({ note() {} }));

const RUNS = 150;
beforeEach(() => vi.useFakeTimers({ toFake: ["Date"], now: START + RUNS * 30_000 }));
afterEach(() => vi.useRealTimers());

const SUITE = `
always:
  must_call: [search_policies, { tool: get_order, matches: { order: "^\\\\d*[0-8]$" } }]
  reply: { contains: sorry }
categories: { late: { expect: { max_steps: 3 } } }
canary:
  category: app.intent
  rule_out: 25pt
  scores: { helpful: { range: [1, 5] } }
  guardrails: { attribute: app.guardrail }
  outcomes:
    complained: { file: outcomes.csv, bad: true, wait: 20m, missing: good }
    resolved: { attribute: app.resolved, good: true }
`;
const said = (role, content) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);

/** Runs with a little of everything, as lists of spans. Some spans belong to no agent, or have another version. */
function traffic(seed) {
  const behave = ({ canary, random, number }) => {
    const sometimes = (chance, value) => (random() < chance ? value : undefined);
    return {
      start: START + 60_000 * (number >> 1) + (seed % 2) * Math.floor(9000 * random()),
      version: sometimes(0.03, "v3") ?? (canary ? "v2" : "v1"),
      error: sometimes(canary && seed % 3 === 0 ? 0.5 : 0.03, "TypeError for jo@example.com"),
      model: sometimes(0.02, "home-made"),
      traceState: seed % 4 === 0 ? sometimes(0.5, "ot=th:8") : undefined,
      tools: sometimes(0.1, [{ name: "get_order", error: "500" }]) ?? sometimes(0.05, Array(3).fill("get_order")),
      attributes: {
        "user.id": sometimes(0.5, `user${number % 60}@example.com`),
        "app.resolved": sometimes(0.02, "pending"),
        "app.guardrail": sometimes(0.03, "pii"),
        helpful: sometimes(0.7, 1 + 4 * random()),
        "gen_ai.output.messages": sometimes(0.97, said("assistant", sometimes(0.1, "No.") ?? "So sorry.")),
      },
    };
  };
  const random = seeded(seed);
  return [...rollout(RUNS, behave, { seed, share: 0.5 })].map((spans) => {
    const root = spans.at(-1);
    const plain = { ...root, spanId: "e".repeat(16), parentId: root.spanId, name: "note", error: undefined };
    const feedback = { ...plain, attributes: { "app.resolved": random() < 0.9 } };
    const other = { ...spans[0], spanId: "d".repeat(16), resource: { "service.version": "v2" } };
    if (random() < 0.03) return [{ ...root, attributes: {}, error: "502" }];
    if (random() < 0.03) return spans.slice(0, -1);
    return [...spans, feedback, ...(random() < 0.05 ? [other] : [])];
  });
}

/** In the order of arrival: some spans come much later, and some twice. */
function arrivals(runs, random) {
  const sent = runs.flat().flatMap((span) => (random() < 0.05 ? [span, span] : [span]));
  const delayed = sent.map((span, at) => [at + (random() < 0.1 ? random() * sent.length : 0), span]);
  return delayed.sort(([a], [b]) => a - b).map(([, span]) => JSON.stringify(otlp([span])));
}

const ask = ({ path, dir }, source, state, more) =>
  runCanary({ sources: [path(source)], suite: path("s.yaml"), stable: "v1", canary: "v2", out: dir, state, ...more });
const text = (lines) => lines.map((line) => `${line}\n`).join("");

/** Each has the folder `live` show the lines from `from` to `to` for the first time. */
const EXPORTERS = {
  "a growing file, caught in mid-line": ({ path }, lines, _, to, random) => {
    const torn = lines[to]?.slice(0, 1 + Math.floor(random() * 200)) ?? "";
    writeFileSync(path("live/t.jsonl"), text(lines.slice(0, to)) + torn);
    return text(lines.slice(0, to)) + torn;
  },
  "a file that is rotated, compressed and deleted": ({ path, read }, lines, from, to, random) => {
    const cut = from + Math.floor(random() * (to - from));
    appendFileSync(path("live/t.jsonl"), text(lines.slice(from, cut)));
    for (const name of readdirSync(path("live"))) if (name !== "t.jsonl") rmSync(path(`live/${name}`));
    if (random() < 0.5) renameSync(path("live/t.jsonl"), path("live/t.1"));
    else writeFileSync(path("live/t.1.gz"), gzipSync(read("live/t.jsonl")));
    writeFileSync(path("live/t.jsonl"), text(lines.slice(cut, to)));
  },
  "a sliding window": ({ path }, lines, from, to, random) => {
    writeFileSync(path("live/t.jsonl"), text(lines.slice(Math.floor(from * random()), to)));
  },
};

const CASES = Object.keys(EXPORTERS).flatMap((name, index) => [[1, 4], [3], [2, 6]][index].map((seed) => [name, seed]));
const statuses = new Set();

test.each(CASES)("%s gives the result of a whole reading at every poll (seed %i)", async (name, seed) => {
  const random = seeded(100 + seed);
  const lines = arrivals(traffic(seed), random);
  const files = project({
    "s.yaml": SUITE,
    "live/t.jsonl": "",
    "outcomes.csv": "trace_id,conversation_id,complained\n",
  });
  const cuts = [
    0,
    ...[0.1 * random(), 0.2 + 0.7 * random()].map((share) => Math.floor(share * lines.length)),
    lines.length,
  ];
  for (const [poll, to] of cuts.slice(1).entries()) {
    const all = EXPORTERS[name](files, lines, cuts[poll], to, random) ?? text(lines.slice(0, to));
    const rows = Array.from({ length: 6 }, () => Math.floor(random() * RUNS));
    appendFileSync(
      files.path("outcomes.csv"),
      text(rows.map((n) => (n % 2 ? `${traceIdOf(n)},,true` : `,chat-${n},true`))),
    );
    vi.setSystemTime(Date.now() + 5 * 60_000);
    // The last poll has another suite, which the same spans can answer.
    if (to === lines.length)
      files.edit("s.yaml", "max_steps: 3", "max_steps: 2").edit("s.yaml", / {2}guardrails.*\n/, "");
    const since = seed % 2 ? { since: new Date(START + 120_000).toISOString() } : {};
    const polled = await ask(files, "live", files.path("state"), since);
    const whole = await ask(files.write({ "all/t.jsonl": all }), "all", undefined, since);
    expect(JSON.parse(JSON.stringify(polled).replaceAll("/live/", "/all/"))).toEqual(whole);
    statuses.add(whole.verdict.status);
  }
});

test("those polls met more than one kind of verdict", () => expect(statuses.size).toBeGreaterThan(1));

test("rows of runs count once each, whether their file grows or slides", async () => {
  const random = seeded(1);
  const rows = Array.from({ length: 200 }, (_, n) => ({
    version: n % 2 ? "v1" : "v2",
    passed: random() < 0.8,
    time: new Date(START + 60_000 * (n >> 3)).toISOString(),
  }));
  const files = project({ "s.yaml": "canary: {}" });
  for (const [from, to] of [
    [0, 50],
    [0, 100],
    [64, 200],
  ]) {
    files.write({ "live.jsonl": jsonLines(rows.slice(from, to)), "all.jsonl": jsonLines(rows.slice(0, to)) });
    expect(await ask(files, "live.jsonl", files.path("state"))).toEqual(await ask(files, "all.jsonl"));
  }
});

test("categories by meaning and the judge's answers are kept, though the first turn of a conversation comes last", async () => {
  const { model, requests } = await chatServer((body) => verdictOf(!JSON.stringify(body).includes("broken")), {
    words: ["late", "broken"],
  });
  const suite = {
    embeddings: model,
    categories: {
      late: { examples: ["It is late"] },
      damaged: { examples: ["It is broken"], expect: { max_steps: 2 } },
    },
    judge: { model, sample: "50%", questions: { polite: "Is it polite?" } },
  };
  const turn = ({ number }) => ({
    attributes: {
      "gen_ai.conversation.id": `chat-${number % 10}`,
      "gen_ai.input.messages": said("user", number >= 10 ? "Yes please" : number % 3 ? "So late" : "All broken"),
      "gen_ai.output.messages": said("assistant", "Done."),
    },
  });
  const lines = [...rollout(30, turn, { share: 0.5 })].map((spans) => JSON.stringify(otlp(spans)));
  const files = project({ "s.yaml": JSON.stringify(suite), "all.jsonl": text(lines) });
  await ask(files.write({ "live.jsonl": text(lines.slice(10)) }), "live.jsonl", files.path("state"));
  await ask(files.write({ "live.jsonl": text(lines.slice(0, 20)) }), "live.jsonl", files.path("state"));
  const paid = requests.length;
  const polled = await ask(files, "live.jsonl", files.path("state"));
  expect(requests).toHaveLength(paid);
  expect(polled).toEqual(await ask(files, "all.jsonl"));
  const runs = [...polled.runs.baseline, ...polled.runs.candidate];
  expect(new Set(runs.map(({ category }) => category))).toEqual(new Set(["late", "damaged"]));
  expect(runs.filter(({ advice }) => advice).length).toBeGreaterThan(5);
});

test("a protobuf file that grows is read from its last whole message", async () => {
  const asBytes = (key, value) => (key.endsWith("Id") ? Buffer.from(value, "hex") : value);
  const encode = (spans) => encodeProtobuf("Request", JSON.parse(JSON.stringify(otlp(spans)), asBytes));
  const bytes = Buffer.concat([...rollout(40)].map(encode));
  const files = project({ "s.yaml": "canary: {}" });
  const read = [];
  for (const length of [bytes.length >> 1, bytes.length]) {
    const { runs } = await ask(files.write({ "t.pb": bytes.subarray(0, length) }), "t.pb", files.path("state"));
    expect(runs).toEqual((await ask(files, "t.pb")).runs);
    read.push(JSON.parse(files.read("state/state.json")).progress.files[0].tally);
  }
  expect(read[1]).toMatchObject({ spans: 240, malformed: 0, bytes: bytes.length });
});

test("a store is asked only for what is recent, and from further back for a run that has not ended", async () => {
  const MINUTE = 60_000;
  const runs = [
    ...rollout(60, ({ number }) => ({ start: START + number * MINUTE, modelMs: number === 5 ? 10 * MINUTE : 100 })),
  ];
  const asked = [];
  let now = START + 30 * MINUTE;
  const server = createServer((request, response) => {
    const from = Date.parse(new URL(request.url, "http://127.0.0.1").searchParams.get("query.startTimeMin"));
    asked.push(from);
    response.end(JSON.stringify({ result: otlp(runs.flat().filter(({ start, end }) => start >= from && end <= now)) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const files = project({ "s.yaml": "canary: {}", "all.jsonl": jsonLines(runs.map(otlp)) });
  const sources = [`jaeger+http://127.0.0.1:${server.address().port}/refunds`];
  const poll = () => ask(files, "", files.path("state"), { sources });
  await poll();
  now = START + 61 * MINUTE;
  await poll();
  expect(await poll()).toEqual(await ask(files, "all.jsonl"));
  expect(asked.slice(1).map((from) => Math.floor((from - START) / MINUTE))).toEqual([5 - 15, 59 - 15]);
});
