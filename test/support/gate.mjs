import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { repository } from "./project.mjs";

/** `count` cases, c1 and up, that expect "ok". */
export const casesOf = (count, more = {}) =>
  Array.from({ length: count }, (_, index) => ({
    id: `c${index + 1}`,
    input: "Hello",
    expect: { reply: { contains: "ok" } },
    ...more,
  }));

/** A suite's text. Its gate needs few trials, so that tests are quick. */
export const suiteOf = ({ agent, ...rest } = {}) =>
  stringify(
    {
      agent: { ...(agent?.command ? {} : { module: "./agent.mjs" }), ...agent },
      gate: { rule_out: "50pt" },
      cases: casesOf(4),
      ...rest,
    },
    { aliasDuplicateObjects: false },
  );

/** A module agent whose function has this body. */
export const agentOf = (body) => `import fs from "node:fs";\nexport default async (task) => {\n${body}\n};\n`;

/** A repository with an agent and its suite committed on main. */
export const gated = (body = 'return "ok";', suite = {}, files = {}) =>
  repository({ "agent.mjs": agentOf(body), "passgate.yaml": suiteOf(suite), ...files });

/** Runs the gate into the folder `out`, and adds each side's runs to the result. */
export async function gate(repo, args = [], options = {}) {
  const result = await repo.verdict(["run", "--out", "out", ...args], options);
  const codes = result.verdict.warnings.map(({ code }) => code);
  const blocked = result.verdict.rows.filter(({ status }) => status === "regression").map(({ metric }) => metric);
  return {
    ...result,
    codes,
    blocked,
    baseline: repo.readLines("out/baseline.jsonl"),
    candidate: repo.readLines("out/candidate.jsonl"),
  };
}

/** Why each check of the candidate's case did not hold, by name. */
export function reasonsOf(repo, id) {
  const { trace } = repo.readLines("out/candidate.jsonl").find((run) => run.case === id);
  const [root] = spansOf(repo, trace);
  const text = ({ attributes }, key) =>
    attributes.find((each) => each.key === `gen_ai.evaluation.${key}`)?.value.stringValue;
  return Object.fromEntries(root.events.map((event) => [text(event, "name"), text(event, "explanation")]));
}

export const spansOf = (repo, trace) =>
  repo
    .readLines("out/traces.jsonl")
    .flatMap(({ resourceSpans }) => resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans))
    .filter(({ traceId }) => traceId === trace);

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may be there to reap an orphan.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export async function until(condition) {
  for (let waited = 0; !condition(); waited += 5) {
    if (waited > 60_000) throw new Error(`Still not true: ${condition}`);
    await sleep(5);
  }
}

export const TOOLS = `
const id = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
export default {
  lookup: { description: "Find an order", parameters: id, run: (args) => ({ id: args.id, carrier: "Kestrel Post", total: 12975 }) },
  refund: { description: "Refund an order", parameters: { type: "object" }, run(args, state) { state.refunds.push(args); return "done"; } },
};`;
export const WORLD = { tools: "./tools.mjs", state: { refunds: [] } };

/** A verdict without the one figure that two runs of a seeded agent do not share. */
export const withoutLatency = (verdict) => ({
  ...verdict,
  rows: verdict.rows.filter(({ metric }) => metric !== "latency"),
});
