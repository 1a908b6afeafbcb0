import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { InputError } from "../input/error.js";
import { divide, type Piece } from "../trace/pieces.js";
import { Collector, type Wanted } from "./collector.js";
import type { Naming } from "./labels.js";

export interface Errand {
  pieces: Piece[];
  naming: Naming;
}

/** An `InputError` does not keep its class between threads. */
export type Answer = ReturnType<Collector["export"]> | { refusal: string };

/** One pass over the sources. Where only figures are wanted, a second thread reads the later half of large files. */
export async function collect(
  sources: readonly string[],
  { by, versions, category, block }: Naming,
  wanted: Wanted,
): Promise<Collector> {
  const naming = { by, versions, category, block };
  const collector = new Collector(naming, wanted);
  const alone = Object.values(wanted).some(Boolean) || availableParallelism() < 2;
  const [own, pieces] = alone ? [sources.map((source) => ({ source })), []] : divide(sources);
  if (pieces.length === 0) await collector.reader.read(own);
  else {
    const workerData: Errand = { pieces, naming };
    const resourceLimits = { maxYoungGenerationSizeMb: 48 };
    const worker = new Worker(new URL("./collect.worker.js", import.meta.url), { workerData, resourceLimits });
    try {
      const [[answer]] = await Promise.all([once(worker, "message") as Promise<[Answer]>, collector.reader.read(own)]);
      if ("refusal" in answer) throw new InputError(answer.refusal);
      collector.append(answer);
    } finally {
      await worker.terminate();
    }
  }
  collector.reader.finish();
  return collector;
}
