import { existsSync } from "node:fs";
import { InputError, messageOf } from "../input/error.js";
import { isRecord, parseJsonLines, tryJson } from "../input/json.js";
import { someOf } from "../input/plain.js";
import { readText } from "../input/text.js";
import { runsFromCsv } from "./csv.js";
import { isPromptfoo, promptfooResultsIn, runsFromPromptfoo } from "./promptfoo.js";
import type { Entry, Recorded } from "./recorded.js";
import type { Run } from "./run.js";
import { fieldOf, toRun } from "./run-schema.js";
import { isTauBench, runFromTauBench } from "./tau-bench.js";

const FORMATS = "passgate reads runs as JSON Lines, a JSON array or CSV, tau-bench's results and promptfoo's output";
const EVIDENCE: (keyof Run)[] = ["passed", "checks", "error", "cost", "steps", "inputTokens", "latency"];

/** Reads recorded results, whatever their format. `FILE#NAME` picks one provider from promptfoo's output. */
export function readResults(source: string): Recorded {
  const { path, pick } = splitSource(source);
  const text = readText(path);
  if (text.trim() === "") throw new InputError(`${path} is empty. Check the step that wrote it.`);
  const isJson = /\.(nd)?jsonl?$/i.test(path) || (/^\s*[[{]/.test(text) && !/\.[ct]sv$/i.test(path));
  const entries = isJson ? entriesOf(text, path) : [];
  if (isPromptfoo(entries[0]?.value)) return runsFromPromptfoo(entries, path, pick);
  if (pick !== undefined) {
    throw new InputError(`${path} is not promptfoo's output, so there is no provider to pick. Remove "#${pick}".`);
  }
  const recorded = isJson ? runsFromJson(entries, path) : runsFromCsv(text, path);
  if (recorded.runs.length === 0) throw new InputError(`${path} holds no runs. Check the step that wrote it.`);
  if (!recorded.runs.some((run) => EVIDENCE.some((field) => field in run))) {
    const found = recorded.warnings.map(({ message }) => `\n${message}`).join("");
    throw new InputError(
      `${path} has nothing to compare: no run has passed, checks, cost or steps. ${FORMATS}.${found}`,
    );
  }
  return recorded;
}

/** A `#` may also be part of a file's name, or of a provider's. */
function splitSource(source: string): { path: string; pick?: string } {
  if (existsSync(source)) return { path: source };
  const marks = [...source.matchAll(/#/g)].map(({ index }) => index);
  const mark = marks.find((index) => existsSync(source.slice(0, index)));
  return mark === undefined ? { path: source } : { path: source.slice(0, mark), pick: source.slice(mark + 1) };
}

function entriesOf(text: string, name: string): Entry[] {
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    const first = text.trimStart().split("\n", 1)[0] ?? "";
    if (!/\.(jsonl|ndjson)$/i.test(name) && !isRecord(tryJson(first))) {
      throw new InputError(`${name} is not valid JSON (${messageOf(error)}). Check that it was written to the end.`);
    }
    return parseJsonLines(text, name).map(({ line, value }) => ({ place: `${name}:${line}`, value }));
  }
  const records = Array.isArray(document) ? document : (promptfooResultsIn(document) ?? [document]);
  return records.map((value, index) => ({ place: `${name}, record ${index + 1}`, value }));
}

function runsFromJson(entries: Entry[], name: string): Recorded {
  if (isTauBench(entries[0]?.value)) return { runs: entries.map(runFromTauBench), warnings: [] };
  const runs = entries.map(({ value, place }) => toRun(value, place));
  const keys = new Set<string>();
  for (const { value } of entries) for (const key in value as object) keys.add(key);
  const unused = [...keys].filter((key) => fieldOf(key) === undefined);
  const message = `${name}: these keys are not fields of a run, and were not used: ${someOf(unused, 8)}.`;
  return { runs, warnings: unused.length > 0 ? [{ code: "unused-fields", message }] : [] };
}
