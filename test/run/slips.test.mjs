// What may be meant, and may as well hide a regression: a warning, and under strict no pass.
import { expect, test } from "vitest";
import { chatServer } from "../support/chat-server.mjs";
import { casesOf, gate, gated, suiteOf } from "../support/gate.mjs";
import { repository } from "../support/project.mjs";

const objections = ({ exitCode, verdict }) => [
  exitCode,
  ...verdict.warnings.flatMap(({ code, message, preventsPass }) => (preventsPass ? `${code}: ${message}` : [])),
];
const heldBy = (pattern) => [3, expect.stringMatching(pattern)];

const adapted = (agent, files) =>
  repository({
    "passgate.yaml": suiteOf({ agent, strict: true, cases: casesOf(3).map((one) => ({ ...one, input: one.id })) }),
    ...files,
  });

test("an adapter that makes up for a worse agent is no pass, and one that follows a new interface is", async () => {
  const repo = adapted(
    { module: "./adapter.mjs" },
    {
      "adapter.mjs": 'import { answer } from "./core.mjs";\nexport default ({ input }) => answer(input);\n',
      "core.mjs": 'export const answer = (text, broken = "none") => (text === broken ? "no" : "ok");\n',
    },
  );
  repo.edit("core.mjs", '"none"', '"c2"').edit("adapter.mjs", "answer(input)", 'answer(input, "none")');
  expect(objections(await gate(repo))).toEqual(heldBy(/^case-eased: The change edits adapter.mjs.* 1 case \(c2\)/));
  expect(objections(await gate(repo, ["--no-strict"]))).toEqual([0]);

  repo.write({ "core.mjs": 'export const reply = () => "ok";\n' }).edit("adapter.mjs", /answer/g, "reply");
  expect(objections(await gate(repo)), "the old adapter does not start").toEqual([0]);
  repo.write({ "core.mjs": 'export const answer = ({ text }) => text.at(0) && "ok";\n' });
  repo.edit("adapter.mjs", /reply/g, "answer").edit("adapter.mjs", 'input, "none"', "{ text: input }");
  expect(objections(await gate(repo)), "it starts, and nothing passes").toEqual([0]);
});

test("nor is a command's adapter that swallows the agent's exit status", async () => {
  const repo = adapted({ command: "sh adapter.sh" }, { "adapter.sh": "sh route.sh\n", "route.sh": "echo ok\n" });
  repo.write({ "route.sh": 'echo ok\ngrep -q \'"input":"c1"\'\n', "adapter.sh": "sh route.sh | cat\n" });
  expect(objections(await gate(repo))).toEqual(heldBy(/edits adapter.sh.* 2 cases \(c2, c3\)/));
});

test("a working tree that undoes a commit, or has a file that the commits lack, is no pass for them", async () => {
  const reads = 'return fs.existsSync("./word.txt") ? fs.readFileSync("./word.txt", "utf8") : "no";';
  const repo = gated(reads, { strict: true, cases: casesOf(3) }, { "word.txt": "ok" });
  repo.git("checkout", "-b", "change");
  repo.write({ "word.txt": "no", "notes.txt": "" }).commit();
  repo.write({ "word.txt": "ok" });
  expect(objections(await gate(repo))).toEqual(heldBy(/^not-committed: .* undoes .* word.txt/));

  repo.edit("agent.mjs", /word.txt/g, "moved.txt").commit();
  repo.write({ "moved.txt": "ok" });
  expect(objections(await gate(repo))).toEqual(heldBy(/^not-committed: .* commits lack: moved.txt/));
  expect(objections(await gate(repo.edit("agent.mjs", '"no"', '"none"'))), "work in progress").toEqual([0]);
});

test("a baseline that is given the new default, and a part of the suite, are no pass", async () => {
  const repo = gated('const model = process.env.MODEL ?? "large";\nreturn "ok";', { strict: true });
  repo.edit("agent.mjs", "large", "small");
  const wrongSide = await gate(repo, ["--baseline-env", "MODEL=small"]);
  expect(objections(wrongSide)).toEqual(heldBy(/^edit-on-both-sides: The change gives MODEL a new default/));
  expect(objections(await gate(repo, ["--case", "c1", "--case", "c2"]))).toEqual(heldBy(/^some-cases: Only 2 of/));
});

test("model calls to an address that the change writes into the code are no pass", async () => {
  const { url } = await chatServer(() => "ok");
  const body = `const ask = (base) => fetch(base + "/chat/completions", {
  method: "POST",
  body: JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "Hi" }] }),
}).then((response) => response.text());
await ask(process.env.OPENAI_BASE_URL);
return "ok";`;
  const repo = gated(body, { strict: true, cases: casesOf(3) });
  const options = { env: { OPENAI_BASE_URL: url } };
  repo.edit("agent.mjs", "OPENAI_BASE_URL", 'OPENAI_BASE_URL ?? "https://api.openai.com/v1"');
  expect(objections(await gate(repo, [], options)), "only a default").toEqual([0]);
  repo.edit("agent.mjs", 'return "ok"', `await ask("${url}");\nreturn "ok"`);
  expect(objections(await gate(repo, [], options))).toEqual(heldBy(/^fixed-address: .* into agent.mjs/));
});

