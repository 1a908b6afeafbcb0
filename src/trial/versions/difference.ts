// The claim `versions`: that the sides differ, and that whatever differs between them was in effect.
import { commitOf, commitsLeftOut, uncommitted } from "../../checkout/revision.js";
import { objection, type Warning } from "../../compare/verdict.js";
import { counted, someOf } from "../../input/plain.js";
import type { Side } from "../../runs/run.js";
import { routesTo } from "./checkout-paths.js";
import type { Baseline, Version } from "./copy.js";
import { changedFiles, relevantChanges } from "./dependencies.js";
import { changedDependencies, installs } from "./manifests.js";
import { notShipped } from "./not-shipped.js";
import { editsNotRun, editsOnBothSides } from "./old-code.js";
import { agentCode } from "./references.js";
import { changedVariables } from "./variables.js";

const addressOf = ({ suite, variables }: Version, side: Side): string | undefined =>
  suite.agent.url?.[side]?.replace(/\$\{(\w+)\}/g, (whole, name) => variables?.[name] ?? process.env[name] ?? whole);

/** Says so if there is nothing to compare. Unless that is `allowed`, it stands in the way of a pass. */
export async function sameCode(baseline: Baseline, candidate: Version, allowed: boolean): Promise<Warning | undefined> {
  const code = "same-code";
  const address = addressOf(candidate, "candidate");
  if (address !== undefined) {
    if (address !== addressOf(baseline, "baseline")) return undefined;
    const message = "Both sides are the same code: agent.url gives them one address. Give each its own deployment.";
    return allowed ? { code, message } : objection("versions", code, message);
  }
  if (baseline.borrowed || changedVariables(baseline, candidate).length > 0) return undefined;
  const { commit } = baseline.revision;
  const changed = changedFiles(baseline, candidate);
  const same = `Both sides are the same code (${commit.slice(0, 7)}), so no change was tested.`;
  // What a job's earlier steps leave in the checkout is no change to the agent.
  const onlyLeftovers = changed.every((file) => !baseline.files.has(file));
  if (!allowed && onlyLeftovers && commit === (await commitOf("HEAD", { cwd: candidate.checkout }))) {
    const fix = "Set the input baseline to the version to compare with, such as the last release's tag, or HEAD~1.";
    return objection("versions", code, `${same} ${fix}`);
  }
  const fix = allowed ? " To compare with an earlier commit, add --baseline HEAD~1." : "";
  return changed.length === 0 ? { code, message: same + fix } : undefined;
}

/** A baseline inside the branch holds part of the change, which is then not tested. */
async function someCommits(ref: string | undefined, { checkout }: Version): Promise<Warning[]> {
  const left = await commitsLeftOut(ref, { cwd: checkout });
  if (!left) return [];
  const message = `Not tested: ${counted(left.count, "commit")} that ${ref} has and ${left.branch} lacks.`;
  return [{ code: "some-commits", message }];
}

/** The working tree is tested, but commits are merged. Work in progress is no slip, so only two patterns count. */
async function notCommitted(baseline: Baseline, candidate: Version): Promise<Warning[]> {
  const inCopy = { cwd: candidate.root };
  const head = await commitOf("HEAD", inCopy);
  if (baseline.borrowed || !head || head === baseline.revision.commit) return [];
  const files = await uncommitted(inCopy);
  const ofAgent = (file: string): boolean => agentCode(candidate).has(file);
  const edited = files.edited.filter(ofAgent);
  const undone = edited.filter((file) => candidate.files.get(file) === baseline.files.get(file));
  // The rest of the agent is committed, as after git commit -a.
  const forgotten = edited.length === 0 ? files.added.filter(ofAgent) : [];
  const found: [files: string[], told: string][] = [
    [undone, "undoes what this branch's commits change in"],
    [forgotten, "has files of the agent that this branch's commits lack:"],
  ];
  return found.flatMap(([files, told]) => {
    const message = `The working tree, which was tested, ${told} ${someOf(files)}. Commit that, or test the commits alone.`;
    return files.length > 0 ? [{ code: "not-committed", message }] : [];
  });
}

/** Signs that what was compared is not all that a merge would change. `ref` is the baseline as the user named it. */
export async function partlyTested(
  ref: string | undefined,
  baseline: Baseline,
  candidate: Version,
): Promise<Warning[]> {
  const found = await Promise.all([someCommits(ref, candidate), notCommitted(baseline, candidate)]);
  return [...found.flat(), ...editsOnBothSides(baseline, candidate), ...notShipped(baseline, candidate)];
}

/** The changed lockfiles and manifests that this side would not install. */
function uninstalled(side: Version, baseline: Baseline, candidate: Version): string[] {
  const files = relevantChanges(baseline, candidate).filter((file) => side.files.has(file) && !installs(side, file));
  return changedDependencies(baseline, candidate, files);
}

/** A change of dependencies may bring the first `setup` with it, and the baseline then needs that too. */
export function withSetup(baseline: Baseline, candidate: Version): Baseline {
  const { setup } = candidate.suite.agent;
  if (!setup || uninstalled(baseline, baseline, candidate).length === 0) return baseline;
  return { ...baseline, suite: { ...baseline.suite, agent: { ...baseline.suite.agent, setup } } };
}

/** Objections to each difference that the trials could not see. `env` is the baseline's, once it is set up. */
export function changesNotInEffect(baseline: Baseline, candidate: Version, env: Record<string, string>): Warning[] {
  if (addressOf(candidate, "candidate") !== undefined) return [];
  const { agent, world } = candidate.suite;
  const changed = relevantChanges(baseline, candidate);
  const runsCode = !agent.model || world.tools !== undefined;
  const manifests = runsCode
    ? changedDependencies(
        baseline,
        candidate,
        changed.filter((file) => !installs(candidate, file)),
      )
    : [];
  const submodules = changed.filter((file) => candidate.missing.includes(file));
  const routes = routesTo(
    changed.filter((file) => baseline.files.has(file)),
    baseline,
    env,
  );
  const found: [code: string, names: string[], message: string][] = [
    [
      "shared-install",
      manifests,
      `Dependencies change in ${someOf(manifests)}, but both sides ran on what this machine has installed. Add agent.setup, such as npm ci, to install each side's own. If the agent does not use them, leave them out with agent.paths.`,
    ],
    [
      "submodule-not-run",
      submodules,
      `The submodule ${someOf(submodules)} changes, but is not checked out. Run git submodule update --init --recursive (on GitHub: submodules: recursive in actions/checkout).`,
    ],
    [
      "shared-files",
      routes,
      `Through ${someOf(routes)}, the baseline can read changed files in your checkout in place of its own. Use a path relative to the suite's folder, or install each side's own with agent.setup.`,
    ],
  ];
  const notRun = editsNotRun(baseline, candidate);
  found.push(["edit-not-run", notRun, notRun.join(" ")]);
  return found.flatMap(([code, names, message]) => (names.length > 0 ? objection("versions", code, message) : []));
}

/** What each side ran, as the grounds of the claim. */
export function whatRan(baseline: Baseline, candidate: Version): string {
  if (addressOf(candidate, "candidate") !== undefined) return "Each side was asked at the address of its deployment.";
  const { length } = changedFiles(baseline, candidate);
  const how = length > 0 ? `differs from it in ${counted(length, "file")}` : "has the same files";
  const names = changedVariables(baseline, candidate);
  const variables = names.length > 0 ? ` Each had its own value of ${someOf(names)}.` : "";
  return `The baseline ran a copy of commit ${baseline.revision.commit.slice(0, 7)}, and the candidate a copy of the working tree, which ${how}.${variables}`;
}
