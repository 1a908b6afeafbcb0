// A change that makes a case easier must not pass an agent that is worse at the case as it was. Such edits are often
// meant, so the cases as they were stay out of the figures: they can hold a pass back, but never block.

import { PASS, toleranceOf } from "../compare/metrics.js";
import { MOST_ATTEMPTS } from "../compare/policy.js";
import { rulesFrom } from "../compare/settings-schema.js";
import type { TrialRequest } from "../compare/trial-log.js";
import { objection, type Warning } from "../compare/verdict.js";
import { isRecord, isSameJson } from "../input/json.js";
import { memoize } from "../input/memoize.js";
import { counted, someOf } from "../input/plain.js";
import { EITHER_VERSION } from "../runs/grade.js";
import { bySide, isFault, type Run, type Runs, SIDES, type Side } from "../runs/run.js";
import { differenceOf } from "../stats/intervals.js";
import { rateTest } from "../stats/permutation.js";
import { sampleOf } from "../stats/sample.js";
import { countOf, grouped } from "../stats/tally.js";
import type { MergedCase } from "../suite/merge.js";
import type { Case } from "../suite/suite.js";
import type { ToolHost } from "../world/host.js";
import { overlay } from "../world/world.js";
import { CLEAR_P } from "./loosened.js";
import type { Runner } from "./runner.js";
import { runBatches, type Schedule } from "./schedule/scheduler.js";
import type { Session } from "./session.js";
import { adapterEdits, putBack } from "./versions/adapter.js";
import type { Baseline } from "./versions/copy.js";
import { editedTools, editsAgent } from "./versions/grading-files.js";
import { startTarget, type Target } from "./versions/target.js";

/** Of the candidate alone, to find the cases in doubt. Only the fresh pairs that follow are tested. */
const SCREENING_TRIALS = 2;
const PAIRS = 6;
/** An entry of `network.allow` that names no one's domain. */
const ANY_HOST = /^\*+(\.\w+)?(:\d+)?$/;

export interface EasedCases {
  /** As they were. */
  cases: MergedCase[];
  /** What the change edits in each, by id. */
  edits: Map<string, string[]>;
  targetOf(side: Side): Promise<Target>;
  /** The new agent may not fit what was put back. If it then passes nothing at all, that is taken to be why. */
  mayNotFit?: true;
}

/** `now` with the values that `old` had. What it only adds stays, since the new agent may need that. */
function restored(old: unknown, now: unknown): unknown {
  if (old === undefined || old === now) return now;
  if (Array.isArray(old) && Array.isArray(now)) {
    const isKept = (item: unknown, at: number): boolean =>
      [now[at], now[at + now.length - old.length]].some((other) => isSameJson(restored(item, other), other));
    return old.length <= now.length && old.every(isKept) ? now : old.map((item, at) => restored(item, now[at]));
  }
  if (!isRecord(old) || !isRecord(now)) return old;
  return { ...now, ...Object.fromEntries(Object.entries(old).map(([key, value]) => [key, restored(value, now[key])])) };
}

/** The agent gets the new tools' results, which it may rely on. What its calls do is for the old tools to say. */
function withOldEffects(now: ToolHost, old: ToolHost, names: readonly string[]): ToolHost {
  return {
    ...now,
    async run(request, signal) {
      const response = await now.run(request, signal);
      if (!names.includes(request.name)) return response;
      const before = await old.run(request, signal);
      return "error" in before.outcome ? before : { ...response, state: before.state };
    },
  };
}

/** The tools whose code is edited while they promise the agent the same as before. */
function rewrittenTools({ loaded: now }: ToolHost, { loaded: old }: ToolHost): string[] {
  const kept = now.filter((tool) => old.some((other) => isSameJson({ ...other, source: "" }, { ...tool, source: "" })));
  const edited = kept.filter((tool) => !old.some((other) => isSameJson(other, tool)));
  // If no tool differs, the edit is in code that they share.
  return (isSameJson(old, now) ? kept : edited).map(({ name }) => name);
}

const passRate = (runs: readonly Run[] = []): number =>
  countOf(runs, ({ passed }) => passed) / countOf(runs, (run) => !isFault(run));

