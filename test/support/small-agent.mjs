/** A suite of eight cases whose agent answers rightly unless its prompt.txt says "careless". */
export function smallAgent({ folder = "evals", agent = "" } = {}) {
  const cases = Array.from({ length: 8 }, (_, i) => `  - id: order-${i}\n    input: Refund order ${i}.\n`);
  return {
    [`${folder}/suite.yaml`]: `agent:\n  module: ./agent.mjs\n${agent}gate: { rule_out: 25pt }\nalways:\n  reply: { contains: refunded }\n  must_call: [search_policies]\ncases:\n${cases.join("")}`,
    [`${folder}/prompt.txt`]: "careful\n",
    [`${folder}/agent.mjs`]: `import { appendFileSync, readFileSync } from "node:fs";
const prompt = readFileSync(new URL("prompt.txt", import.meta.url), "utf8");
export default (task) => {
  if (process.env.TRIAL_LOG) appendFileSync(process.env.TRIAL_LOG, prompt);
  const tools = prompt.includes("careless") ? ["refund"] : ["search_policies", "refund"];
  return { output: "It is refunded.", tools, steps: 3, cost: 0.01 + 0.0001 * task.trial };
};
`,
  };
}
