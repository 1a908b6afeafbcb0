import { Fault } from "../runs/fault.js";
import type { Sighting } from "./sighting.js";

const UNTRACED =
  "The service made a call without the trial's traceparent while several trials were running, so passgate cannot " +
  "tell whose it was. Pass the traceparent header on, or set agent.concurrency to 1.";

/** Decides which trial a model call or a span belongs to. */
export class Switchboard {
  readonly #byTrace = new Map<string, Sighting>();
  readonly #byLine = new Map<string, Set<Sighting>>();
  /** Traces that have ended, whose stragglers must not be taken for another trial's. */
  readonly #ended = new Set<string>();

  /** `line` is the address that the agent was given: a worker's own, or the one that shared services use. */
  connect(line: string, sighting: Sighting): void {
    this.#byTrace.set(sighting.root.traceId, sighting);
    this.#byLine.set(line, (this.#byLine.get(line) ?? new Set<Sighting>()).add(sighting));
  }

  disconnect(line: string, sighting: Sighting): void {
    this.#byTrace.delete(sighting.root.traceId);
    this.#byLine.get(line)?.delete(sighting);
    this.#ended.add(sighting.root.traceId);
  }

  /** The trial that the trace id names, else those on this line that had begun by `time`. */
  candidates(line: string, traceId: string | undefined, time: number): Sighting[] {
    const named = this.#byTrace.get(traceId ?? "");
    if (named) return [named];
    if (this.#ended.has(traceId ?? "")) return [];
    return [...(this.#byLine.get(line) ?? [])].filter(({ wallStart }) => time >= wallStart);
  }

  /** The only candidate. If there are several, all are spoiled, since one of them is missing a call. */
  sole(candidates: Sighting[]): Sighting | undefined {
    if (candidates.length <= 1) return candidates[0];
    for (const sighting of candidates) sighting.spoiled = new Fault("harness", UNTRACED);
    return undefined;
  }
}