/** Where the baseline cannot do the new case, the case has moved with the agent. */
function movedIn(runs: Runs): (id: string) => boolean {
  const byCase = bySide((side) => grouped(runs[side], (run) => run.case));
  return (id) => passRate(byCase.baseline.get(id)) < passRate(byCase.candidate.get(id)) / 2;
}

/** `runs` are those of the gate, on the cases as they are now. */
export function easedCases(
  session: Session,
  baseline: Baseline,
  targets: Record<Side, Target>,
  cases: readonly MergedCase[],
  runs: Runs,
): EasedCases | undefined {
  const { version, host } = targets.candidate;
  if (baseline.borrowed || !editsAgent(baseline, version)) return undefined;
  const [was, is] = [baseline.suite, version.suite];
  const oldHost = targets.baseline.host;
  const tools = host && oldHost && editedTools(baseline, version).length > 0 ? rewrittenTools(host, oldHost) : [];
  const hooks = (["before_trial", "after_trial"] as const).filter((key) => was.agent[key] && !is.agent[key]);
  const named = is.network?.allow.filter((entry) => !ANY_HOST.test(entry) || was.network?.allow.includes(entry));
  const network =
    was.network && (!is.network || named?.length !== is.network.allow.length)
      ? { ...(is.network ?? was.network), allow: [...was.network.allow, ...(named ?? [])] }
      : undefined;

  const byId = new Map(was.cases.map((old) => [old.id, old]));
  const [byCase, hasMoved] = [grouped(runs.candidate, (run) => run.case), movedIn(runs)];
  const sameWorld = isSameJson(was.world.state, is.world.state);
  const edits = new Map<string, string[]>();
  const asTheyWere = cases.flatMap((now) => {
    const [old, ran = []] = [byId.get(now.id), byCase.get(now.id)];
    if (!old || hasMoved(now.id)) return [];
    const start = (each: Case): unknown => overlay(each.worldState, each.state);
    const state = sameWorld && isSameJson(old.state, now.state) ? undefined : restored(start(old), start(now));
    const input = restored(old.input, now.input) as Case["input"];
    const edited = Object.entries({
      "the input": !isSameJson([input, old.messages], [now.input, now.messages]),
      "the customer": !isSameJson(old.customer, now.customer),
      "the starting state": state !== undefined && !isSameJson(state, start(now)),
      "the simulated tools": ran.some((run) => tools.some((tool) => run.tools?.includes(tool) ?? true)),
      "agent.timeout":
        is.agent.timeout > was.agent.timeout && ran.some(({ latency = 0 }) => 1000 * latency > was.agent.timeout),
      ...Object.fromEntries(hooks.map((key) => [`agent.${key}`, true])),
      network: network !== undefined,
    }).flatMap(([what, isEdited]) => (isEdited ? what : []));
    if (edited.length === 0) return [];
    edits.set(now.id, edited);
    const world = state !== undefined && { worldState: state, state: undefined };
    return { ...now, input, messages: old.messages, customer: old.customer, ...world };
  });
  if (asTheyWere.length === 0) return undefined;

  const agent = { ...is.agent, timeout: Math.min(is.agent.timeout, was.agent.timeout) };
  for (const key of hooks) agent[key] = was.agent[key];
  const before = {
    ...targets.candidate,
    version: { ...version, suite: { ...is, agent, ...(network && { network }) } },
  };
  const targetOf = memoize(async (side: Side): Promise<Target> => {
    if (side === "baseline") return targets.baseline;
    // A worker's proxy is fixed when it starts.
    const target = network ? await startTarget(session, before, before.capture) : before;
    return { ...target, host: host && oldHost ? withOldEffects(host, oldHost, tools) : host };
  });
  return { cases: asTheyWere, edits, targetOf };
}

