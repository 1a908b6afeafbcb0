import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { calculator } from "../../suites/warehouse/tools.mjs";

const calculate = (expression) => calculator.run({ expression });

test("each of the 20 problems has two steps on its own numbers, and the right answer", () => {
  const suite = readFileSync(new URL("../../suites/warehouse/passgate.yaml", import.meta.url), "utf8");
  const problems = [...suite.matchAll(/input: (.+)\n.*number: (\d+).*# (.+)/g)];
  expect(problems).toHaveLength(20);
  for (const [, input, answer, working] of problems) {
    expect(working.match(/\d+/g).sort()).toEqual(input.match(/\b\d{3,4}\b/g).sort());
    expect(working.match(/[-+*/]/g)).toHaveLength(2);
    expect(calculate(working)).toBe(Number(answer));
  }
});

test("the calculator keeps precedence and reads numbers as models write them", () => {
  expect(["2 + 3 * 4", "(2 + 3) × 4", "10 - 4 - 3", "1,200 / -4 / 2"].map(calculate)).toEqual([14, 20, 3, -150]);
});

test.each(["process.exit()", "2 +", "(1", "1 2", "1 / 0", undefined])("the calculator refuses %j", (expression) => {
  expect(() => calculate(expression)).toThrow(/^Cannot/);
});
