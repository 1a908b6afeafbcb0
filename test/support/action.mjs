import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { mockGitHub, TOKENS } from "./github.mjs";
import { dist, plainEnv, project, root } from "./project.mjs";

const manifest = parse(readFileSync(join(root, "action.yml"), "utf8"));

export async function github() {
  const mock = await mockGitHub();
  onTestFinished(mock.close);
  return mock;
}

export function pullRequest({ base = "b".repeat(40), head = "c".repeat(40), from = "acme/shop" } = {}) {
  const side = (sha, ref, full_name) => ({ sha, ref, repo: { full_name } });
  return {
    action: "synchronize",
    number: 7,
    pull_request: { number: 7, base: side(base, "main", "acme/shop"), head: side(head, "change", from) },
    repository: { default_branch: "main", full_name: "acme/shop" },
  };
}

/** Runs the built action in `workspace` as a runner would, with action.yml's defaults. */
export async function runAction(workspace, api, inputs, { event = "pull_request", payload = pullRequest(), env } = {}) {
  const runner = project({ "event.json": JSON.stringify(payload), output: "", summary: "" });
  const defaults = Object.fromEntries(
    Object.entries(manifest.inputs).map(([name, input]) => [name, input.default ?? ""]),
  );
  const given = Object.entries({ ...defaults, "github-token": TOKENS.write, ...inputs });
  const result = await execa(process.execPath, [join(dist, "action.js")], {
    cwd: workspace.dir,
    reject: false,
    all: true,
    extendEnv: false,
    env: {
      ...plainEnv,
      ...Object.fromEntries(given.map(([name, value]) => [`INPUT_${name.toUpperCase()}`, String(value)])),
      GITHUB_ACTIONS: "true",
      GITHUB_API_URL: api.url,
      GITHUB_SERVER_URL: api.url,
      GITHUB_REPOSITORY: "acme/shop",
      GITHUB_RUN_ID: "99",
      GITHUB_EVENT_NAME: event,
      GITHUB_EVENT_PATH: runner.path("event.json"),
      GITHUB_OUTPUT: runner.path("output"),
      GITHUB_STEP_SUMMARY: runner.path("summary"),
      ...env,
    },
  });
  const outputs = runner.read("output").matchAll(/^(\w+)<<(\S+)\n(.*)\n\2$/gm);
  return {
    exitCode: result.exitCode,
    log: result.all,
    commands: result.all.split("\n").filter((line) => /^\s*::|##\[/.test(line)),
    outputs: Object.fromEntries(Array.from(outputs, ([, name, , value]) => [name, value])),
    summary: runner.read("summary"),
  };
}