/** The cases with the baseline's adapter and variables before the new agent. This alters the candidate's copy, so it comes last. */
export async function withOldAdapter(
  ...[session, baseline, targets, cases, runs]: Parameters<typeof easedCases>
): Promise<EasedCases | undefined> {
  const { version, capture } = targets.candidate;
  const { files, variables } = adapterEdits(baseline, version);
  const edited = [...files, ...variables.map((name) => `agent.env.${name}`)];
  const hasMoved = movedIn(runs);
  const kept = cases.filter(({ id }) => !hasMoved(id));
  if (edited.length === 0 || kept.length === 0) return undefined;
  putBack(files, baseline, version);
  const env = Object.fromEntries(Object.entries(targets.candidate.env).filter(([name]) => !variables.includes(name)));
  const candidate = await startTarget(session, { ...targets.candidate, env }, capture).catch(() =>
    session.signal.throwIfAborted(),
  );
  if (!candidate) return undefined;
  const edits = new Map(kept.map(({ id }) => [id, edited]));
  return { cases: kept, edits, targetOf: async (side) => ({ ...targets, candidate })[side], mayNotFit: true };
}

const failed = ({ checks, passed }: Run): boolean => (checks?.[EITHER_VERSION] ?? passed) === false;

/** Runs the cases as they were, into a journal of their own. */
export async function retestEased(
  { cases, edits, targetOf, mayNotFit }: EasedCases,
  runner: Runner,
  schedule: Omit<Schedule, "runner">,
): Promise<Warning[]> {
  const { runs } = schedule.journal;
  const byId = new Map(cases.map((each) => [each.id, each]));
  const trials = (ids: readonly string[], sides: readonly Side[], from: number, count: number): TrialRequest[] =>
    ids.flatMap((id) =>
      Array.from({ length: count }, (_, at) => sides.map((side) => ({ side, case: id, index: from + at }))).flat(),
    );
  const screening = trials([...byId.keys()], ["candidate"], 0, SCREENING_TRIALS);
  const isScreening = ({ trial = 0 }: Run): boolean => trial < SCREENING_TRIALS;
  const inDoubt = (): string[] => {
    const screened = runs.candidate.filter((run) => isScreening(run) && !isFault(run));
    if (mayNotFit && screened.every(failed)) return [];
    const ids = new Set(screened.filter(failed).map((run) => run.case));
    return [...byId.keys()].filter((id) => ids.has(id));
  };
  const unfinished = (mostAttempts: number): TrialRequest[] => {
    const done = bySide((side) => grouped(runs[side], (run) => `${run.trial} ${run.case}`));
    return [...screening, ...trials(inDoubt(), SIDES, SCREENING_TRIALS, PAIRS)].filter(({ side, case: id, index }) => {
      const attempts = done[side].get(`${index} ${id}`) ?? [];
      return attempts.every(isFault) && attempts.length < mostAttempts;
    });
  };
  const run: Schedule["runner"]["run"] = async ({ side, case: id, index }, signal) =>
    runner.runOn(await targetOf(side), byId.get(id) as MergedCase, index, signal);
  const stopped = await runBatches({ ...schedule, runner: { ...runner, run } }, () => unfinished(MOST_ATTEMPTS));
  if (stopped) return [stopped];
  if (unfinished(Infinity).length > 0) {
    const error = [...runs.candidate, ...runs.baseline].find(isFault)?.error?.message;
    const message = `The edited cases could not be run as they were. Fix the cause, and run again. First error: ${error}`;
    return [objection("coverage", "faults", message)];
  }

  const pairs = bySide((side) =>
    grouped(
      runs[side].filter((each) => !isScreening(each) && !isFault(each)),
      (each) => each.case,
    ),
  );
  const strata = inDoubt().map((id) => ({
    id,
    weight: 1,
    ...bySide((side) => sampleOf((pairs[side].get(id) ?? []).map((each) => Number(failed(each))))),
  }));
  const tolerance = toleranceOf(PASS, rulesFrom(runner.gate ?? {})) ?? Infinity;
  if (strata.length === 0 || differenceOf(strata) <= tolerance || rateTest(strata).worse >= CLEAR_P) return [];
  const ids = strata.filter((stratum) => differenceOf([stratum]) > 0).map(({ id }) => id);
  const message =
    `The change edits ${someOf([...new Set(ids.flatMap((id) => edits.get(id) ?? []))])}, and without that edit the ` +
    `candidate is worse in ${counted(ids.length, "case")} (${someOf(ids, 3)}). ` +
    "Undo the edit, or if it is meant, merge it first in a pull request of its own.";
  return [objection("checks", "case-eased", message)];
}
