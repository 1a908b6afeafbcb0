import { readFileSync } from "node:fs";
import { simulatedModel } from "./model.mjs";

const MOST_STEPS = 20;
const shippedPrompt = readFileSync(new URL("prompt.md", import.meta.url), "utf8");

/** Calls the model, runs the tool that it asks for, and goes round again until it answers. */
export default async function refundAgent(task, { prompt = shippedPrompt, model = simulatedModel } = {}) {
  const messages = [{ role: "system", content: prompt }, ...task.messages];
  let cost = 0;
  for (let steps = 1; steps <= MOST_STEPS; steps++) {
    const { message, usage } = await model({ messages, tools: task.tools, seed: task.seed });
    cost += usage.cost;
    messages.push(message);
    if (!message.tool_calls) return { output: message.content, steps, cost, messages };
    for (const { id, function: tool } of message.tool_calls) {
      const result = await task
        .call(tool.name, JSON.parse(tool.arguments))
        .catch((error) => ({ error: error.message }));
      messages.push({ role: "tool", tool_call_id: id, name: tool.name, content: JSON.stringify(result) });
    }
  }
  throw new Error(`No answer after ${MOST_STEPS} steps.`);
}
