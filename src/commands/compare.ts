import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { compare } from "../compare/compare.js";
import { objection, strictly, type Warning, withWarnings } from "../compare/verdict.js";
import { readResults } from "../runs/results.js";
import type { Runs, Side } from "../runs/run.js";
import { Mask } from "../trial/secrets.js";
import type { GateResult } from "./publish.js";
import { outputFolder, publish } from "./publish.js";

export interface CompareFilesOptions {
  /** A results file, or `FILE#PROVIDER` of promptfoo's output. */
  baseline: string;
  candidate: string;
  /** A suite whose `gate:` settings apply. `k` overrides theirs. */
  suite?: string;
  k?: number;
  /** Default: as the suite says. */
  strict?: boolean;
  out?: string;
}

/** An error's message is the only free text in a run. */
function readMasked(source: string, mask: Mask) {
  try {
    const { runs, warnings } = readResults(source);
    for (const { error } of runs) if (error) error.message = mask.text(error.message);
    return { runs, warnings: warnings.map((warning) => ({ ...warning, message: mask.text(warning.message) })) };
  } catch (error) {
    return mask.rethrow(error);
  }
}

export async function compareFiles(options: CompareFilesOptions): Promise<GateResult> {
  const suite =
    options.suite === undefined ? undefined : await (await import("../suite/load.js")).readSuite(options.suite);
  const mask = new Mask().learn(suite);
  const [baseline, candidate] = [readMasked(options.baseline, mask), readMasked(options.candidate, mask)];
  const runs = { baseline: baseline.runs, candidate: candidate.runs };
  const verdict = compare({ ...runs, ...suite?.gate, ...(options.k !== undefined && { k: options.k }) });
  const caveats = new Map([...baseline.warnings, ...candidate.warnings].map((warning) => [warning.message, warning]));
  const labels = labelsOf(options);
  const doubts = [...sameResults(options, runs), ...swapped(labels)];
  const warned = { ...withWarnings(verdict, doubts, [...verdict.warnings, ...caveats.values()]), labels };
  const strict = options.strict ?? suite?.strict;
  return publish(outputFolder(options.out, "compare"), strict ? strictly(warned) : warned, runs);
}

/** A steady agent can give the same grades twice, but not the same trace ids or times. One file named twice is meant. */
function sameResults(files: CompareFilesOptions, { baseline, candidate }: Runs): Warning[] {
  if (files.baseline === files.candidate || !isDeepStrictEqual(baseline, candidate)) return [];
  const message = "The two files hold the very same runs. Check that the candidate's is not a copy of the baseline's.";
  const isCopy = candidate.some(({ trace, time }) => trace ?? time);
  return [isCopy ? objection("versions", "same-results", message) : { code: "same-results", message }];
}

const OLD_NAME = /(?<![a-z])(?:base(?:line)?|main|master|old|before|stable)(?![a-z])/i;
const NEW_NAME = /(?<![a-z])(?:candidate|change|new|after|pr|head|branch|canary)(?![a-z])/i;

/** It may be meant, as before a rollback, so it is no objection. */
function swapped({ baseline, candidate }: Record<Side, string>): Warning[] {
  const isOnly = (name: string, kind: RegExp, other: RegExp): boolean => kind.test(name) && !other.test(name);
  if (!isOnly(baseline, NEW_NAME, OLD_NAME) || !isOnly(candidate, OLD_NAME, NEW_NAME)) return [];
  return [{ code: "sides-swapped", message: "By their names the sides are swapped: the old version's goes first." }];
}

/** The shortest names that tell the two sides apart. */
function labelsOf({ baseline, candidate }: CompareFilesOptions) {
  const providerOf = (source: string): string => source.slice(source.indexOf("#") + 1);
  const sameFile = baseline.split("#")[0] === candidate.split("#")[0];
  const shorten = sameFile ? providerOf : basename;
  if (shorten(baseline) === shorten(candidate)) return { baseline, candidate };
  return { baseline: shorten(baseline), candidate: shorten(candidate) };
}
