// Times `passgate serve` against a server that only parses the same requests, and then fills it with a million
// simulated runs to see its memory: node bench/serve.mjs [RUNS] [intake|memory]. It reads /proc, so it needs Linux.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { buildSync } from "esbuild";
import { otlp, rollout, START } from "../test/support/traffic.mjs";

const RUNS = Number(process.argv[2] ?? 1e6);
/** With six spans to a run, about the 512 that an SDK sends at once. */
const RUNS_A_REQUEST = 85;
const CONNECTIONS = 8;
/** A peak may creep up from one verdict to the next, since freed memory is not all given back. */
const [POLLS, REQUESTS_A_POLL] = [8, 16];
const TRAFFIC = { plain: {}, mixed: { turns: 4, crashes: 0.01 } };
const TARGET = { ofParsing: 1 / 3, megabytes: 400 };
const cli = resolve(process.env.PASSGATE_DIST ?? "dist", "cli.js");
const scratch = mkdtempSync(join(tmpdir(), "passgate-bench-"));

const SUITE = `
always: { must_call: [search_policies] }
canary:
  category: app.intent
  outcomes: { resolved: { attribute: app.resolved, good: true } }
`;
const PARSE = `
import { createServer } from "node:http";
import { decodeProtobuf } from "./protobuf.cjs";
const server = createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk)).on("end", () => {
    const body = Buffer.concat(chunks);
    request.headers["content-type"].includes("json") ? JSON.parse(body.toString()) : decodeProtobuf(body);
    response.end("{}");
  });
}).listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));
`;
writeFileSync(join(scratch, "suite.yaml"), SUITE);
writeFileSync(join(scratch, "parse.mjs"), PARSE);
const outfile = join(scratch, "protobuf.cjs");
buildSync({ entryPoints: ["src/trace/otlp-protobuf.ts"], bundle: true, platform: "node", outfile });
const { encodeProtobuf } = await import(outfile);

const ENCODINGS = {
  JSON: {
    type: "application/json",
    encode: (value) => Buffer.from(JSON.stringify(value)),
    id: (hex) => Buffer.from(hex),
    time: (millis) => Buffer.from(`${millis}000000`),
  },
  protobuf: {
    type: "application/x-protobuf",
    encode(value) {
      const asBytes = (key, one) => (key.endsWith("Id") ? Buffer.from(one, "hex") : one);
      return Buffer.from(encodeProtobuf("Request", JSON.parse(JSON.stringify(value), asBytes)));
    },
    id: (hex) => Buffer.from(hex, "hex"),
    time: (millis) => Buffer.from(BigUint64Array.of(BigInt(millis) * 1_000_000n).buffer),
  },
};

/**
 * Returns a function that gives the nth of `count` requests, a second apart. Each is a copy of one of a few, with new
 * ids and times written over the old, since to build every one would take longer than the servers do.
 * The copies make chance differences look certain, so the canary is made the better one: a rollback skips some work.
 * A conversation has up to `turns` runs, in any categories.
 */
function requests({ encode, id, time }, count, { turns = 1, crashes = 0 } = {}) {
  const behave = ({ random, canary, number }) => ({
    start: START,
    error: !canary && random() < crashes ? "The agent gave up." : undefined,
    attributes: {
      "app.resolved": random() < (canary ? 0.97 : 0.85),
      "gen_ai.conversation.id": `########-${canary}-${Math.floor(number / turns)}`.padEnd(26, "-"),
    },
  });
  const templates = Array.from({ length: 100 }, (_, seed) => {
    const spans = [...rollout(RUNS_A_REQUEST, behave, { share: 0.1, seed: 7919 * seed })].flat();
    const body = encode(otlp(spans));
    const placesOf = (bytes) => {
      const places = [];
      for (let at = body.indexOf(bytes); at >= 0; at = body.indexOf(bytes, at + bytes.length)) places.push(at);
      return places;
    };
    const times = [...new Set(spans.flatMap(({ start, end }) => [start, end]))];
    const moments = times.map((millis) => [millis, placesOf(time(millis))]);
    return { body, ids: placesOf(id("a".repeat(22))), conversations: placesOf("########"), moments };
  });
  const shift = Date.now() - 1000 * (count + 1) - START;
  return (number) => {
    const { body, ids, conversations, moments } = templates[number % templates.length];
    const [copy, hex] = [Buffer.from(body), number.toString(16).padStart(8, "0")];
    const write = (places, bytes) => {
      for (const at of places) copy.set(bytes, at);
    };
    write(ids, id(hex));
    write(conversations, Buffer.from(hex));
    for (const [millis, places] of moments) write(places, time(millis + shift + 1000 * number));
    return copy;
  };
}

const running = new Set();

