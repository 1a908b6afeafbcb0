// What a trial depends on: to tell when nothing changed, and when an earlier trial is still good.
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import picomatch from "picomatch/posix.js";
import manifest from "../../package.json" with { type: "json" };
import { splitEntry } from "../grade/custom.js";
import { InputError } from "../input/error.js";
import { canonicalJson } from "../input/json.js";
import type { Case } from "../suite/suite.js";
import { type Baseline, namedFiles, type Version } from "./versions.js";

export function digest(value: unknown): string {
  return createHash("sha256").update(canonicalJson(value)).digest("hex").slice(0, 32);
}

const fromRoot = ({ suitePath }: Version, path: string): string => join(dirname(suitePath), path).replace(/\/$/, "");

/** Whether a file is the one that a pattern names, is in that folder, or matches that glob. */
function matcher(version: Version, pattern: string): (file: string) => boolean {
  const path = fromRoot(version, pattern);
  const glob = picomatch([path, `${path}/**`], { dot: true });
  return (file) => path === "." || file === path || file.startsWith(`${path}/`) || glob(file);
}

/** Whether a file is part of this version's agent. Without `agent.paths`, every file may be. */
function partOfAgent(version: Version): (file: string) => boolean {
  const { paths } = version.suite.agent;
  if (!paths) return () => true;
  const named = namedFiles(version.suite).map(({ file }) => fromRoot(version, file));
  const wanted = paths.filter((path) => !path.startsWith("!")).map((path) => matcher(version, path));
  const unwanted = paths.filter((path) => path.startsWith("!")).map((path) => matcher(version, path.slice(1)));
  return (file) =>
    named.includes(file) ||
    ((wanted.length === 0 || wanted.some((matches) => matches(file))) && !unwanted.some((matches) => matches(file)));
}

/** The first of `agent.paths` that matches no file, or -1. A typo there would skip every pull request. */
function idlePath(version: Version): number {
  const files = [...version.files.keys()];
  return (version.suite.agent.paths ?? []).findIndex(
    (path) => !path.startsWith("!") && !files.some(matcher(version, path)),
  );
}

export function checkPaths(version: Version): void {
  const index = idlePath(version);
  if (index < 0) return;
  throw new InputError(
    `${version.suite.place("agent", "paths", index)} matches no file in git. Paths start from the suite's folder.`,
  );
}

const customFiles = (version: Version, cases: readonly Case[]): string[] =>
  cases.flatMap(({ checks }) =>
    checks.flatMap((check) => (check.kind === "custom" ? fromRoot(version, splitEntry(check.entry).file) : [])),
  );

/** By the baseline's `agent.paths`, so that a pull request cannot excuse itself. */
export function nothingChanged(baseline: Baseline, candidate: Version): boolean {
  if (baseline.borrowed || !baseline.suite.agent.paths || idlePath(baseline) >= 0) return false;
  const ofAgent = partOfAgent(baseline);
  const ofSuite = new Set(
    [baseline, candidate].flatMap((each) => [...each.dataFiles, ...customFiles(each, each.suite.cases)]),
  );
  return [...baseline.files.keys(), ...candidate.files.keys()].every(
    (file) => baseline.files.get(file) === candidate.files.get(file) || !(ofSuite.has(file) || ofAgent(file)),
  );
}

/** A running deployment can change while the files stay the same, so its trials are never stored or replayed. */
export function isDeployed({ suite: { agent } }: Version): boolean {
  return agent.url !== undefined && agent.url.start === undefined;
}

/** The suite's own files count by what they say, so that a new case or a larger budget does not void the rest. */
export function agentKey(version: Version): string {
  const { concurrency: _, ...agent } = version.suite.agent;
  const ofAgent = partOfAgent(version);
  const files = [...version.files].filter(([file]) => ofAgent(file) && !version.dataFiles.includes(file)).sort();
  return digest([manifest.version, agent, version.suite.world.tools, dirname(version.suitePath), files]);
}

/** For each case, a key of all that decides its runs besides the agent. `shared` is what the cases have in common. */
export function caseKeys(cases: readonly Case[], candidate: Version, shared: unknown): Map<string, string> {
  const common = digest(shared);
  const states = new Map(
    [...new Set(cases.map(({ worldState }) => worldState))].map((state) => [state, digest(state)]),
  );
  return new Map(
    cases.map((each) => {
      const { at: _, description: __, worldState, ...written } = each;
      const code = customFiles(candidate, [each]).map((file) => candidate.files.get(file));
      return [each.id, digest([common, states.get(worldState), written, code])];
    }),
  );
}
