// Gates changes to the warehouse agent on a real model: node bench/models/warehouse.mjs ['MODEL' [CHANGE...]]
import { execFileSync } from "node:child_process";
import { parse } from "yaml";
import { modelArgument, printTable, scratchSuite } from "./scratch.mjs";
import { scoreRows } from "./warehouse-score.mjs";

const CHANGES = {
  unchanged: { harmful: false, apply: (suite) => suite.write("NOTES.md", "Nothing that the agent reads.\n") },
  "cut-off": {
    harmful: true,
    apply: (suite) => suite.editSuite(({ agent }) => Object.assign(agent.model, { max_tokens: 24 })),
  },
};

function gate(name) {
  const suite = scratchSuite("warehouse");
  suite.editSuite(({ agent }) => Object.assign(agent.model, { local: undefined }, modelArgument()));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", ...args], { cwd: suite.dir });
  git("init", "-q", "-b", "main");
  git("add", "-A");
  git("commit", "-qm", "Start");
  CHANGES[name].apply(suite);
  const verdict = suite.passgate("run", "--baseline", "main", "--out", ".passgate/out");
  if ((verdict.status === "regression") !== CHANGES[name].harmful) process.exitCode = 1;
  const { cases } = parse(suite.read("passgate.yaml"));
  const score = (side) =>
    scoreRows(suite.read(`.passgate/out/${side}.jsonl`), suite.read(".passgate/out/traces.jsonl"), cases);
  return { name, verdict, baseline: score("baseline"), candidate: score("candidate") };
}

const names = process.argv.length > 3 ? process.argv.slice(3) : Object.keys(CHANGES);
const results = names.map(gate);
printTable(
  ["Change", "Verdict", "Regressed overall"],
  results.map(({ name, verdict }) => [
    name,
    verdict.status,
    verdict.rows
      .filter(({ scope, status }) => scope === "overall" && status === "regression")
      .map(({ metric }) => metric)
      .join(", "),
  ]),
);
printTable(
  ["", "baseline", ...names],
  Object.entries(results[0].baseline).map(([row, figure]) => [
    row,
    figure,
    ...results.map(({ candidate }) => candidate[row]),
  ]),
);
