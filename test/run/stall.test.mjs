import { spawn } from "node:child_process";
import { expect, test } from "vitest";
import { startChild } from "../../src/process/child.ts";
import { plainEnv, repository } from "../support/project.mjs";

const stall = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test("what a process printed is read, though its end is seen first and the machine then stalls", async () => {
  const context = { folder: ".", env: plainEnv, log() {} };
  // Node reaps every child that has ended when one does, which can be after it has polled the pipes.
  const early = spawn("/bin/sh", ["-c", "echo now"]);
  const child = startChild("sleep 0.3; echo the reply", context);
  stall(100);
  early.stdout.once("data", () => {
    stall(600);
    setImmediate(stall, 600);
  });
  expect(await child.ended).toMatchObject({ status: 0, description: "exited with status 0: the reply" });
});

test("a command's reply survives passgate being stopped for a second", async () => {
  const repo = repository({
    "passgate.yaml":
      "agent:\n  command: [sh, agent.sh]\ncases:\n  - { id: a, input: Hi, expect: { reply: { contains: Hello } } }\n",
    "agent.sh": "(sleep 1; kill -CONT $PPID) &\nkill -STOP $PPID\necho Hello\n",
  });
  const { exitCode, stdout } = await repo.passgate(["try"]);
  expect(exitCode, stdout).toBe(0);
});

test("a reply that comes in time is no timeout, though passgate is stopped until after it", async () => {
  const repo = repository({
    "passgate.yaml":
      "agent:\n  command: [sh, agent.sh]\n  timeout: 1s\ncases:\n  - { id: a, input: Hi, expect: { reply: { contains: Hello } } }\n",
    "agent.sh": "(sleep 2; kill -CONT $PPID) &\nkill -STOP $PPID\necho Hello\n",
  });
  const { exitCode, stdout } = await repo.passgate(["try"]);
  expect(exitCode, stdout).toBe(0);
});
