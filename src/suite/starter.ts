// The suite and the adapter that `passgate init` writes.
import type { Project } from "./project.js";

const PLACEHOLDER = "The adapter does not call an agent yet.";
const HINT = [
  "Model calls, tokens and tool calls are seen by themselves if the agent's SDK reads its base URL from the",
  'environment, or if it exports OpenTelemetry spans. Otherwise add "messages" or "tools" beside "output".',
];
const hint = (mark: string): string => HINT.map((line) => `${mark} ${line}`).join("\n");

const ADAPTERS = {
  python: {
    file: "passgate_adapter.py",
    entry: "passgate_adapter.py:run",
    text: `# passgate calls run() once for each message from the customer. It may be async.
${hint("#")}

# from my_agent import answer


def run(task):
    # return {"output": answer(task["input"])}
    return {"output": "${PLACEHOLDER}"}
`,
  },
  module: {
    file: "passgate-adapter.mjs",
    entry: "./passgate-adapter.mjs",
    text: `// passgate calls this once for each message from the customer.
${hint("//")}

// import { answer } from "./my-agent.js";

export default async function (task) {
  // return { output: await answer(task.input) };
  return { output: "${PLACEHOLDER}" };
}
`,
  },
  command: {
    file: "passgate-adapter.sh",
    entry: "sh passgate-adapter.sh",
    text: `# passgate runs this once for each message from the customer. The task is one line of JSON on standard input,
# with the message under "input". Print the reply as text, or as a last line like {"output": "..."}.
${hint("#")}

# exec ./my-agent
echo "${PLACEHOLDER}"
`,
  },
};

export function starterAdapter({ kind }: Project): { file: string; text: string } {
  return ADAPTERS[kind];
}

/** `schema` is the path of the editor's JSON Schema, from the suite's folder. */
export function starterSuite({ kind, setup, secrets, hosts }: Project, schema: string): string {
  return `# yaml-language-server: $schema=${schema}
format: 1

agent:
  ${kind}: ${ADAPTERS[kind].entry}
  # Run once in each version's copy, which has no ignored files.
  ${setup ? `setup: ${/^[\w ./&=-]+$/.test(setup) ? setup : JSON.stringify(setup)}` : "# setup: make"}
  timeout: 60s
  ${secrets.length > 0 ? `secrets: [${secrets.join(", ")}]` : "# secrets: [OPENAI_API_KEY]"}

# With network, requests to other hosts are refused. "passgate try" lists those that the agent asks for.
${hosts.length > 0 ? `network:\n  allow:${hosts.map((host) => `\n    - "${host}"`).join("")}` : "# network:\n#   allow: [api.openai.com]"}

# No pass where a slip could hide a regression, as when expected answers change together with the agent.
strict: true

# With a store of trials from the default branch, a change pays only for the model calls that it changes.
store:
  replay: true

# Checks for every case.
# always:
#   must_call: [search_policies]
#   max_steps: 10

# Replace these with requests that your agent gets. Twenty or more make a useful gate.
cases:
  - id: damaged-item
    category: refunds
    input: My earphones from order 4471 arrived broken.
    expect:
      reply: { contains: refund }
  - id: late-parcel
    category: delivery
    input: Order 4472 was due on Monday. Where is it?
    expect:
      reply: { contains: "4472" }
      # must_call: [get_order]
      # must_not_call: [propose_refund]
  - id: too-late-to-return
    category: refunds
    input: I bought a kettle two years ago and want my money back.
    expect:
      reply: { matches: "cannot|can't|unable" }
`;
}
