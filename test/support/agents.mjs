// Puts the agents of test/fixtures/agents through the real command.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { stringify } from "yaml";
import { repository, root } from "./project.mjs";
import { KEY } from "./provider.mjs";

export const TOOLS = ["get_order", "search_policies"];

/** A repository with the fixture agents, which call the tools listed in its tools.json. `suite` is laid over a small one. */
export function agentRepository(agent, suite = {}, files = {}) {
  const cases = ["a", "b"].map((id) => ({ id, input: `Please refund order ${id}` }));
  const repo = repository({
    "passgate.yaml": stringify({
      // Each copy borrows this project's packages.
      agent: { setup: `ln -s '${join(root, "node_modules")}' node_modules`, concurrency: 1, ...agent },
      gate: { rule_out: "60pt" },
      always: { must_call: TOOLS, before: { get_order: "search_policies" }, reply: { contains: "Refunded" } },
      cases,
      ...suite,
    }),
    ...files,
  }).copy("test/fixtures/agents");
  repo.commit();
  return repo;
}

export async function gate(repo, env, suite = ".") {
  const result = await repo.verdict(["run", suite, "--baseline", "main", "--out", "out"], { env });
  const [baseline, candidate] = ["baseline", "candidate"].map((side) => repo.readLines(`out/${side}.jsonl`));
  return { ...result, baseline, candidate, runs: [...baseline, ...candidate] };
}

export async function tryCase(repo, env, id = "a") {
  const result = await repo.passgate(["try", "--case", id, "--format", "json"], { env });
  if (!result.stdout) throw new Error(`exit ${result.exitCode}:\n${result.stderr}`);
  return { ...result, run: JSON.parse(result.stdout), trace: spansIn(repo.readLines(".passgate/try/traces.jsonl")[0]) };
}

/** The spans of one OTLP request, in start order. */
export function spansIn({ resourceSpans }) {
  const plain = ({ key, value }) => [key, value.stringValue ?? Number(value.intValue ?? value.doubleValue)];
  return resourceSpans
    .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
    .sort((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)))
    .map(({ name, status, attributes }) => ({
      name,
      error: status?.message,
      attributes: Object.fromEntries(attributes.map(plain)),
    }));
}

export const regressions = ({ rows }) =>
  rows.filter(({ scope, status }) => scope === "overall" && status === "regression").map(({ metric }) => metric);

const total = (items, key) => items.reduce((sum, item) => sum + item[key], 0);

export function expectTokensAsServed(runs, served) {
  expect(served.length).toBeGreaterThan(0);
  expect([total(runs, "steps"), total(runs, "inputTokens"), total(runs, "outputTokens")]).toEqual([
    served.length,
    total(served, "input"),
    total(served, "output"),
  ]);
}

/** The unchanged agent passes, the one that lost a tool is blocked for it, and every token served is counted once. */
export async function expectGated(repo, provider, env = {}) {
  const unchanged = await gate(repo, { ...provider.env, ...env });
  expect(unchanged.verdict.status, unchanged.stderr + JSON.stringify(unchanged.verdict.warnings)).toBe("pass");
  for (const run of unchanged.runs) expect(run).toMatchObject({ tools: TOOLS, steps: 3, passed: true });
  expectTokensAsServed(unchanged.runs, provider.served.splice(0));

  repo.write({ "tools.json": '["get_order"]' });
  const changed = await gate(repo, { ...provider.env, ...env });
  expect(changed.exitCode).toBe(1);
  expect(regressions(changed.verdict)).toContain("must_call:search_policies");
  expectTokensAsServed(changed.runs, provider.served);

  const written = readdirSync(repo.path("out"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  for (const { parentPath, name } of written) expect(readFileSync(join(parentPath, name), "utf8")).not.toContain(KEY);
}
