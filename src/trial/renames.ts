// A tool's name is part of the agent. One that is renamed must not look like one that is no longer called.
import { tryGit } from "../checkout/git.js";
import { toolsNamedBy } from "../grade/check.js";
import { canonicalJson } from "../input/json.js";
import type { Renames } from "../suite/merge.js";
import type { RunnableSuite } from "../suite/suite.js";
import type { ToolDescription } from "../world/tool.js";
import type { Baseline } from "./versions.js";

const checkedTools = ({ cases }: RunnableSuite): Set<string> =>
  new Set(cases.flatMap(({ checks }) => checks.flatMap(toolsNamedBy)));

/** From the strongest sign that two tools are one to the weakest: being the only ones left. */
const LIKENESSES: ((tool: ToolDescription) => string)[] = [
  ({ description }) => description,
  ({ parameters }) => canonicalJson(parameters),
  () => "",
];

export async function findRenames(
  baseline: Baseline,
  candidate: RunnableSuite,
  tools: Record<"baseline" | "candidate", readonly ToolDescription[]>,
): Promise<Renames> {
  const checked = { baseline: checkedTools(baseline.suite), candidate: checkedTools(candidate) };
  const has = (side: keyof typeof tools, name: string): boolean => tools[side].some((tool) => tool.name === name);
  // While the candidate's checks still use an old name, its suite is broken, and the verdict should say so.
  let gone = tools.baseline.filter(({ name }) => !has("candidate", name) && !checked.candidate.has(name));
  let added = tools.candidate.filter(({ name }) => !has("baseline", name));
  const renames = new Map<string, string>();
  for (const likeness of LIKENESSES) {
    for (const old of gone) {
      const alike = (tool: ToolDescription): boolean => likeness(tool) === likeness(old);
      const [now, ...others] = added.filter(alike);
      if (now && others.length === 0 && gone.filter(alike).length === 1) renames.set(old.name, now.name);
    }
    gone = gone.filter(({ name }) => !renames.has(name));
    added = added.filter(({ name }) => ![...renames.values()].includes(name));
  }

  // Of an agent's own tools only the checks tell: one name gave way to another, which the baseline has nowhere.
  const onlyIn = (side: keyof typeof tools, other: keyof typeof tools): string[] =>
    [...checked[side]].filter((name) => !checked[other].has(name) && !has(side, name) && !has(other, name));
  const [olds, news] = [onlyIn("baseline", "candidate"), onlyIn("candidate", "baseline")];
  const [[old], [now]] = [olds, news];
  if (old && now && olds.length === 1 && news.length === 1) {
    const found = await tryGit(["grep", "--quiet", "--word-regexp", "-F", "-e", now], { cwd: baseline.root });
    if (found === undefined) renames.set(old, now);
  }
  return renames;
}
