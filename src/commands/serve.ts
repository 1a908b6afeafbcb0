import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { layered } from "../compare/settings.js";
import { InputError, messageOf } from "../input/error.js";
import { excerpt } from "../input/plain.js";
import { MEGABYTE } from "../input/text.js";
import { collectOften } from "../production/read/heap.js";
import { trafficSettings } from "../production/settings.js";
import { State } from "../production/state/state.js";
import { isLoopback, tokenCheck } from "../serve/access.js";
import { createMetrics, type Metrics } from "../serve/metrics.js";
import { Rollouts } from "../serve/rollouts.js";
import { listen } from "../serve/server.js";
import { Verdicts } from "../serve/verdicts.js";
import { DEFAULT_RETENTION_MS } from "../suite/canary.js";
import { note, print } from "./output.js";
import { suiteIfNamed } from "./traffic.js";

export interface ServeOptions {
  state: string;
  suite?: string | undefined;
  by?: string | undefined;
  host: string;
  port: number;
  /** In megabytes, as is `maxHeap`. */
  maxBody: number;
  maxHeap: number;
}

/** How often new spans are graded, and how often the retention is applied when none come. */
const UPDATE_MS = { busy: 2000, idle: 60_000 };
const QUIET_MS = 60_000;
const MOST_NOTES = 20;

/** Says each thing once a minute at most: a full disk or a wrong token fails every request. */
function sparingNote(): (text: string) => void {
  const said = new Set<string>();
  setInterval(() => said.clear(), QUIET_MS).unref();
  return (text) => {
    if (said.has(text) || said.size >= MOST_NOTES) return;
    said.add(text);
    note(`${new Date().toISOString()} ${excerpt(text, 600)}`);
  };
}

async function keepGrading(verdicts: Verdicts, metrics: Metrics, log: (text: string) => void, signal: AbortSignal) {
  for (let last = 0; !signal.aborted; await sleep(UPDATE_MS.busy, undefined, { ref: false })) {
    if (verdicts.ungraded === 0 && Date.now() - last < UPDATE_MS.idle) continue;
    last = Date.now();
    await verdicts.update().catch((error) => {
      metrics.gradingFailures.inc();
      if (!signal.aborted) log(`New spans were not graded. ${messageOf(error)}`);
      // A thread that ran out of memory would read everything again, to the same end.
      return sleep(UPDATE_MS.idle, undefined, { ref: false });
    });
  }
}

/** Resolves once a signal has stopped the server. */
export async function serve(options: ServeOptions): Promise<void> {
  const token = process.env.PASSGATE_TOKEN?.trim() || undefined;
  if (token === undefined && !isLoopback(options.host)) {
    throw new InputError(
      `With --host "${excerpt(options.host)}", other machines could send traces and decide a rollout. Set PASSGATE_TOKEN.`,
    );
  }
  const stopping = new AbortController();
  const stopped = once(stopping.signal, "abort");
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());
  // A log on the disk that has filled up must not end the server.
  process.stderr.on("error", () => {});

  collectOften();
  const suite = await suiteIfNamed(options.suite);
  const reading = await trafficSettings({ suite, by: options.by, note });
  const state = await State.open(options.state, reading);
  const { by, maxHeap: heapMegabytes } = options;
  const verdicts = new Verdicts({ state: options.state, suite: options.suite, by, heapMegabytes }, state);
  try {
    const [log, metrics] = [sparingNote(), createMetrics()];
    const rollouts = new Rollouts(options.state, suite?.canary?.retention ?? DEFAULT_RETENTION_MS, log);
    const services = {
      ...{ state, verdicts, rollouts, metrics, by: reading.by },
      settings: { ...layered(suite?.gate, suite?.canary?.settings ?? {}), live: true },
      maxBody: options.maxBody * MEGABYTE,
      accepts: tokenCheck(token),
    };
    const server = await listen(options, services, log);
    print(server.address);
    void keepGrading(verdicts, metrics, log, stopping.signal);
    await stopped;
    await server.close();
  } finally {
    await verdicts.close();
    await state.close();
  }
}
