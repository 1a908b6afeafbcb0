import { parentPort, workerData } from "node:worker_threads";
import { InputError } from "../input/error.js";
import type { Answer, Errand } from "./collect.js";
import { Collector } from "./collector.js";

const { pieces, naming } = workerData as Errand;
const collector = new Collector(naming);
try {
  await collector.reader.read(pieces);
  const answer = collector.export();
  const buffers = answer.table.pages.map(({ numbers }) => numbers.buffer);
  parentPort?.postMessage(answer satisfies Answer, buffers as ArrayBuffer[]);
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  parentPort?.postMessage({ refusal: error.message } satisfies Answer);
}
