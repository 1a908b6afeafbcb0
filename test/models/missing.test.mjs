import { once } from "node:events";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { dist, plainEnv, project, repository, root } from "../support/project.mjs";

const RUN = ["run", "--baseline", "main"];
const suiteOn = (local) =>
  repository({
    "passgate.yaml": JSON.stringify({
      agent: { model: { local, prompt: "prompt.md" } },
      cases: [{ id: "a", input: "Hi" }],
    }),
    "prompt.md": "Be brief.",
  });

async function hubAnswering(status) {
  const paths = [];
  const server = createServer((request, response) => paths.push(request.url) && response.writeHead(status).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    paths,
    env: { HF_ENDPOINT: `http://127.0.0.1:${server.address().port}`, HF_HOME: project().dir, HF_HUB_OFFLINE: "" },
  };
}

test("installed without the local library, passgate gives the command that adds it, and then finds it", async () => {
  const home = project({ "node_modules/passgate/package.json": '{"type": "module"}' });
  cpSync(dist, home.path("node_modules/passgate/dist"), { recursive: true });
  const hub = await hubAnswering(404);
  const env = { ...plainEnv, ...hub.env, XDG_CACHE_HOME: home.path("cache"), NODE_PATH: "" };
  const options = { cwd: suiteOn("default").dir, env, extendEnv: false, reject: false, all: true };
  const run = () => execa(process.execPath, [home.path("node_modules/passgate/dist/cli.js"), ...RUN], options);

  const { exitCode, all } = await run();
  const [, prefix] = /npm install --ignore-scripts --prefix "(.+?)" @huggingface\/transformers@4/.exec(all) ?? [all];
  expect([exitCode > 1, prefix, hub.paths]).toEqual([true, expect.stringContaining(home.path("cache")), []]);
  mkdirSync(join(prefix, "node_modules"), { recursive: true });
  symlinkSync(join(root, "node_modules/@huggingface"), join(prefix, "node_modules/@huggingface"));
  await run();
  expect(hub.paths).toContain("/onnx-community/Qwen3-0.6B-ONNX/resolve/main/config.json");
});

test.each([
  ["nobody/nothing", 404, {}, /Check its name.*hf download nobody\/nothing/s],
  ["some/model", 503, {}, /Check the connection/],
  ["some/model", 200, { HF_HUB_OFFLINE: "1" }, /unset HF_HUB_OFFLINE/],
  ["./weights", 200, {}, /has no config.json/],
])(
  "the model %s, with the hub answering %i, gets advice and no verdict on the agent",
  async (name, status, env, advice) => {
    const hub = await hubAnswering(status);
    const { exitCode, all } = await suiteOn(name).passgate(RUN, { env: { ...hub.env, ...env }, all: true });
    expect(all.replace(/\s+/g, " ")).toMatch(advice);
    expect(all).not.toMatch(/^\s+at /m);
    expect(exitCode).toBeGreaterThan(1);
  },
);

test("the lockfile that the action installs from holds the tested version and no addresses", async () => {
  const lock = (await import("../../src/model/transformers-lock.json")).default;
  const tested = (await import("../../package-lock.json")).default;
  const library = "node_modules/@huggingface/transformers";
  expect(lock.packages[library].version).toBe(tested.packages[library].version);
  expect(JSON.stringify(lock)).not.toContain('"resolved"');
});
