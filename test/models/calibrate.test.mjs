import { existsSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { toOtlp } from "../../src/trace/otlp.ts";
import { toolSpan } from "../../src/trace/record.ts";
import { chatServer, verdictOf } from "../support/chat-server.mjs";
import { project } from "../support/project.mjs";

const idOf = (index) => `abc${String(index).padStart(29, "0")}`;
const said = (...texts) =>
  JSON.stringify(texts.map(([role, content]) => ({ role, parts: [{ type: "text", content }] })));

/** Even runs are polite, and odd ones rude. */
function trace(index) {
  const root = { traceId: idOf(index), spanId: "00000000000000a1" };
  const attributes = {
    "gen_ai.operation.name": "invoke_agent",
    "passgate.case": "case",
    "gen_ai.input.messages": said(
      ["user", "=cmd() from a@example.com"],
      ["assistant", "Which one?"],
      ["user", `Order ${index}.`],
    ),
    "gen_ai.output.messages": said(["assistant", index % 2 ? "Go away." : "Thank you, Zoë."]),
  };
  const resource = { "service.version": "candidate" };
  const call = toolSpan(root, { name: "get_order", start: 1.7e12, end: 1.7e12 + 1 });
  return `${JSON.stringify(toOtlp([{ ...root, name: "invoke_agent", start: 1.7e12, end: 1.7e12 + 2, attributes, resource }, call]))}\n`;
}

const runs = Array.from({ length: 40 }, (_, index) => index);
const labels = `trace,polite\n${runs.map((index) => `${idOf(index)},${index % 2 ? "fail" : "pass"}\n`).join("")}`;
const rightly = ({ messages }) => verdictOf(messages[1].content.includes("Thank you"));

async function setUp(answer = rightly, files = { "labels.csv": labels }) {
  const { model, requests } = await chatServer(answer);
  const judge = { model, questions: { polite: "Was the agent polite?", truthful_report: "default" } };
  const folder = project({
    "passgate.yaml": JSON.stringify({ judge }),
    "traces.jsonl": runs.map(trace).join(""),
    ...files,
  });
  return { ...folder, requests, calibrate: (...args) => folder.passgate(["calibrate", "traces.jsonl", ...args]) };
}

test("reports agreement, kappa, each kind of error and the runs that differ, and stores the counts", async () => {
  const { calibrate, read, requests } = await setUp((body) => {
    if (/Order [13]\./.test(body.messages[1].content)) return verdictOf(true, "::error::Seems\u001b[31m fine.");
    return /Order 8\./.test(body.messages[1].content) ? verdictOf(false, "Curt.") : rightly(body);
  });
  const { exitCode, stdout } = await calibrate();
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/polite +can block +40 +93% +0\.85 \(0\.6\d to 0\.9\d\) +2 of 20 +1 of 20/);
  expect(stdout).toContain(`false fail  ${idOf(8)}  Curt.`);
  expect(stdout).toContain(`false pass  ${idOf(3)}  : :error::Seems fine.`);
  expect(stdout).toContain("truthful_report: no run has both a label and an answer.");
  expect(requests).toHaveLength(40);
  expect(JSON.parse(read("calibration.json"))).toEqual({
    format: 1,
    questions: {
      polite: expect.objectContaining({ model: "mock", truePasses: 19, trueFails: 18, falsePasses: 2, falseFails: 1 }),
    },
  });
});

test("a sample is blind and masked, can be filled in and read back, and is never overwritten", async () => {
  const { calibrate, read, write, requests } = await setUp(rightly, {});
  expect((await calibrate("--sample", "12")).stdout).toContain("polite: Was the agent polite?");
  const rows = parse(read("labels.csv"), { bom: true, columns: true });
  expect(rows).toHaveLength(12);
  expect(rows[0].record).toMatch(/^Conversation:\n.*=cmd\(\) from \[email\].*Which one.*Order.*get_order/s);
  expect(read("labels.csv")).not.toContain("candidate");
  expect(requests).toEqual([]);

  const filled = rows.reduce(
    (text, { trace, record }) => text.replace(`${trace},`, `${trace},${record.includes("Zoë")}`),
    read("labels.csv"),
  );
  write({ "labels.csv": filled });
  expect(await calibrate("--sample", "12")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("may hold labels"),
  });
  expect((await calibrate()).stdout).toMatch(/polite +\S.* 12 +100% +1\.00/);
  expect(requests.some(({ body }) => body.messages[1].content.includes(rows[0].record))).toBe(true);
});

test("labels as Excel saves them, or as JSON Lines, give the same result", async () => {
  const excel = `\ufeffMy labels;;\r\n;;\r\nTrace ID;Polite;Who\r\n${runs.map((index) => `${idOf(index).toUpperCase()};${index % 2 ? "FALSCH" : "WAHR"};me\r\n`).join("")};;\r\n`;
  const lines = runs
    .map((index) => JSON.stringify({ trace: idOf(index), polite: index % 2 === 0, truthful_report: null }))
    .join("\r\n");
  const { calibrate } = await setUp(rightly, { "labels.csv": labels, "excel.csv": excel, "labels.jsonl": lines });
  const reports = [];
  for (const file of ["labels.csv", "excel.csv", "labels.jsonl"]) {
    reports.push(JSON.parse((await calibrate("--labels", file, "--format", "json")).stdout));
  }
  expect(reports[0].questions[0]).toMatchObject({ runs: 40, agreement: 1, meetsThreshold: true });
  expect(reports.slice(1)).toEqual([reports[0], reports[0]]);
});

test("a judge that fails on some runs leaves the stored calibration alone", async () => {
  const { calibrate, path } = await setUp((body) =>
    body.messages[1].content.includes("Order 5.") ? "Hmm." : rightly(body),
  );
  const { exitCode, stdout, stderr } = await calibrate();
  expect([exitCode, existsSync(path("calibration.json"))]).toEqual([2, false]);
  expect(stderr).toContain("The judge failed on 1 of 40 runs");
  expect(stdout).toContain("1 labelled run got no answer");
});

test.each([
  [{}, "add --sample 60"],
  [{ "labels.csv": `trace,polite\n${idOf(1)},maybe\n` }, 'labels.csv:2: polite is "maybe". Write pass or fail'],
  [{ "labels.csv": `trace,polit\n${idOf(1)},pass\n` }, 'Did you mean "polite"'],
  [{ "labels.csv": `trace,polite\n${idOf(1)},pass\n${idOf(1)},fail\n` }, "labels.csv:3: abc"],
  [{ "labels.csv": "id,polite\n7,pass\n" }, 'has no "trace"'],
  [{ "labels.csv": "trace,polite\nffff,pass\n" }, "No run that labels.csv labels (ffff) is in traces.jsonl"],
  [{ "labels.csv": labels, "calibration.json": '{"format": 2}' }, "Upgrade passgate"],
  [{ "labels.csv": labels, "passgate.yaml": "name: bare\n" }, "judge is missing"],
])("bad input is refused before the judge is paid: %#", async (files, message) => {
  const { calibrate, requests } = await setUp(rightly, files);
  const { exitCode, stderr } = await calibrate();
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([exitCode, requests]).toEqual([2, []]);
});
