import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { layered } from "../compare/settings.js";
import { objection, withWarnings } from "../compare/verdict.js";
import { InputError } from "../input/error.js";
import { toJsonLines } from "../input/json.js";
import { counted, excerpt } from "../input/plain.js";
import { duration } from "../input/quantity.js";
import type { JudgeSample } from "../production/grade/judge.js";
import { ask, type Question, wholeReading } from "../production/rollout/ask.js";
import { parseTime, type StepOptions, withStep } from "../production/rollout/step.js";
import { trafficSettings } from "../production/settings.js";
import { Fault } from "../runs/fault.js";
import type { Suite } from "../suite/suite.js";
import { STANDARD_INPUT } from "../trace/read/sources.js";
import { note } from "./output.js";
import type { GateResult } from "./publish.js";
import { outputFolder, publish } from "./publish.js";
import { suiteIfNamed } from "./traffic.js";

/** As the user typed them. */
export interface CanaryCommandOptions extends StepOptions {
  /** Files, folders, URLs, or `-` for standard input. */
  sources: readonly string[];
  stable: string;
  canary: string;
  by?: string | undefined;
  suite?: string | undefined;
  /** When the rollout began, in ISO 8601. */
  since?: string | undefined;
  /** How long to keep reading while the verdict is inconclusive, such as `30m`. */
  wait?: string | undefined;
  /** A folder that keeps the runs, so that the next call reads only what is new. */
  state?: string | undefined;
  out?: string | undefined;
}

const SAMPLE_FILE = "traces.jsonl";
const OUTPUTS = [".", SAMPLE_FILE, "baseline.jsonl", "candidate.jsonl"];
/** Writing all that a large state holds would take longer than the rest of the poll, so it gets a sample of each side. */
const WRITTEN_BY_POLL = { all: 20_000, sample: 1000 };
const READINGS = 30;
const PAUSE_MS = { least: 500, most: 60_000 };

function parseWait({ wait, sources, stepSince }: CanaryCommandOptions): number {
  if (wait === undefined && stepSince === "now")
    throw new InputError("--step-since now needs --wait, since no run of the step is there yet.");
  if (wait === undefined) return 0;
  const { data, error } = duration.safeParse(wait);
  if (data === undefined) throw new InputError(`--wait: ${error?.issues[0]?.message}.`);
  if (sources.includes(STANDARD_INPUT)) {
    throw new InputError("--wait cannot read standard input again. Name a file, a folder or a URL.");
  }
  return data;
}

export async function judgeOf(
  { judge, folder, gate, canary }: Suite,
  note: (text: string) => void,
): Promise<JudgeSample | undefined> {
  if (!judge) return undefined;
  const { openJudgeSample } = await import("../production/grade/judge.js");
  return openJudgeSample({ settings: judge, folder, scores: layered(gate, canary?.settings ?? {}).scores }, { note });
}

/** Asks until there is a decision or the time is up. Once the source has been read, its outages are waited out. */
async function askUntilDecided(question: Question, waitMs: number) {
  const deadline = Date.now() + waitMs;
  const pause = Math.min(PAUSE_MS.most, Math.max(PAUSE_MS.least, waitMs / READINGS));
  let answer = await ask(question);
  let outage: InputError | Fault | undefined;
  while (answer.verdict.status === "inconclusive" && Date.now() < deadline) {
    const { baseline, candidate } = answer.runs;
    const left = deadline - Date.now();
    const state =
      outage?.message ??
      `Undecided after ${counted(candidate.length, "canary run")} and ${counted(baseline.length, "stable run")}.`;
    note(`${state} Waiting up to ${Math.ceil(left / 1000)} s more.`);
    const asked = (outage instanceof Fault && outage.retryAfterMs) || 0;
    if (asked > left) break;
    await sleep(Math.min(Math.max(pause, asked), left));
    try {
      answer = await ask(question);
      outage = undefined;
    } catch (error) {
      if (!(error instanceof InputError || error instanceof Fault)) throw error;
      outage = error;
    }
  }
  if (!outage) return answer;
  const failed = objection("coverage", "source-failed", `The last reading failed. ${outage.message}`);
  return { ...answer, verdict: withWarnings(answer.verdict, [failed]) };
}

export async function runCanary(options: CanaryCommandOptions): Promise<GateResult> {
  const { sources, stable, by } = options;
  if (sources.length === 0) throw new InputError("There are no traces to read. Name a file, a folder or a URL.");
  if (stable === options.canary) {
    throw new InputError(`--stable and --canary are both "${excerpt(stable)}". Name two versions.`);
  }
  const since = options.since === undefined ? undefined : parseTime("--since", options.since);
  const waitMs = parseWait(options);
  const suite = await suiteIfNamed(options.suite);
  const settings = { ...withStep(layered(suite?.gate, suite?.canary?.settings ?? {}), options), live: waitMs > 0 };
  const out = outputFolder(options.out, "canary");
  if (sources.some((source) => OUTPUTS.some((name) => resolve(source) === resolve(out, name)))) {
    throw new InputError(
      `The output folder ${out} holds the input, which the output would replace. Name another with --out.`,
    );
  }
  const { state } = options;
  if (state !== undefined && [...sources, out].some((path) => resolve(path) === resolve(state)))
    throw new InputError(`--state ${state} is also a source or the output folder. Give the state a folder of its own.`);
  const judge = suite && (await judgeOf(suite, note));
  const contentsOf = suite?.canary?.contents && state === undefined ? () => true : judge?.includes;
  const reading = await trafficSettings({
    suite,
    by,
    versions: [stable, options.canary],
    since,
    contentsOf,
    out,
    note,
  });
  const polling = state === undefined ? undefined : await import("../production/state/poll.js");
  const poller = await polling?.Poller.open(state as string, sources, reading, judge);
  try {
    const { verdict, runs, traces } = await askUntilDecided(
      {
        source: poller ?? wholeReading(sources, reading),
        reading,
        rollout: { by: reading.by, versions: { baseline: stable, candidate: options.canary }, since },
        settings,
        // A poller asks the judge itself, while it has the messages.
        judge: poller ? undefined : judge,
      },
      waitMs,
    );
    writeFileSync(join(out, SAMPLE_FILE), toJsonLines(traces));
    const about = suite && { suite: { name: suite.name, path: options.suite ?? "", changes: [], locations: {} } };
    const isLarge = poller && runs.baseline.length + runs.candidate.length > WRITTEN_BY_POLL.all;
    return await publish(out, { ...verdict, ...about }, runs, isLarge ? WRITTEN_BY_POLL.sample : undefined);
  } finally {
    await poller?.close();
  }
}
