import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** With fewer runs than this, what reading leaves behind is too little to matter. */
const MANY_RUNS = 50_000;

/**
 * Frees what reading held, which is half of all the memory in use. On a machine with room to spare V8 would keep it,
 * and grow the heap for the comparison on top of it.
 */
export function collectGarbageAfter(runs: number): void {
  if (runs < MANY_RUNS) return;
  setFlagsFromString("--expose-gc");
  runInNewContext("gc()");
}
