import type { Worker } from "../agent/agent.js";
import type { Lane } from "../capture/capture.js";

export interface Seat {
  worker: Worker;
  lane: Lane;
  /** Marks what the worker prints in the log. */
  label: { text: string };
}

/** One version's workers. It grows when none comes free in a fraction of the time that one takes to start. */
export class Pool {
  readonly #open: () => Promise<Seat>;
  readonly #all = new Set<Seat>();
  readonly #idle: Seat[] = [];
  readonly #waiting = new Set<(seat: Seat) => void>();
  #startMs = 0;

  constructor(open: () => Promise<Seat>) {
    this.#open = open;
  }

  async #add(): Promise<Seat> {
    const began = performance.now();
    const seat = await this.#open();
    this.#startMs = performance.now() - began;
    this.#all.add(seat);
    return seat;
  }

  /** Starts workers until there are `size`. */
  async warm(size: number): Promise<void> {
    const wanted = Array.from({ length: Math.max(0, size - this.#all.size) });
    await Promise.all(wanted.map(async () => this.release(await this.#add())));
  }

  take(): Seat | Promise<Seat> {
    const idle = this.#idle.pop();
    if (idle || this.#all.size === 0) return idle ?? this.#add();
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.#waiting.delete(hand) && resolve(this.#add()), this.#startMs / 4);
      const hand = (seat: Seat): void => {
        clearTimeout(timer);
        resolve(seat);
      };
      this.#waiting.add(hand);
    });
  }

  release(seat: Seat): void {
    if (!this.#all.has(seat)) return;
    const [hand] = this.#waiting;
    if (hand && this.#waiting.delete(hand)) hand(seat);
    else this.#idle.push(seat);
  }

  async discard(seat: Seat): Promise<void> {
    if (this.#all.delete(seat)) await seat.worker.stop();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#all].map((seat) => this.discard(seat)));
  }
}
