// An adapter calls the agent for passgate and never ships, so a retry or an option that is added to it can make up for
// a worse agent.
import { cpSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Baseline, namedFiles, SYMLINK, type Version } from "./copy.js";
import { relevantChanges } from "./dependencies.js";
import { agentCode, agentCommands, wordsOf } from "./references.js";

/** The files that the suite starts the agent by. */
function entriesOf(version: Version): string[] {
  const named = namedFiles(version.suite).flatMap(({ file, key }) => (key[0] === "agent" ? file : []));
  const run = agentCommands(version).flatMap(({ command, key }) => (key[1] === "setup" ? [] : wordsOf(command)));
  return [...named, ...run]
    .map((path) => join(dirname(version.suitePath), path))
    .filter((file) => version.files.get(file)?.startsWith(SYMLINK) === false);
}

/**
 * The adapter's files, if they are edited together with the code that they call. An entry may be the agent itself, so
 * it counts only if it is named an adapter, or lies in the suite's folder while that code does not.
 */
export function editedAdapter(baseline: Baseline, candidate: Version): string[] {
  const [before, after] = [entriesOf(baseline), entriesOf(candidate)];
  const changed = relevantChanges(baseline, candidate);
  const called = changed.filter((file) => agentCode(candidate).has(file) && !after.includes(file));
  const home = dirname(candidate.suitePath);
  const isAtHome = (file: string): boolean => home === "." || file.startsWith(`${home}/`);
  const isAdapter = (file: string): boolean =>
    /adapter/i.test(basename(file)) || (isAtHome(file) && !called.every(isAtHome));
  const edited = changed.filter((file) => before.includes(file) && after.includes(file) && isAdapter(file));
  return called.length > 0 ? edited : [];
}

/** Puts the baseline's files into the candidate's copy, whose own trials must be over. */
export function putBack(files: readonly string[], baseline: Version, candidate: Version): void {
  for (const file of files) {
    cpSync(join(baseline.root, file), join(candidate.root, file));
    // Python keeps a compiled file whose source has the same size and the same time, to the second.
    utimesSync(join(candidate.root, file), 1, 1);
  }
}
