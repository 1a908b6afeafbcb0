// V8 flags, which bench/traces.mjs needs: on Node 24 a million spans peak at 400 MB with them and 610 MB without,
// against a limit of 512. They are set here because the action cannot pass flags to Node.
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** With fewer runs than this, what a stage leaves behind is too little to matter. */
const MANY_RUNS = 50_000;

/**
 * Frees what one stage held before the next begins. On a machine with room to spare V8 would keep it, and grow the
 * heap for the next stage on top of it.
 */
export function collectGarbageAfter(runs: number): void {
  if (runs < MANY_RUNS) return;
  setFlagsFromString("--expose-gc");
  runInNewContext("gc()");
}

/**
 * For a process that goes on. Its heap is small and its buffers are not, and the C library keeps what they once took,
 * so they must be collected soon. In bench/serve.mjs this saves 15 MB in intake alone.
 */
export function collectOften(): void {
  setFlagsFromString("--heap-growing-percent=10");
}

/** What Node 20 allows its young generation. Later versions grow it fourfold, which makes reading traces no faster. */
const YOUNG_BYTES = 32 * 2 ** 20;

/** Call it now and then while reading: once V8 runs, it can only be told to stop growing, not given a size. */
export function capYoungGeneration(bytes = YOUNG_BYTES): void {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  if ((young?.space_size ?? 0) >= bytes) setFlagsFromString("--semi-space-growth-factor=1");
}

/**
 * For a process that is over in seconds, and runs most of its loops once. What V8 inlines or unrolls it compiles too late to be of
 * use, and memory that it has to touch first is dearer than collecting. In bench/state.mjs this saves a tenth.
 */
export function expectShortWork(): void {
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=100");
  setFlagsFromString("--no-turbo-loop-peeling");
  capYoungGeneration(0);
}
