// Runs the trials that the comparator asks for, on two versions that have been copied, to a verdict.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Evidence, nextStep } from "../compare/gate.js";
import type { TrialRequest } from "../compare/trial-log.js";
import { type Verdict, withGrounds, withWarnings } from "../compare/verdict.js";
import { messageOf } from "../input/error.js";
import { tryJson } from "../input/json.js";
import { counted, someOf } from "../input/plain.js";
import type { Run, Side } from "../runs/run.js";
import { mergeGate, type Renames } from "../suite/merge.js";
import { type Filter, selectCases } from "../suite/select.js";
import { sentChanges, withoutSent } from "./changes/explain.js";
import { sentBy } from "./changes/sent.js";
import { easedCases, retestEased, withOldAdapter } from "./eased.js";
import { replaying } from "./replay.js";
import { openRunner, startVersions } from "./runner.js";
import { type Progress, runBatches } from "./schedule/scheduler.js";
import { casesOf, markFinished, missingShards, type Shard, shardFolders } from "./schedule/shard.js";
import type { Session } from "./session.js";
import { Journal, journalFolder } from "./storage/journal.js";
import { agentKey, digest, isDeployed, unlistedKey } from "./storage/keys.js";
import { readRuns, Store, writeRuns } from "./storage/store.js";
import { understated } from "./understated.js";
import { baselineFailed, candidateFailed } from "./unstarted.js";
import type { Baseline, Version } from "./versions/copy.js";
import { changedFiles } from "./versions/dependencies.js";
import { changesNotInEffect, whatRan } from "./versions/difference.js";
import { unequalVerify } from "./versions/grading-files.js";
import { fixedAddresses } from "./versions/network.js";
import { namingUnpriced, runnerWarnings } from "./warnings.js";

