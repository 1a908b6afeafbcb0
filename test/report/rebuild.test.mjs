import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../support/project.mjs";
import { recorded, skipsPolicy } from "../support/recorded.mjs";

const REPORTS = ["out/report.html", "out/report.md", "out/junit.xml"];

async function compared() {
  const folder = project({ main: recorded(), new: recorded(skipsPolicy) });
  const { stdout } = await folder.passgate(["compare", "main", "new", "--out", "out"]);
  return { folder, stdout };
}

test("report writes the same files again from an output folder", async () => {
  const { folder, stdout } = await compared();
  const before = REPORTS.map(folder.read);
  for (const file of REPORTS) rmSync(folder.path(file));
  expect(await folder.passgate(["report", "out"])).toMatchObject({ exitCode: 0, stdout });
  expect(REPORTS.map(folder.read)).toEqual(before);
});

test.each([
  ["out/verdict.json", '"format": 1', '"format": 2', "has format 2, and passgate reads 1. Upgrade passgate."],
  ["out/verdict.json", '"rows"', '"lines"', "is not a verdict (rows:"],
  ["out/verdict.json", /\}\s*$/, "", "is not a verdict (it is not valid JSON)"],
  ["out/candidate.jsonl", '"steps":4', '"steps":"four"', "candidate.jsonl:1: steps"],
])("a damaged %s is refused, and the reports are kept", async (file, from, to, message) => {
  const { folder } = await compared();
  const before = REPORTS.map(folder.read);
  const { exitCode, stderr } = await folder.edit(file, from, to).passgate(["report", "out"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(REPORTS.map(folder.read)).toEqual(before);
});

test("a folder with no verdict is refused", async () => {
  const { exitCode, stderr } = await project().passgate(["report", "."]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("holds no verdict.json")]);
});

test("a canary's folder with only a sample of its runs is refused, since the page would mix the two", async () => {
  const rows = Array.from({ length: 200 }, (_, at) => ({
    version: at % 2 ? "v2" : "v1",
    passed: true,
    time: new Date(Date.UTC(2026, 2, 1, 9, 0, at)).toISOString(),
  }));
  const folder = project({ "runs.jsonl": rows.map((row) => JSON.stringify(row)).join("\n") });
  await folder.passgate(["canary", "runs.jsonl", "--stable", "v1", "--canary", "v2", "--out", "out"]);
  expect((await folder.passgate(["report", "out"])).exitCode).toBe(0);
  const { exitCode, stderr } = await folder.edit("out/baseline.jsonl", /.*\n/, "").passgate(["report", "out"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("holds only some of its verdict's runs")]);
});
