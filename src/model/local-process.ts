// Inference blocks its thread, so each local model has a process of its own, and passgate's timers keep running.
import { type ChildProcess, fork } from "node:child_process";
import pLimit from "p-limit";
import { InputError } from "../input/error.js";
import { Fault } from "../runs/fault.js";
import { Rejected } from "./model.js";
import type { Answer, Job, Jobs, Load, Order } from "./protocol.js";

function errorOf({ name, message, tooLong }: Extract<Answer, { kind: "failed" }>): Error {
  if (name === "InputError") return new InputError(message);
  return name === "Rejected" ? new Rejected(message, tooLong) : new Fault("harness", message);
}

/** Does one job at a time, since the library's random seed is global. It starts again if its process has died. */
export class LocalProcess {
  readonly #load: Load;
  readonly #note: ((text: string) => void) | undefined;
  readonly #queue = pLimit(1);
  #child: ChildProcess | undefined;

  constructor(load: Load, note?: (text: string) => void) {
    this.#load = load;
    this.#note = note;
  }

  async ready(): Promise<void> {
    await this.#queue(() => this.#started());
  }

  run<Kind extends "chat" | "embed">(kind: Kind, input: Jobs[Kind]["input"], signal?: AbortSignal) {
    return new Promise<Jobs[Kind]["output"]>((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      this.#queue(async () => this.#send(await this.#started(), { kind, input } as Job, signal))
        .then((output) => resolve(output as Jobs[Kind]["output"]), reject)
        .finally(() => signal?.removeEventListener("abort", abort));
    });
  }

  async #started(): Promise<ChildProcess> {
    if (this.#child?.connected) return this.#child;
    const child = fork(new URL("local.worker.js", import.meta.url), {
      // Each token's tensors set off a collection, and its helper threads would take cores from the model.
      execArgv: ["--single-threaded-gc"],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
    });
    // A failure to start or to send ends in "close", which is reported.
    child.on("error", () => {});
    await this.#send(child, { kind: "load", input: this.#load }).catch((error) => {
      child.kill();
      throw error;
    });
    this.#child = child;
    return child;
  }

  async #send(child: ChildProcess, job: Job, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    const cancel = () => child.send({ kind: "cancel" } satisfies Order);
    signal?.addEventListener("abort", cancel);
    child.ref();
    child.channel?.ref();
    try {
      return await new Promise((resolve, reject) => {
        child.on("message", (answer: Answer) => {
          if (answer.kind === "progress") this.#note?.(answer.text);
          else if (answer.kind === "done") resolve(answer.output);
          else reject(errorOf(answer));
        });
        child.on("close", (code, killedBy) => {
          const message = `The process running ${this.#load.source} ended (${killedBy ?? `exit ${code}`})`;
          reject(new Fault("harness", `${message}. If memory ran out, choose a smaller model or dtype.`));
        });
        child.send(job);
      });
    } finally {
      signal?.removeEventListener("abort", cancel);
      child.removeAllListeners("message").removeAllListeners("close");
      // An idle model does not keep passgate alive, and exits when passgate does.
      child.unref();
      child.channel?.unref();
    }
  }
}
