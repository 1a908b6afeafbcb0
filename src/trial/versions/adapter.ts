// The adapter and the suite's variables start the agent for passgate, and never ship. So a retry or a switch that is
// added there can make up for a worse agent.
import { cpSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Baseline, namedFiles, SYMLINK, type Version } from "./copy.js";
import { relevantChanges } from "./dependencies.js";
import { agentCode, agentCommands, wordsOf } from "./references.js";

/** The files that the suite starts the agent by. */
export function entriesOf(version: Version): string[] {
  const named = namedFiles(version.suite).flatMap(({ file, key }) => (key[0] === "agent" ? file : []));
  const run = agentCommands(version).flatMap(({ command, key }) => (key[1] === "setup" ? [] : wordsOf(command)));
  return [...named, ...run]
    .map((path) => join(dirname(version.suitePath), path))
    .filter((file) => version.files.get(file)?.startsWith(SYMLINK) === false);
}

/**
 * The adapter's edited files and the variables that `agent.env` gains, if the code that they start is edited too. An
 * entry may be the agent itself, so it counts only if it is named an adapter, or lies in the suite's folder while that
 * code does not.
 */
export function adapterEdits(baseline: Baseline, candidate: Version): Record<"files" | "variables", string[]> {
  const [before, after] = [entriesOf(baseline), entriesOf(candidate)];
  const changed = relevantChanges(baseline, candidate).filter((file) => agentCode(candidate).has(file));
  const called = changed.filter((file) => !after.includes(file));
  const home = dirname(candidate.suitePath);
  const isAtHome = (file: string): boolean => home === "." || file.startsWith(`${home}/`);
  const isAdapter = (file: string): boolean =>
    /adapter/i.test(basename(file)) || (isAtHome(file) && !called.every(isAtHome));
  const adapters = changed.filter((file) => after.includes(file) && isAdapter(file));
  if (baseline.borrowed || adapters.length === changed.length) return { files: [], variables: [] };
  return {
    files: adapters.filter((file) => before.includes(file)),
    variables: Object.keys(candidate.suite.agent.env ?? {}).filter(
      (name) => (baseline.variables?.[name] ?? process.env[name]) === undefined,
    ),
  };
}

/** Puts the baseline's files into the candidate's copy, whose own trials must be over. */
export function putBack(files: readonly string[], baseline: Version, candidate: Version): void {
  for (const file of files) {
    cpSync(join(baseline.root, file), join(candidate.root, file));
    // Python keeps a compiled file whose source has the same size and the same time, to the second.
    utimesSync(join(candidate.root, file), 1, 1);
  }
}
