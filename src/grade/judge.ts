import { askForm } from "../model/form.js";
import { type Chat, type ModelContext, Rejected } from "../model/model.js";
import { openChat } from "../model/open.js";
import { Fault } from "../runs/fault.js";
import type { Trajectory } from "../trace/trajectory.js";
import type { CheckResult } from "./check.js";
import type { Question } from "./judge-trust.js";
import { ANSWER_FORM, judgePrompt, recordOf } from "./rubric.js";

const TIMEOUT_MS = 180_000;

/** One `judge:NAME` result per question, with the judge's evidence as its reason. Rejects with a `Fault`. */
export type Judge = (trajectory: Trajectory, signal?: AbortSignal) => Promise<CheckResult[]>;

type Answer = Pick<CheckResult, "held" | "reason">;

async function ask(chat: Chat, question: Question, record: string, signal?: AbortSignal): Promise<Answer> {
  // A local model's queue can be long, but it cannot hang.
  const timeout = question.model.hosted ? AbortSignal.timeout(TIMEOUT_MS) : undefined;
  const request = { who: "The judge", messages: judgePrompt(record, question.wording), form: ANSWER_FORM, seed: 0 };
  try {
    const stop = AbortSignal.any([signal, timeout].filter((one) => one !== undefined));
    const { verdict, evidence } = await askForm(chat, request, stop);
    return { held: verdict === "pass", reason: evidence };
  } catch (error) {
    if (timeout?.aborted) throw new Fault("provider", `The judge did not answer in ${TIMEOUT_MS / 1000} s.`);
    if (!(error instanceof Rejected)) throw error;
    // Judging part of a run could pass it on what was left out.
    if (error.tooLong) return { held: null, reason: `The run is too long for the judge. ${error.message}` };
    throw new Fault("harness", `The judge: ${error.message}`);
  }
}

export async function openJudge(questions: readonly Question[], context: Omit<ModelContext, "folder">): Promise<Judge> {
  const asked: { question: Question; chat: Chat }[] = [];
  for (const question of questions) {
    const chat = await openChat({ temperature: 0, ...question.model }, { ...context, folder: question.folder });
    asked.push({ question, chat });
  }
  return (trajectory, signal) => {
    const record = trajectory.toolCalls && recordOf(trajectory);
    return Promise.all(
      asked.map(async ({ question, chat }) => ({
        name: `judge:${question.name}`,
        ...(record === undefined
          ? { held: null, reason: "The agent's path was not seen, so there is no trace to judge." }
          : await ask(chat, question, record, signal)),
        ...(!question.blocks && { advice: true as const }),
      })),
    );
  };
}
