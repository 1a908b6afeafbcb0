// Finds the baseline's commit, fetching it where a shallow clone lacks it.
import { InputError, messageOf } from "../input/error.js";
import { excerpt } from "../input/plain.js";
import { type GitOptions, git, tryGit } from "./git.js";

export interface Revision {
  commit: string;
  /** What reports call it. */
  label: string;
}

const DEEPEN_BY = [50, 1000];

export async function repositoryRoot(folder: string): Promise<string> {
  return git(["rev-parse", "--show-toplevel"], { cwd: folder }).catch((error) => {
    if (!/not a git repository/i.test(messageOf(error))) throw error;
    throw new InputError(
      `${folder} is not in a git repository. passgate compares git versions: run git init, and commit.`,
    );
  });
}

export function commitOf(ref: string, options: GitOptions): Promise<string | undefined> {
  return tryGit(["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`], options);
}

const isShallow = async (options: GitOptions): Promise<boolean> =>
  (await git(["rev-parse", "--is-shallow-repository"], options)) === "true";

const fetch = (args: string[], options: GitOptions): Promise<string | undefined> =>
  tryGit(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", ...args], options);

/** The commit that `ref` names here or on `origin`. A full clone is never made shallow. */
export async function findCommit(ref: string, options: GitOptions): Promise<string | undefined> {
  const local = (await commitOf(ref, options)) ?? (await commitOf(`origin/${ref}`, options));
  if (local || /^[-+]|[:*\s]/.test(ref)) return local;
  const shallow = await isShallow(options);
  if (/[~^]/.test(ref)) {
    if (shallow)
      await fetch([`--deepen=${DEEPEN_BY[0]}`, "origin", await git(["rev-parse", "HEAD"], options)], options);
    return commitOf(ref, options);
  }
  const fetched = await fetch([...(shallow ? ["--depth=1"] : []), "origin", ref.replace(/^origin\//, "")], options);
  return fetched === undefined ? undefined : commitOf("FETCH_HEAD", options);
}

export async function resolveBaseline(ref: string | undefined, options: GitOptions): Promise<Revision> {
  const commit = ref === undefined ? undefined : await findCommit(ref, options);
  if (ref !== undefined && commit) return { commit, label: /^[0-9a-f]{40,}$/.test(ref) ? ref.slice(0, 7) : ref };
  if (!(await commitOf("HEAD", options))) {
    throw new InputError("This repository has no commit to compare with. Commit the agent first.");
  }
  if (ref === undefined) return mergeBaseWithDefault(options);
  throw new InputError(
    `The baseline "${excerpt(ref, 80)}" is not a commit here, and could not be fetched from origin. ` +
      "Check the name, or fetch it first (on GitHub: fetch-depth: 2 in actions/checkout).",
  );
}

/** How many of this branch's own commits a baseline such as HEAD~1 holds already, and the branch that lacks them. */
export async function commitsLeftOut(ref: string | undefined, options: GitOptions) {
  const branch = /^(?:HEAD|@)[~^]/.test(ref ?? "") ? await fetchedDefaultBranch(options) : undefined;
  // A shallow clone cannot tell which commits the two share.
  if (!branch || (await isShallow(options))) return undefined;
  const count = Number(await tryGit(["rev-list", "--count", `${branch.commit}..${ref}`, "--"], options));
  return count > 0 ? { count, branch: branch.label } : undefined;
}

/** The files in which the index differs from HEAD. `edited` has the deleted ones too. */
export async function uncommitted(options: GitOptions): Promise<Record<"added" | "edited", string[]>> {
  const list = async (filter: string): Promise<string[]> => {
    const names = await git(
      ["diff-index", "--cached", "--name-only", "-z", `--diff-filter=${filter}`, "HEAD", "--"],
      options,
    );
    return names.split("\0").filter(Boolean);
  };
  const [added, edited] = await Promise.all([list("A"), list("a")]);
  return { added, edited };
}

async function fetchedDefaultBranch(options: GitOptions): Promise<Revision | undefined> {
  const refs = [
    "remotes/origin/HEAD",
    "remotes/origin/main",
    "remotes/origin/master",
    "heads/main",
    "heads/master",
    "heads/trunk",
  ].map((ref) => `refs/${ref}`);
  const listing = await git(["for-each-ref", "--format=%(refname) %(objectname) %(symref)", ...refs], options);
  const found = listing.split("\n").map((line) => line.split(" "));
  const [ref, local, target] = refs.map((wanted) => found.find(([name]) => name === wanted)).find(Boolean) ?? [];
  if (ref && local) return { commit: local, label: (target || ref).replace(/^refs\/(remotes\/origin|heads)\//, "") };
  return undefined;
}

async function defaultBranch(options: GitOptions): Promise<Revision | undefined> {
  const fetched = await fetchedDefaultBranch(options);
  if (fetched) return fetched;
  const remote = await tryGit(["ls-remote", "--symref", "origin", "HEAD"], options);
  const [, label] = /^ref: refs\/heads\/(\S+)/.exec(remote ?? "") ?? [];
  const commit = label && (await findCommit(label, options));
  return label && commit ? { commit, label } : undefined;
}

async function mergeBaseWithDefault(options: GitOptions): Promise<Revision> {
  const branch = await defaultBranch(options);
  if (!branch) throw new InputError("Cannot tell which branch is the default. Name the baseline with --baseline REF.");
  const head = await git(["rev-parse", "HEAD"], options);
  for (const depth of [0, ...DEEPEN_BY]) {
    if (depth > 0 && (await isShallow(options)))
      await fetch([`--deepen=${depth}`, "origin", head, branch.commit], options);
    const commit = await tryGit(["merge-base", head, branch.commit], options);
    if (commit) return { commit, label: branch.label };
  }
  throw new InputError(
    `HEAD and ${branch.label} have no commit in common here. Run git fetch --unshallow, or pass --baseline REF.`,
  );
}
