// From a question about a rollout to its verdict, wherever the runs come from.
import { judgeRollout } from "../../compare/canary/canary.js";
import type { CanarySettings } from "../../compare/settings.js";
import { rulesFrom } from "../../compare/settings-schema.js";
import { objection, type Verdict, type Warning, withWarnings } from "../../compare/verdict.js";
import { type RunList, viewList } from "../../runs/run-list.js";
import type { JudgeSample } from "../grade/judge.js";
import { viewer } from "../grade/views.js";
import type { TrafficSettings } from "../settings.js";
import { readTraffic, type Traffic } from "../traffic.js";
import { droppedOutcomes } from "../warnings/outcomes.js";
import { exampleTraces } from "./example-traces.js";
import { type Rollout, selectRuns } from "./select-runs.js";
import { Unfinished } from "./unfinished.js";

/** Where runs come from: a reading of everything, or a state. */
export interface Source {
  /** Shows each run to `unfinished`. */
  traffic(rollout: Rollout, unfinished: Unfinished): Promise<Traffic<RunList>>;
  /** Its runs can be put together again with their messages. */
  hasContents?: true;
  /** Has the last word, if it remembers more than its runs. */
  review?(verdict: Verdict, rollout: Rollout): Verdict;
}

type UnaskedJudge = Pick<JudgeSample, "couldBlock">;

export interface Question {
  source: Source;
  reading: TrafficSettings;
  rollout: Rollout;
  settings: CanarySettings;
  /** Where the source has no contents, the judge need not be opened. */
  judge: JudgeSample | UnaskedJudge | undefined;
}

/** Reads everything again for each question. A judge adds to its runs, which views do not allow. */
export const wholeReading = (sources: readonly string[], reading: TrafficSettings): Source => ({
  async traffic(_, unfinished) {
    const keep = reading.judge ? undefined : viewer();
    const traffic = await readTraffic(sources, reading, { run: (graded) => unfinished.see(graded), keep });
    return { ...traffic, runs: viewList(traffic.runs) };
  },
  hasContents: true,
});

function unjudged({ couldBlock }: UnaskedJudge): Warning {
  const message =
    "The judge was not asked, since these runs' messages are not kept. Use passgate canary, or a suite without judge.";
  return couldBlock ? objection("checks", "judge-not-asked", message) : { code: "judge-not-asked", message };
}

async function gather({ source, reading, rollout, judge }: Question) {
  const unfinished = new Unfinished(rollout.versions.baseline);
  const traffic = await source.traffic(rollout, unfinished);
  const { runs, warnings } = selectRuns(traffic, rollout, unfinished);
  const trajectoryOf = (traceId: string) => traffic.reassemble(traceId)?.trajectory;
  const { hasContents = false } = source;
  const judged =
    judge &&
    (hasContents && "grade" in judge
      ? await judge.grade([...runs.baseline, ...runs.candidate], trajectoryOf)
      : [unjudged(judge)]);
  const traces = exampleTraces(runs, traffic, hasContents && reading.block.contents === true);
  const all = [...warnings, ...traffic.warnings, ...droppedOutcomes(runs, reading), ...(judged ?? [])];
  const { secrets } = reading;
  return {
    runs,
    traces: secrets.deep(traces),
    warnings: all.map((warning) => ({ ...warning, message: secrets.text(warning.message) })),
  };
}

/** The verdict, each side's runs, and the traces that the report draws. */
export async function ask(question: Question) {
  const { source, reading, rollout, settings } = question;
  const { runs, traces, warnings } = await gather(question).catch((error) => reading.secrets.rethrow(error));
  const compared = judgeRollout(runs, rulesFrom({ ...settings, now: Date.now() }, "canary"));
  const verdict: Verdict = { ...withWarnings(compared, warnings), labels: rollout.versions };
  return { verdict: source.review?.(verdict, rollout) ?? verdict, runs, traces };
}
