// Edits that the trials pass by: the candidate still runs what they replace, or the baseline already has their effect.
import { basename } from "node:path";
import { parseEnv } from "node:util";
import type { Warning } from "../../compare/verdict.js";
import { excerpt, someOf } from "../../input/plain.js";
import type { Baseline, Version } from "./copy.js";
import { relevantChanges } from "./dependencies.js";
import { agentCode, SOURCE, textOf } from "./references.js";

const BUILDS = /\b(?:build|bundle|compile|make|tsc)\b/;
const INSTALL_SCRIPT = /"(?:prepare|postinstall)"\s*:/;
/** A variable that is read with a default, in JavaScript or Python; and in a shell. */
const DEFAULTED =
  /\b(?:env\.(\w+)\s*(?:\?\?|\|\|)|(?:environ\.get|getenv)\(\s*["'](\w+)["']\s*(?:,|\)\s*or\b))\s*(?:["']([^"'\n]*)["']|([\d.]+))/g;

const SHELL_DEFAULTED = /\$\{(\w+)():[-=]["']?([^"'}\n]*)/g;

function defaultsIn(version: Version, files: readonly string[]): Map<string, Set<string | undefined>> {
  const defaults = new Map<string, Set<string | undefined>>();
  for (const file of files) {
    const pattern = SOURCE.test(file) ? DEFAULTED : SHELL_DEFAULTED;
    for (const [, script, python, text, number] of textOf(version, file).matchAll(pattern)) {
      const name = script ?? python ?? "";
      defaults.set(name, (defaults.get(name) ?? new Set()).add(text ?? number));
    }
  }
  return defaults;
}

/** The variables whose default the change edits, and that `side` has set to a default that only `of` has. */
function setToDefault(baseline: Baseline, candidate: Version, side: Version, of: Version): string[] {
  const files = relevantChanges(baseline, candidate).filter(
    (file) => baseline.files.has(file) && agentCode(candidate).has(file),
  );
  const [own, other] = [defaultsIn(of, files), defaultsIn(of === baseline ? candidate : baseline, files)];
  // A .env that only this side has was committed by mistake, and most agents load one.
  const loaded = [...side.files.keys()].filter((file) => basename(file) === ".env" && !baseline.files.has(file));
  const committed = parseEnv(loaded.map((file) => textOf(side, file)).join("\n")) as Record<string, string>;
  return [...other].flatMap(([name, values]) => {
    const value = side.variables?.[name] ?? process.env[name] ?? committed[name];
    return value && own.get(name)?.has(value) && !values.has(value) ? name : [];
  });
}

/** It may be meant, where production has long had that value. */
export function editsOnBothSides(baseline: Baseline, candidate: Version): Warning[] {
  return setToDefault(baseline, candidate, baseline, candidate).map((name) => ({
    code: "edit-on-both-sides",
    message: `The change gives ${name} a new default, but the baseline had that variable set to the same value, so the two were not compared. Unset it.`,
  }));
}

/** A sentence for each. */
export function editsNotRun(baseline: Baseline, candidate: Version): string[] {
  const sources = relevantChanges(baseline, candidate).filter((file) => SOURCE.test(file));
  const edited = sources.filter((file) => baseline.files.has(file) && candidate.files.has(file));
  const [before, after] = [agentCode(baseline), agentCode(candidate)];
  const found: string[] = [];

  const builds = ({ suite: { agent } }: Version): boolean =>
    BUILDS.test([agent.setup, agent.command, agent.url?.start].flat().join(" "));
  const installBuilds = (): boolean =>
    candidate.suite.agent.setup !== undefined &&
    [...candidate.files.keys()].some(
      (file) => basename(file) === "package.json" && INSTALL_SCRIPT.test(textOf(candidate, file)),
    );
  if (
    edited.length > 0 &&
    builds(baseline) &&
    !builds(candidate) &&
    !installBuilds() &&
    !sources.some((file) => after.has(file))
  )
    found.push(
      `The change edits ${someOf(edited)} and removes the build, so the candidate ran what was built before. Put the build back in agent.setup.`,
    );

  for (const file of edited.filter((each) => before.has(each) && !after.has(each))) {
    const copy = sources.find(
      (other) =>
        after.has(other) && candidate.files.get(other) === baseline.files.get(file) && textOf(candidate, other),
    );
    if (copy)
      found.push(
        `The change edits ${excerpt(file)}, but the candidate ran ${excerpt(copy)}, a copy of its old text. Point the adapter at the new code.`,
      );
  }

  for (const name of setToDefault(baseline, candidate, candidate, baseline))
    found.push(
      `The change gives ${name} a new default, but that variable is set to the old one, so the candidate ran with that. Unset it, in agent.env, in a .env file or where passgate runs.`,
    );
  return found;
}
