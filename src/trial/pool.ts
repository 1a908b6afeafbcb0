import type { Worker } from "../agent/agent.js";
import type { Lane } from "../capture/capture.js";

export interface Seat {
  worker: Worker;
  lane: Lane;
  /** Marks what the worker prints in the log. */
  label: { text: string };
}

/** One version's workers. It grows when all are busy, so the scheduler's limit is the only one. */
export class Pool {
  readonly #open: () => Promise<Seat>;
  readonly #all = new Set<Seat>();
  readonly #idle: Seat[] = [];

  constructor(open: () => Promise<Seat>) {
    this.#open = open;
  }

  async #add(): Promise<Seat> {
    const seat = await this.#open();
    this.#all.add(seat);
    return seat;
  }

  /** Starts workers until there are `size`. */
  async warm(size: number): Promise<void> {
    const wanted = Array.from({ length: Math.max(0, size - this.#all.size) });
    await Promise.all(wanted.map(async () => this.release(await this.#add())));
  }

  take(): Seat | Promise<Seat> {
    return this.#idle.pop() ?? this.#add();
  }

  release(seat: Seat): void {
    if (this.#all.has(seat)) this.#idle.push(seat);
  }

  async discard(seat: Seat): Promise<void> {
    if (this.#all.delete(seat)) await seat.worker.stop();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#all].map((seat) => this.discard(seat)));
  }
}
