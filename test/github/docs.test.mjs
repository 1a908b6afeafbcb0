import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { dist, plainEnv, repository, root } from "../support/project.mjs";
import { smallAgent } from "../support/small-agent.mjs";

test("the manual's tables are what action.yml says", async () => {
  const { exitCode, stderr } = await execa(process.execPath, [".ci/action-docs.mjs", "--check"], {
    cwd: root,
    reject: false,
  });
  expect([exitCode, stderr]).toEqual([0, ""]);
});

test("the manual's GitLab job fails on a regression, and leaves the files that it names", async () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(join(root, "docs/reports.md"), "utf8"));
  const { script, artifacts } = parse(example).passgate;
  const repo = repository(smallAgent());
  const env = { ...plainEnv, DIST: dist, CI_MERGE_REQUEST_DIFF_BASE_SHA: repo.git("rev-parse", "HEAD") };
  repo.write({ "evals/prompt.txt": "careless" }).commit();
  const command = script[0].replace("tools/passgate/dist", '"$DIST"');
  const { exitCode } = await execa(command, { shell: true, cwd: repo.dir, env, extendEnv: false, reject: false });
  expect(exitCode).toBe(1);
  expect(repo.read(artifacts.reports.junit)).toContain('<failure message="Blocked: search_policies is skipped');
  expect(repo.read(artifacts.paths[0])).toContain("<title>Blocked: ");
});
