import { expect, test } from "vitest";
import { cohensKappa } from "../../src/stats/kappa.ts";

const kappa = (truePasses, falseFails, falsePasses, trueFails) =>
  cohensKappa({ truePasses, falseFails, falsePasses, trueFails });

test("kappa is agreement beyond chance", () => {
  expect(kappa(20, 5, 10, 15).value).toBeCloseTo((0.7 - 0.5) / 0.5, 12);
  expect(kappa(45, 15, 25, 15).value).toBeCloseTo((0.6 - 0.54) / 0.46, 12);
  expect(kappa(0, 10, 10, 0).value).toBe(-1);
});

test("a judge that passes everything has kappa 0, though it agrees 95% of the time", () => {
  expect(kappa(95, 0, 5, 0).value).toBeCloseTo(0, 12);
});

test("kappa is unknown when every label is the same", () => {
  expect([kappa(50, 0, 0, 0), kappa(48, 2, 0, 0), kappa(0, 0, 0, 0)]).toEqual([undefined, undefined, undefined]);
});

test("perfect agreement proves little on a few runs, or on a few fails", () => {
  // With even labels the interval is Wilson's for the rate of agreement.
  expect(kappa(5, 0, 0, 5).low).toBeCloseTo((2 * 10) / (10 + 1.96 ** 2) - 1, 2);
  expect(kappa(98, 0, 0, 2).low).toBeLessThan(0.6);
});

/** Every table of `n` runs, with its chance. */
function* tables(n, chances) {
  const logFactorial = [0];
  for (let i = 1; i <= n; i++) logFactorial.push(logFactorial[i - 1] + Math.log(i));
  for (let a = 0; a <= n; a++) {
    for (let b = 0; a + b <= n; b++) {
      for (let c = 0; a + b + c <= n; c++) {
        const counts = [a, b, c, n - a - b - c];
        const log = counts.reduce(
          (sum, count, i) => sum + count * Math.log(chances[i]) - logFactorial[count],
          logFactorial[n],
        );
        if (log > -14) yield { counts, chance: Math.exp(log) };
      }
    }
  }
}

test.each([
  [40, [0.4, 0.1, 0.1, 0.4]],
  [60, [0.8, 0.04, 0.04, 0.12]],
  [60, [0.68, 0.02, 0.12, 0.18]],
])("by enumeration of %i runs with chances %j, the interval holds the true kappa", (n, chances) => {
  const truth = kappa(...chances).value;
  let [tooHigh, tooLow] = [0, 0];
  for (const { counts, chance } of tables(n, chances)) {
    const found = kappa(...counts);
    if (found?.low > truth) tooHigh += chance;
    if (found?.high < truth) tooLow += chance;
  }
  expect(tooHigh).toBeLessThan(0.035);
  expect(tooHigh + tooLow).toBeLessThan(0.065);
  expect(tooHigh + tooLow).toBeGreaterThan(0.02);
});
