import { expect, test } from "vitest";
import { github, pullRequest, runAction } from "../support/action.mjs";
import { TOKENS } from "../support/github.mjs";
import { project } from "../support/project.mjs";
import { dearer, recorded, skipsPolicy, together } from "../support/recorded.mjs";

const LABEL = "passgate-accept";
const QUEUE = {
  event: "merge_group",
  payload: { merge_group: { head_ref: `refs/heads/gh-readonly-queue/main/pr-7-${"a".repeat(40)}` } },
};

async function setUp(inputs = {}) {
  const workspace = project({ "main.jsonl": recorded() });
  const api = await github();
  let runs = 0;
  /** Resolves to the exit status. Each run has a new output folder, as on a new runner. */
  async function gate(change, options, size) {
    workspace.write({ "new.jsonl": recorded(change, size) });
    const all = { mode: "compare", baseline: "main.jsonl", candidate: "new.jsonl", out: `out-${runs++}`, ...inputs };
    gate.last = await runAction(workspace, api, all, options);
    return gate.last.exitCode;
  }
  return { api, gate, workspace, comment: () => api.comments[0].body };
}

test("the label covers what was shown, a new finding blocks again, and adding it again covers that too", async () => {
  const { api, gate, comment } = await setUp();
  expect(await gate(dearer(2))).toBe(1);
  expect(comment()).toContain("If this is intended, add the label `passgate-accept`.");

  api.addLabel("Passgate-Accept");
  expect(await gate(dearer(2))).toBe(0);
  expect(gate.last.outputs.status).toBe("regression");
  expect(comment()).toMatch(/^\*\*Accepted: cost rose 2\.0×/);

  const both = together(dearer(2), skipsPolicy);
  expect(await gate(both)).toBe(1);
  expect(comment()).toMatch(/New since the label `passgate-accept` was added: .*`search_policies` is skipped/);
  expect(await gate(both), "a re-run accepts nothing").toBe(1);
  expect(await gate(dearer(2)), "the first finding is still covered").toBe(0);

  await gate(both);
  api.addLabel(LABEL);
  expect(await gate(both)).toBe(0);
  api.labels.clear();
  expect(await gate(both)).toBe(1);
});

test("an accepted rise does not cover a much larger one", async () => {
  const { api, gate } = await setUp();
  await gate(dearer(1.5));
  api.addLabel(LABEL);
  expect([await gate(dearer(1.4)), await gate(dearer(4))]).toEqual([0, 1]);
});

test("a label added before any finding was shown covers none", async () => {
  const { api, gate } = await setUp();
  api.addLabel(LABEL);
  expect([await gate(dearer(2)), await gate(dearer(2))]).toEqual([1, 1]);
});

test("a label that could not be read covers nothing that was shown after it was added", async () => {
  const { api, gate } = await setUp();
  api.addLabel(LABEL);
  api.intercept = ({ path }) => (path.endsWith("/labels") ? [403, { message: "Forbidden" }] : undefined);
  expect(await gate(dearer(2))).toBe(1);
  api.intercept = undefined;
  expect(await gate(dearer(2))).toBe(1);
});

test("the labels of a replayed event do not count", async () => {
  const { gate } = await setUp();
  const payload = pullRequest();
  payload.pull_request.labels = [{ name: LABEL }];
  expect([await gate(dearer(2)), await gate(dearer(2), { payload })]).toEqual([1, 1]);
});

test("missing evidence cannot be accepted", async () => {
  const { api, gate } = await setUp();
  const noCost = () => ({ cost: undefined });
  await gate(noCost);
  api.addLabel(LABEL);
  expect([await gate(noCost), gate.last.outputs.status]).toEqual([1, "inconclusive"]);
});

test("an empty accept-label turns the label off", async () => {
  const { api, gate, comment } = await setUp({ "accept-label": "" });
  await gate(dearer(2));
  api.addLabel(LABEL);
  expect(await gate(dearer(2))).toBe(1);
  expect(comment()).not.toContain("label");
});

