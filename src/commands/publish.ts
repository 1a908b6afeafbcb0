import { closeSync, openSync, writeFileSync } from "node:fs";
import { join, normalize, sep } from "node:path";
import type { Verdict } from "../compare/verdict.js";
import { InputError, messageOf } from "../input/error.js";
import { makeFolder } from "../input/folder.js";
import { toJsonLines } from "../input/json.js";
import { verdictMarkdown } from "../report/markdown.js";
import { verdictText } from "../report/text.js";
import { type Run, RunView, SIDES } from "../runs/run.js";
import type { RunList, RunLists } from "../runs/run-list.js";
import { print, printJson } from "./output.js";

/** What `run`, `compare` and `canary` give the command line and the action. */
export interface GateResult {
  verdict: Verdict;
  /** The folder that holds `verdict.json`, the runs and the reports. */
  out: string;
}

const DEFAULT_FOLDER = ".passgate";
const BATCH = 500;

/** Makes the output folder: `out` if given, else `.passgate/NAME`. Git ignores all of `.passgate`. */
export function outputFolder(out: string | undefined, name: string): string {
  const folder = out ?? join(DEFAULT_FOLDER, name);
  try {
    makeFolder(folder);
    if (normalize(folder).split(sep)[0] === DEFAULT_FOLDER) writeFileSync(join(DEFAULT_FOLDER, ".gitignore"), "*\n");
  } catch (error) {
    throw new InputError(`Cannot write to ${folder} (${messageOf(error)}). Name another folder with --out.`);
  }
  return folder;
}

const lineOf = (run: Run): string => (run instanceof RunView ? run.toLine() : toJsonLines([run]));

/** In batches, since one string of all the runs would double the memory that a large canary needs. */
function writeRuns(file: string, runs: RunList): void {
  const handle = openSync(file, "w");
  try {
    for (let i = 0; i < runs.length; i += BATCH) {
      const lines = Array.from(runs.slice(i, i + BATCH), lineOf);
      writeFileSync(handle, lines.join(""));
    }
  } finally {
    closeSync(handle);
  }
}

/** Writes the verdict, each side's runs up to the latest `most`, and the reports. */
export async function publish(
  out: string,
  verdict: Verdict,
  runs: RunLists,
  most = Number.POSITIVE_INFINITY,
): Promise<GateResult> {
  for (const side of SIDES) writeRuns(join(out, `${side}.jsonl`), runs[side].slice(-most));
  writeFileSync(join(out, "verdict.json"), `${JSON.stringify(verdict, null, 2)}\n`);
  await writeReports(out, verdict, runs);
  return { verdict, out };
}

export const loadReporters = () => Promise.all([import("../report/junit.js"), import("../report/html/page.js")]);

export async function writeReports(out: string, verdict: Verdict, runs: RunLists): Promise<void> {
  const [{ verdictJunit }, { verdictHtml }] = await loadReporters();
  writeFileSync(join(out, "report.html"), await verdictHtml(verdict, runs, join(out, "traces.jsonl")));
  writeFileSync(join(out, "report.md"), `${verdictMarkdown(verdict)}\n`);
  writeFileSync(join(out, "junit.xml"), verdictJunit(verdict));
}

export function printVerdict({ verdict, out }: GateResult, format: "text" | "markdown" | "json"): void {
  if (format === "json") printJson(verdict);
  else if (format === "markdown") print(verdictMarkdown(verdict));
  else print(`${verdictText(verdict)}\n\nReport: ${join(out, "report.html")}`);
}