async function start(args) {
  const child = spawn(process.execPath, args, { cwd: scratch, stdio: ["ignore", "pipe", "inherit"] });
  running.add(child);
  const [address] = await once(createInterface(child.stdout), "line");
  const agent = new Agent({ keepAlive: true });
  const about = (file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
  return {
    async call(path, body, type = "") {
      const options = { agent, method: body ? "POST" : "GET", headers: { "content-type": type } };
      const [response] = await once(request(address + path, options).end(body), "response");
      const answer = await text(response);
      if (response.statusCode === 429) return sleep(1000).then(() => this.call(path, body, type));
      if (response.statusCode !== 200) throw new Error(`${path} answered ${response.statusCode}: ${answer}`);
      return answer;
    },
    cpuSeconds() {
      const [user, system] = about("stat").split(") ")[1].split(" ").slice(11, 13);
      return (Number(user) + Number(system)) / 100;
    },
    peakMegabytes: () => Number(/VmHWM:\s*(\d+)/.exec(about("status"))[1]) / 1024,
    async stop() {
      agent.destroy();
      child.kill();
      await once(child, "exit");
    },
  };
}

const serve = (state) => start([cli, "serve", "--port=0", "--suite=suite.yaml", `--state=${state}`]);

async function timed(server, work) {
  const [began, cpu] = [performance.now(), server.cpuSeconds()];
  await work();
  return { seconds: (performance.now() - began) / 1000, cpu: server.cpuSeconds() - cpu };
}

function send(server, { type }, bodyOf, count, next = 0) {
  const connection = async () => {
    while (next < count) await server.call("/v1/traces", bodyOf(next++), type);
  };
  return timed(server, () => Promise.all(Array.from({ length: CONNECTIONS }, connection)));
}

/** Asks for a verdict on `count` requests, and meanwhile keeps asking for the server's health. */
async function judged(server, count, stepSince = "") {
  let [verdict, longestWait] = [undefined, 0];
  const asking = timed(server, async () => {
    verdict = JSON.parse(await server.call(`/verdict?stable=v1&canary=v2&step_since=${stepSince}`));
  });
  while (!(await Promise.race([asking, sleep(50)])))
    longestWait = Math.max(longestWait, (await timed(server, () => server.call("/healthz"))).seconds);
  const runs = verdict.totals.baseline.runs + verdict.totals.candidate.runs;
  if (runs !== count * RUNS_A_REQUEST) throw new Error(`The verdict has ${runs} of ${count * RUNS_A_REQUEST} runs.`);
  if (stepSince && !verdict.step) throw new Error("The step was not judged.");
  return { ...(await asking), longestWait };
}

function miss(message) {
  console.error(message);
  process.exitCode = 1;
}

const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

async function intake() {
  const count = Math.ceil(RUNS / 6 / RUNS_A_REQUEST);
  const rate = ({ seconds }) => `${Math.round((6 * count * RUNS_A_REQUEST) / seconds / 1000)},000 spans/s`;
  row("Encoding", "Only parsing", "passgate serve", "Ratio", "By CPU time, with grading and a verdict");
  console.log("|---|---|---|---|---|");
  for (const [name, encoding] of Object.entries(ENCODINGS)) {
    const bodyOf = requests(encoding, count);
    const bare = await start(["parse.mjs"]);
    const parsing = await send(bare, encoding, bodyOf, count);
    await bare.stop();
    const server = await serve(name);
    const kept = await send(server, encoding, bodyOf, count);
    const { cpu } = await judged(server, count);
    await server.stop();
    const ratio = parsing.seconds / kept.seconds;
    row(name, rate(parsing), rate(kept), ratio.toFixed(2), (parsing.cpu / (kept.cpu + cpu)).toFixed(2));
    if (ratio < TARGET.ofParsing) miss(`${name}: intake is ${ratio.toFixed(2)} of parsing, under a third.`);
  }
}

async function memory(name, traffic) {
  const count = Math.ceil(RUNS / RUNS_A_REQUEST);
  const [state, bodyOf] = [name, requests(ENCODINGS.JSON, count + POLLS * REQUESTS_A_POLL, traffic)];
  let server = await serve(state);
  const report = (step, { seconds, longestWait }) => {
    const megabytes = server.peakMegabytes();
    const wait = longestWait === undefined ? "" : `${Math.round(1000 * longestWait)} ms`;
    row(step, `${seconds.toFixed(1)} s`, `${megabytes.toFixed(0)} MB`, wait);
    if (megabytes > TARGET.megabytes) miss(`${step}, with ${name} runs: over the target of ${TARGET.megabytes} MB.`);
  };
  const title = `${(count * RUNS_A_REQUEST).toLocaleString("en")} ${name} runs`;
  console.log();
  row(title, "Time", "Peak memory so far", "Slowest /healthz");
  console.log("|---|---|---|---|");
  report("Taking them in", await send(server, ENCODINGS.JSON, bodyOf, count));
  report("The first verdict", await judged(server, count));
  // A step is judged beside the whole rollout, so the dearest is one that covers nearly all of it.
  const stepSince = new Date(Date.now() - 0.95 * 1000 * count).toISOString();
  let [sent, last] = [count, undefined];
  for (let poll = 0; poll < POLLS; poll++, sent += REQUESTS_A_POLL) {
    await send(server, ENCODINGS.JSON, bodyOf, sent + REQUESTS_A_POLL, sent);
    last = await judged(server, sent + REQUESTS_A_POLL, stepSince);
  }
  report(`The last of ${POLLS} on a step, with new runs before each`, last);
  report("The report", await timed(server, () => server.call("/report?stable=v1&canary=v2")));
  await server.stop();
  server = await serve(state);
  report("A verdict after a restart", await judged(server, sent));
  await server.stop();
  const files = readdirSync(join(scratch, state), { recursive: true });
  const bytes = files.reduce((sum, file) => sum + statSync(join(scratch, state, file)).size, 0);
  console.log(`\nThe state takes ${(bytes / 2 ** 20).toFixed(0)} MB on disk.`);
}

try {
  if (process.argv[3] !== "memory") await intake();
  if (process.argv[3] !== "intake") for (const [name, traffic] of Object.entries(TRAFFIC)) await memory(name, traffic);
} finally {
  for (const child of running) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
}
