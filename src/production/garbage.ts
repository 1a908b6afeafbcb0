import { setFlagsFromString } from "node:v8";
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

/** Newer versions of Node let the young generation grow to 192 MB, which makes reading traces no faster. */
export function keepYoungGenerationSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}
