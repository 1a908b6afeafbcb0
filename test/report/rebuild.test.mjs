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