test("a merge queue honours the pull request's label, and comments only when it sends it back", async () => {
  const { api, gate, comment } = await setUp();
  await gate(dearer(2));
  api.addLabel(LABEL);
  await gate(dearer(2));
  const accepted = comment();
  expect([await gate(dearer(2), QUEUE), comment()]).toEqual([0, accepted]);
  expect(await gate(skipsPolicy, QUEUE)).toBe(1);
  expect(comment()).toMatch(/^\*\*Blocked: `search_policies`.*in the merge queue/s);
});

test("for a fork, the kept output folder remembers what was shown", async () => {
  const { api, gate } = await setUp({ "github-token": TOKENS.read, out: "kept" });
  await gate(dearer(2));
  api.addLabel(LABEL);
  expect([await gate(dearer(2)), await gate(skipsPolicy)]).toEqual([0, 1]);
});

test("a record from a newer passgate is refused", async () => {
  const { api, gate } = await setUp();
  await gate(dearer(2));
  api.comments[0].body = api.comments[0].body.replace('"format":1', '"format":2');
  expect(await gate(dearer(2))).toBe(1);
  expect(gate.last.log).toContain("Upgrade passgate");
});

test("accepting a rise in cost does not accept a check that is named cost", async () => {
  const { api, gate, workspace } = await setUp();
  const check = (held) => (run) => ({ checks: { ...run.checks, cost: held || run.trial % 2 === 0 } });
  workspace.write({ "main.jsonl": recorded(check(true)) });
  await gate(together(dearer(2), check(true)));
  // The key that the first release gave to the overall cost.
  expect(api.comments[0].body).toMatch(/"shown":"1024sx=/);
  const [, shown] = /"shown":"(.*?)"/.exec(api.comments[0].body);
  api.addLabel(LABEL);
  expect(await gate(together(dearer(2), check(false)))).toBe(1);
  const keys = /"shown":"(.*?)"/
    .exec(api.comments[0].body)[1]
    .split(" ")
    .map((entry) => entry.split("=")[0]);
  expect(new Set(keys).size).toBe(keys.length);
  expect(keys).toContain(shown.split("=")[0]);
  const junit = workspace.read("out-1/junit.xml");
  for (const name of ["cost", "check:cost"]) expect(junit.split(` name="${name}"`)).toHaveLength(2);
});

test("a rate limit is waited out, unless it lasts too long", { tags: "long" }, async () => {
  const { api, gate, comment } = await setUp();
  await gate(dearer(2));
  api.addLabel(LABEL);
  const limited = { message: "You have exceeded a secondary rate limit." };
  const answers = {
    GET: [[403, limited, { "retry-after": "1" }]],
    PATCH: [[429, limited, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "0" }]],
  };
  api.intercept = ({ method }) => answers[method].shift();
  expect([await gate(dearer(2)), comment().slice(0, 10)]).toEqual([0, "**Accepted"]);

  api.intercept = () => [403, limited, { "retry-after": "3600" }];
  expect(await gate(dearer(2))).toBe(1);
  expect(gate.last.log).toMatch(/Could not read the labels: You have exceeded a secondary rate limit\.+ The report/);
});

test("the label accepts what strict doubts, but not beside missing evidence", async () => {
  const { api, gate, workspace, comment } = await setUp({ suite: "suite.yaml" });
  const suite = (ruleOut) => `strict: true\ngate: { critical: [must_not_call:typo], rule_out: ${ruleOut} }\n`;
  workspace.write({ "suite.yaml": suite("10pt") });
  expect(await gate(dearer(1.01))).toBe(1);
  expect(comment()).toMatch(/Under strict this is no pass.*add the label/s);
  api.addLabel(LABEL);
  expect(await gate(dearer(1.01))).toBe(0);
  workspace.write({ "suite.yaml": suite("0.1pt") });
  expect(await gate(dearer(1.01))).toBe(1);
});
