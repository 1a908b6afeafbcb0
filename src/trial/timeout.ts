export interface Timeout {
  signal: AbortSignal;
  /** Stops counting during `work`: the time that the customer takes is not the agent's. */
  paused<Result>(work: () => Promise<Result>): Promise<Result>;
  stop(): void;
}

/** A timer this late means that passgate itself was stalled. A reply may be waiting unread, so that time is given back. */
const STALL_MS = 250;

/** Its signal is aborted when `what` has taken too long, or when `outer` is. */
export function startTimeout(what: string, limitMs: number, outer: AbortSignal): Timeout {
  const controller = new AbortController();
  const follow = (): void => controller.abort(outer.reason);
  if (outer.aborted) follow();
  outer.addEventListener("abort", follow);
  let deadline = performance.now() + limitMs;
  let timer: NodeJS.Timeout | undefined = setTimeout(expire, limitMs);
  function expire(): void {
    const late = performance.now() - deadline;
    const moreMs = Math.min(late, limitMs);
    deadline = performance.now() + moreMs;
    if (late < STALL_MS) controller.abort(new Error(`${what} timed out after ${limitMs / 1000}s.`));
    else timer = setTimeout(expire, moreMs);
  }
  return {
    signal: controller.signal,
    async paused(work) {
      clearTimeout(timer);
      const leftMs = deadline - performance.now();
      return work().finally(() => {
        deadline = performance.now() + leftMs;
        timer &&= setTimeout(expire, leftMs);
      });
    },
    stop() {
      clearTimeout(timer);
      timer = undefined;
      outer.removeEventListener("abort", follow);
    },
  };
}

export async function timed<Result>(
  what: string,
  limitMs: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { signal, stop } = startTimeout(what, limitMs, outer);
  try {
    return await work(signal);
  } finally {
    stop();
  }
}
