import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { gate, regressions } from "./agents.mjs";
import { repository, root } from "./project.mjs";

/** The example in suites/KIND passes unchanged, is blocked once `edit` drops its call of `tool`, and is what its guide shows. */
export async function expectExampleGated(kind, tool, edit, env) {
  const repo = repository().copy(`suites/${kind}`);
  repo.commit();
  const files = readdirSync(join(root, "suites", kind)).map(repo.read);
  const guide = readFileSync(join(root, "docs/agents", `${kind}.md`), "utf8");
  const [, example] = /## Example\n(.*?)\n## /s.exec(guide);
  const shown = [...example.matchAll(/```(?:yaml|js|python)\n(.*?)```/gs)].map(([, code]) => code);
  expect(shown.length).toBeGreaterThan(1);
  for (const code of shown) expect(files).toContainEqual(expect.stringContaining(code));

  // A loose bound lets the first look decide, which spares most of the trials.
  repo.write({ "passgate.yaml": `${repo.read("passgate.yaml")}gate: { rule_out: 60pt }\n` }).commit();
  expect((await gate(repo, env)).verdict.status).toBe("pass");
  expect(regressions((await gate(repo.edit(...edit), env)).verdict)).toContain(`must_call:${tool}`);
}
