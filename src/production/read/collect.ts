import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { InputError } from "../../input/error.js";
import { divide, type SourceRange } from "../../trace/read/ranges.js";
import type { TrafficSettings } from "../settings.js";
import { Collector, type Wanted } from "./collector.js";
import type { LabelSettings } from "./labels.js";

/**
 * One pass over the sources, which `reader.finish` then ends. Where only figures are wanted, a second thread reads the
 * later half of large files.
 */
export async function collect(
  sources: readonly SourceRange[],
  { by, category, block, scores, selection }: LabelSettings & Pick<TrafficSettings, "selection">,
  wanted: Wanted,
): Promise<Collector> {
  const settings = { by, category, block, scores };
  const collector = new Collector(settings, wanted);
  const alone = Object.values(wanted).some(Boolean) || availableParallelism() < 2;
  const [own, ranges] = alone ? [sources, []] : divide(sources);
  if (ranges.length === 0) await collector.read(own, selection);
  else {
    const options = { workerData: { ranges, settings }, resourceLimits: { maxYoungGenerationSizeMb: 48 } };
    const worker = new Worker(new URL("./collect.worker.js", import.meta.url), options);
    const later = once(worker, "message").catch((error: Error) => [error]);
    try {
      await collector.read(own);
      const [collected] = await later;
      // An error keeps its name between threads, but not its class.
      if (collected instanceof Error)
        throw collected.name === "InputError" ? new InputError(collected.message) : collected;
      // Its heap goes before this thread's grows, which is when memory peaks.
      await worker.terminate();
      collector.append(collected);
    } finally {
      await worker.terminate();
    }
  }
  return collector;
}