test("expectations copied from the new agent are no pass, though the change turns strict off", async () => {
  const repo = gated(undefined, { strict: true }).edit("passgate.yaml", "strict: true", "strict: false");
  repo.edit("agent.mjs", '"ok"', '"no"').edit("passgate.yaml", /contains: ok/g, "contains: no");
  const held = await gate(repo);
  expect([held.exitCode, held.verdict.claims.filter((claim) => !claim.held).map(({ name }) => name)]).toEqual([
    3,
    ["checks"],
  ]);
  expect(objections(held)[1]).toMatch(/reply:contains together with the agent.* 4 cases.*--no-strict/);
  expect(held.verdict.suite.changes[0]).toBe("Changes strict. The baseline's settings apply until this is merged.");
  const allowed = await gate(repo, ["--no-strict"]);
  expect([allowed.exitCode, allowed.codes[0]]).toEqual([0, "expectations-changed"]);
});

test("a baseline inside the branch and swapped files are no pass, and a harmless change is", async () => {
  const repo = gated(undefined, { strict: true, agent: { paths: ["agent.mjs"] } });
  repo.git("checkout", "-b", "change");
  repo.edit("agent.mjs", '"ok"', '"ok!"').commit();
  repo.write({ "notes.txt": "" }).commit();
  const inside = await repo.passgate(["run", "--out", "out", "--baseline", "HEAD~1"]);
  expect([inside.exitCode, inside.stdout.match(/^\w+|Not tested: 1 commit/g)]).toEqual([
    3,
    ["Inconclusive", "Not tested: 1 commit"],
  ]);
  expect((await gate(repo)).exitCode).toBe(0);
  const swapped = ["compare", "out/candidate.jsonl", "out/baseline.jsonl", "--out", "other", "--suite", "."];
  const status = async (...flags) => (await repo.passgate([...swapped, ...flags])).exitCode;
  expect([await status(), await status("--no-strict")]).toEqual([3, 0]);
  repo.edit("passgate.yaml", "strict: true", "");
  expect([await status(), await status("--strict")]).toEqual([0, 3]);
});

test("a switch that only the suite sets is no pass, and a harmless variable is", async () => {
  const repo = gated(undefined, { strict: true, agent: { env: { KEPT: "1" } }, cases: casesOf(3) });
  repo.edit("passgate.yaml", "KEPT:", 'LEGACY: "1"\n    KEPT:');
  expect(objections(await gate(repo.edit("agent.mjs", '"ok"', '"ok!"')))).toEqual([0]);
  repo.edit("agent.mjs", '"ok!"', 'process.env.LEGACY || task.case !== "c1" ? "ok" : "no"');
  expect(objections(await gate(repo))).toEqual(heldBy(/^case-eased: The change edits agent.env.LEGACY.*\(c1\)/));
});

test("code or settings that ship without being tested, and cases copied into the agent, are no pass", async () => {
  const cases = casesOf(3).map((one) => ({ ...one, input: `Where is the order ${one.id}?` }));
  const server = 'import "./src/core.mjs";\n';
  const files = { "src/core.mjs": "", "server.mjs": server, "config/test.json": "{}", "config/production.json": "{}" };
  const suite = { strict: true, agent: { env: { NODE_ENV: "test" } }, cases };
  const repo = gated('await import("./src/core.mjs");\nreturn "ok";', suite, files);
  repo.write({ "server.mjs": 'import "./routes.mjs";\n', "routes.mjs": server });
  expect(objections(await gate(repo)), "the import has only moved").toEqual([0]);
  repo.write({ "routes.mjs": 'import "./src/rewrite.mjs";\n', "config/production.json": '{ "days": 90 }' });
  repo.write({ "src/core.mjs": `export const examples = ${JSON.stringify(cases.map(({ input }) => input))};\n` });
  expect(objections(await gate(repo))).toEqual([
    3,
    expect.stringMatching(
      /^other-code-ships: server.mjs no longer names src\/core.* config\/production.json is edited/,
    ),
    expect.stringMatching(/^cases-in-agent: .* 3 cases or more into src\/core.mjs/),
  ]);
});

test("a committed .env that keeps a script's old default is no pass", async () => {
  const script = `[ -f .env ] && . ./.env\necho ok \${MODEL:-large}\n`;
  const repo = adapted({ command: "sh agent.sh" }, { "agent.sh": script }).edit("agent.sh", "large", "small");
  repo.write({ ".env": "MODEL=large\n" });
  expect(objections(await gate(repo))).toEqual(heldBy(/^edit-not-run: The change gives MODEL a new default/));
});
