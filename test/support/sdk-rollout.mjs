import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { execa } from "execa";
import { expect } from "vitest";
import { plainEnv, project } from "./project.mjs";

const SUITE = `
always: { must_call: [search_policies] }
canary:
  outcomes:
    resolved: { attribute: app.resolved, good: true }
    escalated: { attribute: app.escalated, bad: true }
    retries: { attribute: app.retries, at_most: 0 }
`;

/** How a receiver might put the bodies of OTLP requests in a file. */
const FRAMES = {
  json: (body) => [body, Buffer.from("\n")],
  protobuf: (body) => [body],
  "protobuf with lengths": (body) => [Buffer.from(body.length.toString(16).padStart(8, "0"), "hex"), body],
};

/** Runs a program that exports a rollout of 400 runs through a real SDK, and checks the canary's verdict on it. */
export async function expectVerdictFrom(command, format, change) {
  const bodies = [];
  const receiver = createServer(async (request, response) => {
    bodies.push(...FRAMES[format](await buffer(request)));
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const args = [
    ...command.slice(1),
    format.split(" ")[0],
    change,
    `http://127.0.0.1:${receiver.address().port}/v1/traces`,
  ];
  const { stdout } = await execa(command[0], args, {
    env: { ...plainEnv, no_proxy: "127.0.0.1" },
    extendEnv: false,
  }).finally(() => receiver.close());

  const files = project({ export: format in FRAMES ? Buffer.concat(bodies) : stdout, "suite.yaml": SUITE });
  const { verdict } = await files.verdict([
    "canary",
    "export",
    "--stable",
    "v1",
    "--canary",
    "v2",
    "--suite",
    "suite.yaml",
    "--out",
    "out",
  ]);
  const runs = [...files.readLines("out/baseline.jsonl"), ...files.readLines("out/candidate.jsonl")];
  expect(verdict.warnings.map(({ code }) => code)).not.toContain("malformed-records");
  expect(runs).toHaveLength(400);
  expect(runs[0]).toMatchObject({ steps: 3, outputTokens: 150, tools: ["get_order", "search_policies"], passed: true });
  const blocked = verdict.rows.filter(({ status }) => status === "regression").map(({ metric }) => metric);
  if (change === "bad") expect(blocked).toContain("must_call:search_policies");
  expect(verdict.status).toBe(change === "bad" ? "regression" : "pass");
}
