import { repositoryRoot, resolveBaseline } from "../checkout/revision.js";
import { strictly, type Verdict, withWarnings } from "../compare/verdict.js";
import { InputError } from "../input/error.js";
import { counted } from "../input/plain.js";
import { suiteChanges } from "../suite/changes.js";
import { loadSuite } from "../suite/load.js";
import { type Filter, pickingFile, selectCases } from "../suite/select.js";
import { checkoutChanges } from "../trial/changes/checkout.js";
import { gateVersions, type Outcome } from "../trial/gate.js";
import { removeReports } from "../trial/output.js";
import { parseShard } from "../trial/schedule/shard.js";
import { MissingSecrets, requireSecrets } from "../trial/secrets.js";
import { type Session, withSession } from "../trial/session.js";
import { refused, skipped } from "../trial/unstarted.js";
import { refuseCheckoutPaths } from "../trial/versions/checkout-paths.js";
import { type Baseline, baselineOf, copyCandidate, copyCommit, type Version } from "../trial/versions/copy.js";
import { checkPaths, nothingChanged } from "../trial/versions/dependencies.js";
import { partlyTested, sameCode, withSetup } from "../trial/versions/difference.js";
import { gradingChanges } from "../trial/versions/grading-files.js";
import { suiteOf } from "../trial/versions/locations.js";
import { lentEnvFile, parseVariables, withVariables } from "../trial/versions/variables.js";
import { withFolderLock } from "./lock.js";
import { note } from "./output.js";
import { progressLine } from "./progress.js";
import type { GateResult } from "./publish.js";
import { loadReporters, outputFolder, publish } from "./publish.js";
import { folderName } from "./working-tree.js";

export { MissingSecrets };

export interface RunOptions extends Filter {
  suite?: string | undefined;
  /** Only the cases in this file are run, whether or not the suite names it. */
  casesFile?: string | undefined;
  /** A git revision. Default: the merge base with the default branch. */
  baseline?: string | undefined;
  baselineLabel?: string | undefined;
  /** NAME=VALUE pairs for one side. */
  baselineEnv?: readonly string[] | undefined;
  candidateEnv?: readonly string[] | undefined;
  out?: string | undefined;
  /** A folder of stored baseline trials. */
  store?: string | undefined;
  /** Runs only the working tree, and puts its trials in the store. */
  fillStore?: boolean | undefined;
  /** "I/N". */
  shard?: string | undefined;
  /** The shards' output folders, or folders of them. */
  merge?: readonly string[] | undefined;
  /** Forgets earlier trials of the same contents. */
  fresh?: boolean | undefined;
  /** Default: whether either version's suite says so. */
  strict?: boolean | undefined;
  /** False where nobody chose the baseline, as in the action: comparing a commit with itself is then no pass. */
  sameCodeAllowed?: boolean | undefined;
  /** Added to git's environment when a commit has to be fetched. */
  fetchEnv?: Record<string, string> | undefined;
}