export interface GateOptions extends Filter {
  store?: string | undefined;
  shard?: Shard | undefined;
  merge?: readonly string[] | undefined;
  fresh?: boolean | undefined;
  strict?: boolean | undefined;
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
export async function gateVersions(
  session: Session,
  baseline: Baseline,
  candidate: Version,
  options: GateOptions,
): Promise<Outcome | undefined> {
  const { shard, merge, began, progress } = options;
  const { targets, failures } = await startVersions(session, candidate, baseline);
  if (!targets) return { verdict: candidateFailed(baseline.suite, failures) };
  const runner = await openRunner(session, targets, baseline);
  const cases = selectCases(runner.cases, options);
  const keys = new Map(cases.map(({ id }) => [id, runner.keys.get(id) as string]));
  const settings = mergeGate(baseline.suite, candidate.suite, runner.renames);
  const contents = [agentKey(baseline), agentKey(candidate), [...keys], settings, Boolean(targets.baseline)];
  const unlisted = [baseline, candidate].map(unlistedKey);
  const { replay, ignore } = baseline.suite.store ?? {};
  const sources = unlisted[0] === unlisted[1] ? contents : [contents, unlisted];
  const key = digest(replay ? [sources, "replay", ignore] : sources);
  const unseen = targets.baseline
    ? [...changesNotInEffect(baseline, candidate, targets.baseline.env), ...unequalVerify(baseline, candidate)]
    : [];
  for (const { message } of unseen) session.note(message);
  const deployed = isDeployed(baseline) || isDeployed(candidate);
  const concluded = join(journalFolder(session.out, key), "concluded");
  const fresh = options.fresh || (deployed && existsSync(concluded));
  const journal = new Journal(session.out, key, { fresh, alone: !targets.baseline, others: shardFolders(merge ?? []) });
  if (candidate.suite.report?.prompts) runner.sent.promptFolder = journal.folder;
  if (!merge) noteContents(session, journal, baseline, candidate);
  const store = options.store && targets.baseline && !deployed ? new Store(options.store, baseline, keys) : undefined;
  const stored = storedFor(journal, store);
  const evidence: Evidence = {
    cases,
    suiteSize: runner.cases.length,
    settings,
    runs: journal.runs,
    stored: stored.length > 0 ? stored : undefined,
    replay,
  };
  const paced =
    settings.tolerance?.latency !== undefined || candidate.suite.agent.timeout < baseline.suite.agent.timeout;
  // Without its store, a command that carries on finds no recording in the journal's folder, and runs the rest live.
  const pairs = replaying(runner, {
    suite: baseline.suite,
    store: options.store ?? journal.folder,
    runs: journal.runs,
    paced,
  });

  const mine = shard && casesOf(shard, cases);
  let verdict: Verdict | undefined;
  const wanted = (): TrialRequest[] => {
    const step = nextStep(evidence);
    if ("trials" in step)
      return pairs.withPartners(step.trials.filter((trial) => targets[trial.side] && (!mine || mine.has(trial.case))));
    verdict = step.verdict;
    return [];
  };
  const { usd, minutes } = candidate.suite.budget ?? {};
  const budget = { usd: usd && usd / (shard?.count ?? 1), minutes };
  const absent = merge && missingShards(journal.folder);
  const stopped =
    absent ??
    (await runBatches({ runner: pairs.runner, journal, budget, began, signal: session.signal, progress }, wanted));
  if (runner.pricer.unpriced.size > 0) session.note(`No price is known for ${someOf([...runner.pricer.unpriced])}.`);
  if (shard) {
    if (stopped) session.note(stopped.message);
    markFinished(shard, journal.folder);
    return undefined;
  }

  if (deployed && !stopped) writeFileSync(concluded, "");
  const alone = failures.baseline && baselineFailed(failures.baseline);
  verdict ??= (nextStep({ ...evidence, stopped: stopped ?? alone }) as { verdict: Verdict }).verdict;
  // The label may accept a baseline that does not start, so that must not hide among its consequences.
  const cause = alone ? stopped : absent;
  const compared = alone ? [alone] : verdict.warnings.filter(({ code }) => code !== cause?.code);
  const isRecorded = journal.runs.baseline.some((run) => sentBy(run)?.source === "request");
  verdict = withWarnings(
    verdict,
    [
      ...unseen,
      ...runnerWarnings(runner, cases, candidate, journal),
      ...(isRecorded ? fixedAddresses(baseline, candidate) : []),
    ],
    [...namingUnpriced(compared, [...journal.runs.baseline, ...journal.runs.candidate]), ...(cause ? [cause] : [])],
  );
  verdict = withGrounds(verdict, { versions: whatRan(baseline, candidate) });
  const isStale = verdict.warnings.some(({ code }) => code === "stale-store");
  const allRuns = { ...journal.runs, baseline: [...journal.runs.baseline, ...(isStale ? [] : stored)] };
  if (verdict.status === "pass") verdict = withWarnings(verdict, understated(allRuns, settings));
  let paidIn = journal;
  for (const undo of options.strict ? [easedCases, withOldAdapter] : [easedCases]) {
    if (verdict.status !== "pass" || !targets.baseline) break;
    const eased = await undo(session, baseline, { ...targets, baseline: targets.baseline }, cases, allRuns);
    if (!eased) continue;
    const edits = [...new Set([...eased.edits.values()].flat())];
    session.note(`Trying ${counted(eased.cases.length, "case")} without the edit of ${someOf(edits)}.`);
    const retest = new Journal(session.out, digest([key, edits, eased.cases.map(({ at: _, ...rest }) => rest)]), {
      fresh,
    });
    retest.countPaidIn(paidIn);
    paidIn = retest;
    const schedule = { journal: retest, budget, began, signal: session.signal, progress };
    verdict = withWarnings(verdict, await retestEased(eased, runner, schedule));
  }
  verdict.spent = paidIn.paid;
  Object.assign(verdict, sentChanges(runner, journal.runs, { out: session.out, stored, targets }));
  try {
    if (isStale) store?.discard(stored);
  } catch (error) {
    session.note(`The stale trials are still in the store: ${messageOf(error)}`);
  }
  journal.exportTraces(join(session.out, "traces.jsonl"));
  const position = new Map(cases.map(({ id }, index) => [id, index]));
  const inOrder = (runs: Run[]): Run[] =>
    withoutSent(runs).sort(
      (a, b) =>
        (position.get(a.case ?? "") ?? 0) - (position.get(b.case ?? "") ?? 0) || (a.trial ?? 0) - (b.trial ?? 0),
    );
  return {
    verdict,
    runs: { baseline: inOrder(journal.runs.baseline), candidate: inOrder(journal.runs.candidate) },
    renames: runner.renames,
  };
}
