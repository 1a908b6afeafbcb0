// Signs that the trials show something other than what would ship. Each may be meant, so none is an objection.
import { basename, dirname, join } from "node:path";
import type { Warning } from "../../compare/verdict.js";
import { counted, excerpt, someOf } from "../../input/plain.js";
import { entriesOf } from "./adapter.js";
import type { Baseline, Version } from "./copy.js";
import { changedFiles } from "./dependencies.js";
import { agentCode, SOURCE, textOf, upFrom } from "./references.js";

const NEVER_SHIPS = /\.(?:md|txt|rst)$|(?:^|[/._-])(?:tests?|specs?|docs?|examples?)(?:[/._-]|$)/i;
const stemOf = (path: string): string => path.replace(SOURCE, "").replace(/\/$/, "");

/** The paths that a text may name, also as Python's modules, from the root and without their endings. */
function pathsIn(text: string, folder: string): string[] {
  const words = text.match(/[\w@./-]+/g)?.filter((word) => /\w[./]\w|^\.\.?\/\w/.test(word)) ?? [];
  return words.flatMap((word) => [word, word.replaceAll(".", "/")]).map((word) => stemOf(join(folder, word)));
}

/** A server or a Dockerfile moves to other code, while the adapter or the suite still points at the old. */
function leftBehind(baseline: Baseline, candidate: Version, changed: readonly string[]): string[] {
  const others = changed.filter(
    (file) => !agentCode(candidate).has(file) && !candidate.dataFiles.includes(file) && !NEVER_SHIPS.test(file),
  );
  if (others.length === 0) return [];
  const namedIn = (version: Version, file: string): string[] => pathsIn(textOf(version, file), dirname(file));
  const entries = entriesOf(candidate);
  const real = new Set([...candidate.files.keys()].flatMap((file) => upFrom(stemOf(file))));
  const tested = new Set([
    ...entries.map(stemOf),
    ...entries.flatMap((file) => namedIn(candidate, file)),
    ...pathsIn(Object.values(candidate.suite.agent.env ?? {}).join(" "), dirname(candidate.suitePath)),
  ]);
  const stillNamed = new Set(others.flatMap((file) => namedIn(candidate, file)));
  return others.flatMap((file) => {
    const before = candidate.files.has(file) ? namedIn(baseline, file) : [];
    const path = before.find((one) => tested.has(one) && real.has(one) && !stillNamed.has(one));
    return path ? `${excerpt(file)} no longer names ${excerpt(path)}, which the trials still ran.` : [];
  });
}

/** Production's settings are edited, and the trials read those of another environment. */
function otherEnvironment({ variables = {}, files }: Version, changed: readonly string[]): string[] {
  return Object.entries(variables).flatMap(([name, value]) => {
    if (!/(?:^|_)ENV(?:IRONMENT)?$/.test(name)) return [];
    const twinOf = (file: string): string =>
      join(dirname(file), basename(file).replace(/(?<![a-z])prod(?:uction)?(?![a-z])/, value));
    const unread = changed.filter((file) => files.has(file) && twinOf(file) !== file && files.has(twinOf(file)));
    return unread.length > 0 ? `${someOf(unread)} is edited, but the trials ran with ${name}=${excerpt(value)}.` : [];
  });
}

/** A shorter input may well be there by chance. */
const LEAST_INPUT = 16;
const MOST_SEARCHED = 200;

/** An agent that holds the cases, as examples or in a cache, can pass them and be worse at all else. */
function casesInAgent(baseline: Baseline, candidate: Version, changed: readonly string[]): Warning[] {
  const own = changed.filter((file) => agentCode(candidate).has(file) && !candidate.dataFiles.includes(file));
  const [before = "", after = ""] = [baseline, candidate].map((one) => own.map((file) => textOf(one, file)).join("\n"));
  const { cases } = candidate.suite;
  const every = Math.ceil(cases.length / MOST_SEARCHED);
  const inputs = cases.flatMap(({ input }, at) => (at % every === 0 && typeof input === "string" ? input : []));
  const held = [...new Set(inputs)].filter(
    (input) => input.length >= LEAST_INPUT && after.includes(input) && !before.includes(input),
  );
  if (held.length < 2) return [];
  const files = own.filter((file) => textOf(candidate, file).includes(held[0] as string));
  const message = `The change copies the input of ${counted(held.length, "case")} or more into ${someOf(files)}, so passing those says little of other requests. Give the agent other examples.`;
  return [{ code: "cases-in-agent", message }];
}

export function notShipped(baseline: Baseline, candidate: Version): Warning[] {
  const changed = changedFiles(baseline, candidate);
  const found = [...leftBehind(baseline, candidate, changed), ...otherEnvironment(candidate, changed)];
  const message = `${found.slice(0, 3).join(" ")} Point the adapter and the suite at what ships.`;
  return [
    ...(found.length > 0 ? [{ code: "other-code-ships", message }] : []),
    ...casesInAgent(baseline, candidate, changed),
  ];
}
