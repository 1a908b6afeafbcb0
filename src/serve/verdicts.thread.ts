import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../input/error.js";
import { toJsonLines } from "../input/json.js";
import { collectGarbageAfter } from "../production/read/heap.js";
import { ask } from "../production/rollout/ask.js";
import { trafficSettings } from "../production/settings.js";
import { StoredRuns } from "../production/state/stored-runs.js";
import { sumOf } from "../stats/tally.js";
import type { Question } from "./question.js";
import type { Answer, Message, Reply, ThreadOptions } from "./verdicts.js";

const options: ThreadOptions = workerData;
const suite =
  options.suite === undefined ? undefined : await (await import("../suite/load.js")).readSuite(options.suite);
const reading = await trafficSettings({ suite, by: options.by, note() {} });
const version = suite?.judge && { settings: suite.judge, folder: suite.folder, scores: reading.scores };
const rubric = version && (await import("../grade/judge/trust.js")).rubricOf(version, version);
const judge = rubric && { couldBlock: rubric.questions.some(({ blocks }) => blocks) };
const stored = new StoredRuns(options.state, reading);

async function answer({ versions, since, settings }: Question, wantsPage = false): Promise<Answer> {
  const { runs, traces, ...found } = await ask({
    source: stored,
    reading,
    rollout: { by: reading.by, versions, since },
    settings,
    judge,
  });
  const about = suite && { suite: { name: suite.name, path: options.suite ?? "", changes: [], locations: {} } };
  const verdict = { ...found.verdict, ...about };
  if (!wantsPage) return { verdict, page: undefined };
  collectGarbageAfter(runs.baseline.length + runs.candidate.length);
  const { verdictHtml } = await import("../report/html/page.js");
  return { verdict, page: await verdictHtml(verdict, runs, Buffer.from(toJsonLines(traces))) };
}

async function replyTo({ snapshot, question, page }: Message): Promise<Reply> {
  try {
    await stored.update(snapshot);
    const versions = stored.versions();
    if (!question) return { versions, answer: undefined };
    // What grading or the last verdict left behind would add to this one's peak.
    collectGarbageAfter(sumOf(versions, ({ runs }) => runs));
    return { versions, answer: await answer(question, page) };
  } catch (error) {
    return { error: reading.secrets.text(messageOf(error)) };
  }
}

parentPort?.on("message", async (message: Message) => parentPort?.postMessage(await replyTo(message)));
