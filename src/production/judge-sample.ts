// Has the judge grade a share of production runs.
import type { CheckResult } from "../grade/check.js";
import { openJudge } from "../grade/judge.js";
import { judgeMany } from "../grade/judge-many.js";
import type { JudgeVersion } from "../grade/judge-schema.js";
import { rubricOf } from "../grade/judge-trust.js";
import { counted } from "../input/plain.js";
import type { ModelContext } from "../model/model.js";
import { hashFraction } from "../stats/random.js";
import { maskDeep } from "../trace/mask.js";
import type { Trajectory } from "../trace/trajectory.js";

export interface JudgedSample {
  /** By trace id. A run that the judge failed on has its checks as unknown. */
  checks: Map<string, CheckResult[]>;
  warnings: { code: string; message: string }[];
  /** False if a question that can block went unanswered through a fault, so that the verdict must not be a pass. */
  complete: boolean;
}

/** Keep one for a whole command: it remembers its answers, so a waiting canary pays for each run once. */
export async function openJudgeSample(version: JudgeVersion, context: Omit<ModelContext, "folder">) {
  const { questions, warnings } = rubricOf(version, version);
  const judge = await openJudge(questions, context);
  const answered = new Map<string, CheckResult[]>();

  // By the id alone: not the version, the outcome, or what other runs there are.
  const includes = (traceId: string): boolean => hashFraction(`judge ${traceId}`) < version.settings.sample;

  const unknown = (reason: string | undefined): CheckResult[] =>
    questions.map(({ name, blocks }) => ({
      name: `judge:${name}`,
      held: null,
      reason,
      ...(!blocks && { advice: true }),
    }));

  async function grade(trajectories: readonly Trajectory[]): Promise<JudgedSample> {
    const sample = trajectories.filter(({ traceId }) => includes(traceId));
    const fresh = sample.filter(({ traceId }) => !answered.has(traceId));
    if (fresh.length > 0) context.note?.(`Judging ${counted(fresh.length, "production run")}.`);
    const { answers, firstFault: fault } = await judgeMany((run) => judge(maskDeep(run)), fresh);
    for (const [traceId, results] of answers) answered.set(traceId, results);
    const missed = sample.filter(({ traceId }) => !answered.has(traceId)).length;
    const message = `The judge failed on ${missed} of ${counted(sample.length, "sampled run")}. First error: ${fault}`;
    return {
      checks: new Map(sample.map(({ traceId }) => [traceId, answered.get(traceId) ?? unknown(fault)])),
      warnings: missed > 0 ? [...warnings, { code: "judge-fault", message }] : warnings,
      complete: missed === 0 || !questions.some(({ blocks }) => blocks),
    };
  }

  return { includes, grade };
}
