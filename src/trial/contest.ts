// Runs the trials that the comparator asks for, on two versions that have been copied, to a verdict.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Progress as Evidence, nextStep, type TrialRequest } from "../compare/step.js";
import type { Verdict } from "../compare/verdict.js";
import { tryJson } from "../input/json.js";
import { counted, someOf } from "../input/plain.js";
import type { Run, Side } from "../runs/run.js";
import { type Filter, selectCases } from "../suite/load.js";
import type { Renames } from "../suite/merge.js";
import { cautions } from "./cautions.js";
import { changedFiles } from "./dependencies.js";
import { Journal, journalFolder } from "./journal.js";
import { agentKey, digest, isDeployed } from "./keys.js";
import { openRig, startVersions } from "./rig.js";
import { type Progress, runBatches } from "./scheduler.js";
import type { Session } from "./session.js";
import { casesOf, markFinished, missingShards, type Shard, shardFolders } from "./shard.js";
import { readRuns, Store, writeRuns } from "./store.js";
import { baselineFailed, candidateFailed } from "./unstarted.js";
import type { Baseline, Version } from "./versions.js";

export interface ContestOptions extends Filter {
  store?: string | undefined;
  shard?: Shard | undefined;
  merge?: readonly string[] | undefined;
  fresh?: boolean | undefined;
  began: number;
  progress: Progress;
}

export interface Outcome {
  verdict: Verdict;
  runs?: Record<Side, Run[]>;
  renames?: Renames;
}

/** Says why earlier trials in this folder are not used, since a stray file can be the whole reason. */
function noteContents({ out, note }: Session, journal: Journal, baseline: Baseline, candidate: Version): void {
  const path = join(out, "trials/last-changes.json");
  const now = changedFiles(baseline, candidate).map((file) => `${file}\0${candidate.files.get(file)}`);
  const last = existsSync(path) ? tryJson(readFileSync(path, "utf8")) : undefined;
  writeFileSync(path, JSON.stringify(now));
  const earlier = journal.runs.baseline.length + journal.runs.candidate.length;
  if (earlier > 0)
    note(`Carrying on from ${counted(earlier, "trial")} of the same contents. To start again, add --fresh.`);
  if (earlier > 0 || !Array.isArray(last)) return;
  const known = new Set(last);
  const edited = now.filter((entry) => !known.has(entry)).map((entry) => entry.split("\0")[0] ?? "");
  if (edited.length > 0) note(`Starting new trials. Changed since the last run: ${someOf(edited)}.`);
}

/** What was stored when these contents were first run, so that a later fill cannot change the verdict. */
function storedFor(journal: Journal, store: Store | undefined): Run[] {
  const path = join(journal.folder, "stored.json");
  const stored = readRuns(path) ?? store?.read() ?? [];
  writeRuns(path, stored);
  return stored;
}

/** Resolves to nothing for a shard, which leaves the verdict to the merge. */
export async function contest(
  session: Session,
  baseline: Baseline,
  candidate: Version,
  options: ContestOptions,
): Promise<Outcome | undefined> {
  const { shard, merge, began, progress } = options;
  const { stages, failures } = await startVersions(session, candidate, baseline);
  if (!stages) return { verdict: candidateFailed(baseline.suite, failures) };
  const rig = await openRig(session, stages, baseline);
  const cases = selectCases(rig.cases, options);
  const keys = new Map(cases.map(({ id }) => [id, rig.keys.get(id) as string]));
  const settings = baseline.suite.gate ?? {};
  const key = digest([agentKey(baseline), agentKey(candidate), [...keys], settings, Boolean(stages.baseline)]);
  const deployed = isDeployed(baseline) || isDeployed(candidate);
  const concluded = join(journalFolder(session.out, key), "concluded");
  const fresh = options.fresh || (deployed && existsSync(concluded));
  const journal = new Journal(session.out, key, { fresh, alone: !stages.baseline, others: shardFolders(merge ?? []) });
  if (!merge) noteContents(session, journal, baseline, candidate);
  const store =
    options.store && stages.baseline && !deployed
      ? new Store(options.store, agentKey(baseline), keys, baseline.suite.store?.max_age)
      : undefined;
  const stored = storedFor(journal, store);
  const evidence: Evidence = { cases, settings, runs: journal.runs, stored: stored.length > 0 ? stored : undefined };

  const mine = shard && casesOf(shard, cases);
  let verdict: Verdict | undefined;
  const wanted = (): TrialRequest[] => {
    const step = nextStep(evidence);
    if ("trials" in step) return step.trials.filter((trial) => stages[trial.side] && (!mine || mine.has(trial.case)));
    verdict = step.verdict;
    return [];
  };
  const { usd, minutes } = candidate.suite.budget ?? {};
  const budget = { usd: usd && usd / (shard?.count ?? 1), minutes };
  const absent = merge && missingShards(journal.folder);
  const stopped =
    absent ?? (await runBatches({ rig, journal, budget, began, signal: session.signal, progress }, wanted));
  if (rig.pricer.unpriced.size > 0) session.note(`No price is known for ${someOf([...rig.pricer.unpriced])}.`);
  if (shard) {
    if (stopped) session.note(stopped.message);
    markFinished(shard, journal.folder);
    return undefined;
  }

  if (deployed && !stopped) writeFileSync(concluded, "");
  const alone = failures.baseline && baselineFailed(failures.baseline);
  verdict ??= (nextStep({ ...evidence, stopped: stopped ?? alone }) as { verdict: Verdict }).verdict;
  // The label may accept a baseline that does not start, so that must not hide among its consequences.
  if (alone) verdict.warnings = [alone, ...(stopped ? [stopped] : [])];
  if (absent && !verdict.warnings.some(({ code }) => code === absent.code)) verdict.warnings.unshift(absent);
  verdict.warnings.push(...cautions(rig, cases, candidate, journal));
  if (verdict.status === "pass" && verdict.warnings.some(({ preventsPass }) => preventsPass))
    verdict.status = "inconclusive";
  if (verdict.warnings.some(({ code }) => code === "stale-store")) store?.discard();
  journal.exportTraces(join(session.out, "traces.jsonl"));
  const position = new Map(cases.map(({ id }, index) => [id, index]));
  const inOrder = (runs: Run[]): Run[] =>
    runs.toSorted(
      (a, b) =>
        (position.get(a.case ?? "") ?? 0) - (position.get(b.case ?? "") ?? 0) || (a.trial ?? 0) - (b.trial ?? 0),
    );
  return {
    verdict,
    runs: { baseline: inOrder(journal.runs.baseline), candidate: inOrder(journal.runs.candidate) },
    renames: rig.renames,
  };
}
