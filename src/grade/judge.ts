import { askForm } from "../model/form.js";
import { type Chat, type ModelContext, Rejected } from "../model/model.js";
import { openChat } from "../model/open.js";
import { Fault } from "../runs/fault.js";
import type { Trajectory } from "../trace/trajectory.js";
import type { CheckResult } from "./check.js";
import type { Question } from "./judge-trust.js";
import { ANSWER_FORM, judgePrompt, recordOf } from "./rubric.js";

/** One `judge:NAME` result per question, with the judge's evidence as its reason. Rejects with a `Fault`. */
export type Judge = (trajectory: Trajectory, signal?: AbortSignal) => Promise<CheckResult[]>;

type Answer = Pick<CheckResult, "held" | "reason">;

async function ask(chat: Chat, question: Question, record: string, signal?: AbortSignal): Promise<Answer> {
  const request = { who: "The judge", messages: judgePrompt(record, question.wording), form: ANSWER_FORM, seed: 0 };
  try {
    const { verdict, evidence } = await askForm(chat, request, signal);
    return { held: verdict === "pass", reason: evidence };
  } catch (error) {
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