/** Resolves to nothing for a shard and for filling the store, which end in no verdict. */
export async function runGate(options: RunOptions): Promise<GateResult | undefined> {
  const began = performance.now();
  if ([options.fillStore, options.shard, options.merge].filter(Boolean).length > 1) {
    throw new InputError("Filling the store, running a shard and merging shards are separate steps. Ask for one.");
  }
  const baselineEnv = parseVariables(options.baselineEnv, "baseline-env");
  const candidateEnv = parseVariables(options.candidateEnv, "candidate-env");
  // What is stored will stand in for a baseline.
  const variables = options.baselineEnv?.length ? baselineEnv : candidateEnv;
  if (options.fillStore) {
    await (await import("./fill.js")).fillStore({ ...options, variables });
    return undefined;
  }
  const shard = options.shard === undefined ? undefined : parseShard(options.shard);
  const suite = await loadSuite(options.suite, { casesFile: options.casesFile });
  const filter = pickingFile(suite, options);
  const checkout = await repositoryRoot(suite.folder);
  const revision = await resolveBaseline(options.baseline, { cwd: checkout, env: options.fetchEnv });
  revision.label = options.baselineLabel ?? revision.label;
  const out = outputFolder(options.out, folderName(suite));

  async function compareVersions(session: Session): Promise<Outcome | undefined> {
    session.mask.learn(suite);
    const [tree, copy] = await Promise.all([
      copyCandidate(session, suite, checkout, [options.store ?? [], options.merge ?? []].flat()),
      copyCommit(session, checkout, revision, options.fetchEnv),
    ]);
    const candidate = withVariables(tree, session.mask, candidateEnv);
    checkPaths(candidate);
    await refuseCheckoutPaths(candidate);
    const baseline = withVariables(await baselineOf(copy, revision, candidate), session.mask, baselineEnv, candidate);
    selectCases([...suite.cases, ...baseline.suite.cases], filter);
    const picked = Boolean(filter.case?.length || filter.category?.length);
    const same = await sameCode(baseline, candidate, options.sameCodeAllowed ?? true);
    const limits = [...(same ? [same] : []), ...(await partlyTested(options.baseline, baseline, candidate))];
    const strict = options.strict ?? (baseline.suite.strict || suite.strict);
    function reported({ verdict, ...rest }: Outcome): Outcome {
      const limited = withWarnings(verdict, limits);
      return explained({ ...rest, verdict: strict ? strictly(limited) : limited }, baseline, candidate);
    }
    if (same?.preventsPass) return explained({ verdict: refused(baseline.suite, same) }, baseline, candidate);
    if (!picked && nothingChanged(baseline, candidate)) return reported({ verdict: skipped(baseline.suite) });
    requireSecrets(candidate);
    note(
      `${suite.name}: ${counted(suite.cases.length, "case")}, the working tree against ${revision.label} (${revision.commit.slice(0, 7)}).`,
    );
    // There is time for this while the agents start.
    setTimeout(loadReporters, 20).unref();
    const result = await gateVersions(session, withSetup(baseline, candidate), candidate, {
      ...filter,
      shard,
      strict,
      began,
      progress: progressLine(),
    });
    return result?.runs ? reported(result) : result && explained(result, baseline, candidate);
  }

  return withFolderLock(out, async () => {
    removeReports(out);
    const outcome = await withSession({ out, note }, compareVersions);
    if (outcome && !shard)
      return publish(
        out,
        { ...outcome.verdict, ...flagsOf(options, revision.commit) },
        outcome.runs ?? { baseline: [], candidate: [] },
      );
    note(`Shard ${options.shard} is done. Give ${out} to --merge.`);
    return undefined;
  });
}

function flagsOf(
  { baselineEnv = [], candidateEnv = [], casesFile }: RunOptions,
  commit: string,
): Pick<Verdict, "flags"> {
  const flags = Object.entries({ "--baseline-env": baselineEnv, "--candidate-env": candidateEnv }).flatMap(
    ([flag, pairs]) => pairs.flatMap((pair) => [flag, `${pair.split("=")[0]}=VALUE`]),
  );
  if (casesFile !== undefined) flags.push("--cases-file", casesFile);
  return flags.length > 0 ? { flags: ["--baseline", commit.slice(0, 12), ...flags] } : {};
}

/** Adds what a report says of the two versions and the suite. */
function explained(outcome: Outcome, baseline: Baseline, candidate: Version): Outcome {
  const { verdict, renames = new Map() } = outcome;
  const { suite, suitePath } = candidate;
  const changes = baseline.borrowed
    ? [
        baseline.borrowed.problem
          ? "Replaces a suite that cannot be read."
          : "Adds this suite, so the baseline ran it too.",
      ]
    : suiteChanges(baseline.suite, suite, renames);
  changes.push(...gradingChanges(baseline, candidate, renames), ...lentEnvFile(baseline, candidate));
  if (baseline.suitePath !== suitePath) changes.push(`Moves the suite from ${baseline.suitePath}.`);
  verdict.changes = [...(verdict.changes ?? []), ...checkoutChanges(baseline, candidate)];
  verdict.notCompared ??= verdict.skipped ? [] : ["model", "prompt", "tool", "setting"];
  verdict.labels = { baseline: baseline.revision.label, candidate: "this change" };
  verdict.suite = suiteOf(verdict, candidate, changes);
  return outcome;
}
