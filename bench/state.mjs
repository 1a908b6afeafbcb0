// Times a poll of `passgate canary --state` that finds 1% new, against reading everything: node bench/state.mjs [RUNS...]
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { judged, least, scratch, sizeOf, writeExport } from "./traces/export.mjs";

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1e5, 1e6];
const REPEATS = 3;
const targetFor = (runs) => (runs >= 1e6 ? 0.1 : runs >= 1e5 ? 0.25 : Number.POSITIVE_INFINITY);
const [state, copy] = ["state", "copy"].map((name) => join(scratch, name));

console.log(
  "| Runs | Export | State | Whole reading | First poll | Poll | Ratio | Ratio of CPU time | Poll's memory |",
);
console.log("|---|---|---|---|---|---|---|---|---|");
for (const runs of SIZES) {
  const layout = { files: 1, batch: 500 };
  const { folder, add } = writeExport("export", 1.01 * runs, layout, runs);
  const first = judged(folder, runs, "--state", state);
  add();
  // In turn, since a machine's speed drifts.
  const [polls, wholes] = [[], []];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    rmSync(copy, { recursive: true, force: true });
    cpSync(state, copy, { recursive: true });
    // A poll waits for the disk, and should not wait for this copy.
    execFileSync("sync");
    polls.push(judged(folder, 1.01 * runs, "--state", copy));
    wholes.push(judged(folder, 1.01 * runs));
  }
  if (!isDeepStrictEqual(polls[0].verdict, wholes[0].verdict))
    throw new Error("The poll's verdict is not the whole reading's.");
  const ratio = least(polls, "seconds") / least(wholes, "seconds");
  const cells = [
    runs.toLocaleString("en"),
    ...[folder, copy].map((one) => `${sizeOf(one).toFixed(0)} MB`),
    ...[least(wholes, "seconds"), first.seconds, least(polls, "seconds")].map((seconds) => `${seconds.toFixed(1)} s`),
    ratio.toFixed(3),
    (least(polls, "cpu") / least(wholes, "cpu")).toFixed(3),
    `${Math.max(...polls.map(({ megabytes }) => megabytes)).toFixed(0)} MB`,
  ];
  console.log(`| ${cells.join(" | ")} |`);
  if (ratio > targetFor(runs)) {
    console.error(
      `With ${runs} runs a poll takes ${ratio.toFixed(3)} of a whole reading, over the target of ${targetFor(runs)}.`,
    );
    process.exitCode = 1;
  }
  for (const one of [folder, state, copy]) rmSync(one, { recursive: true });
}
