// The process that holds one local model.
import { messageOf } from "../input/error.js";
import { type Loaded, loadModel } from "./load.js";
import { Rejected } from "./model.js";
import type { Answer, Job, Order } from "./protocol.js";

let model: Loaded = {};
let current = new AbortController();

function answer(message: Answer): void {
  process.send?.(message);
}

async function perform(job: Job): Promise<unknown> {
  current = new AbortController();
  if (job.kind === "chat") return model.chat?.(job.input, current.signal);
  if (job.kind === "embed") return model.embed?.(job.input);
  model = await loadModel(job.input, (text) => answer({ kind: "progress", text }));
  return undefined;
}

process.on("message", async (order: Order) => {
  if (order.kind === "cancel") return current.abort();
  try {
    answer({ kind: "done", output: await perform(order) });
  } catch (error) {
    const name = error instanceof Error ? error.name : "Error";
    answer({ kind: "failed", name, message: messageOf(error), tooLong: error instanceof Rejected && error.tooLong });
  }
});
process.on("disconnect", () => process.exit());
