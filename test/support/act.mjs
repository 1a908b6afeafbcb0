import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { parse, stringify } from "yaml";
import { TOKENS } from "./github.mjs";
import { dist, plainEnv, project, root } from "./project.mjs";

/** The cache and artifact actions cannot be fetched offline, so plain copies into $KEPT stand in for them. */
const STAND_INS = {
  "actions/cache/restore": ({ path, "restore-keys": prefix }) =>
    `last=$(ls -dt "$KEPT/cache/$(echo "${prefix}" | tr / _)"* 2>/dev/null | head -n 1 || true)\n` +
    `if [ -n "$last" ]; then cp -R "$last" "${path}"; fi`,
  "actions/cache/save": ({ path, key }) =>
    `to="$KEPT/cache/$(echo "${key}" | tr / _)"\nif [ -e "${path}" ]; then rm -rf "$to"; cp -R "${path}" "$to"; fi`,
  "actions/upload-artifact": ({ path, name }) =>
    `to="$KEPT/artifacts/${name}"\nif [ -e "${path}" ]; then rm -rf "$to"; cp -R "${path}" "$to"; fi`,
  "actions/download-artifact": ({ path, pattern }) =>
    `mkdir -p "${path}" && cp -R "$KEPT/artifacts/"${pattern} "${path}"`,
};

function offline(text) {
  const workflow = parse(text);
  for (const job of Object.values(workflow.jobs)) {
    job.steps = job.steps.map((step) => {
      const script = STAND_INS[step.uses?.split("@")[0]]?.(step.with);
      return script ? { if: step.if, run: script } : step;
    });
  }
  return stringify(workflow);
}

/** Gives `repo` a copy of the built action, and returns a function that runs one of the manual's workflows there. */
export function underAct(repo) {
  const action = repo.path(".github/actions/passgate");
  cpSync(dist, join(action, "dist"), { recursive: true });
  cpSync(join(root, "action.yml"), join(action, "action.yml"));
  repo.git("remote", "add", "origin", "https://github.com/acme/shop.git");
  repo.commit("Add the action");
  const kept = project({ "cache/.keep": "", "artifacts/.keep": "", trials: "" });
  let comments = [];

  return async function act(example, event, payload, { token = TOKENS.write, edit = (text) => text, flags = [] } = {}) {
    const workflow = offline(edit(readFileSync(join(root, "docs/examples", example), "utf8")));
    kept.write({ "workflow.yml": workflow, "event.json": JSON.stringify(payload), trials: "" });
    const args = [
      ...[event, "-W", kept.path("workflow.yml"), "-e", kept.path("event.json"), "-P", "ubuntu-latest=-self-hosted"],
      ...["-s", `GITHUB_TOKEN=${token}`, "--env", `KEPT=${kept.dir}`, "--env", `TRIAL_LOG=${kept.path("trials")}`],
      ...["--container-daemon-socket", "-", "--action-offline-mode", "--action-cache-path", kept.path("act")],
      ...["--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1", ...flags],
    ];
    // act contacts outside hosts unless it has no network at all.
    const isolated = [
      process.getuid() === 0 ? "-n" : "-rn",
      process.execPath,
      join(root, "test/support/act-isolated.mjs"),
    ];
    const { stdout } = await execa("unshare", [...isolated, JSON.stringify({ args, comments })], {
      cwd: repo.dir,
      extendEnv: false,
      env: { ...plainEnv, ACT_DISABLE_VERSION_CHECK: "1", DOCKER_HOST: `unix://${kept.path("none.sock")}` },
    });
    const result = JSON.parse(stdout);
    comments = result.comments;
    return { ...result, kept, trials: kept.read("trials").split("\n").filter(Boolean) };
  };
}
