import { setTimeout as sleep } from "node:timers/promises";
import type { Span } from "../trace/span.js";
import type { Sighting } from "./sighting.js";

/** Above the five seconds that OpenTelemetry's SDKs hold a batch for, unless told otherwise. */
const LONGEST_WAIT_MS = 7000;
const QUIET_MS = 40;
const POLL_MS = 10;

/** Whether a lane is still worth a long wait. It is not, once one has been in vain. */
export interface Patience {
  patient: boolean;
}

/** Learns how late this gate's agents send their spans, and waits that long for a trial's. */
export class Exports {
  #seen = false;
  #lagMs = 0;
  readonly #untilSeen: Patience = { patient: true };

  get seen(): boolean {
    return this.#seen;
  }

  noteBatch(spans: readonly Span[], arrived: number): void {
    if (spans.length === 0) return;
    const newest = spans.reduce((latest, { end }) => Math.max(latest, end), 0);
    this.#seen = true;
    this.#lagMs = Math.min(Math.max(this.#lagMs, arrived - newest), LONGEST_WAIT_MS);
  }

  /** `lane` is left out when a long wait is pointless, as after the agent was killed. */
  async settle(sighting: Sighting, lane?: Patience): Promise<void> {
    const replied = Date.now();
    const patience = lane && !this.#seen ? this.#untilSeen : lane;
    if (!this.#seen && !patience?.patient) return;
    for (; ; await sleep(POLL_MS)) {
      const waited = Date.now() - replied;
      const whole = isWhole(sighting);
      const quiet = Date.now() - sighting.lastExport >= QUIET_MS;
      // A batch sent after the reply holds every span that had ended by then.
      if (whole && quiet && sighting.lastExport > replied) return;
      if (waited < 1.5 * this.#lagMs + QUIET_MS) continue;
      if (whole || !patience?.patient) return;
      if (waited >= LONGEST_WAIT_MS) patience.patient = false;
    }
  }
}

/** A parent ends after its children, so a span whose parent is missing means that more is to come. */
function isWhole({ exported, root }: Sighting): boolean {
  const ids = new Set([root.spanId, ...exported.map(({ spanId }) => spanId)]);
  return exported.length > 0 && exported.every(({ parentId }) => !parentId || ids.has(parentId));
}
