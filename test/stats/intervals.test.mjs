import { expect, test } from "vitest";
import { differenceInterval, largestRise, ratioInterval } from "../../src/stats/intervals.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { thresholdOf } from "../../src/stats/threshold.ts";
import { stratum, table } from "./strata.mjs";

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const coverage = (intervals, truth) =>
  intervals.filter(({ low, high }) => low <= truth && truth <= high).length / intervals.length;

test.each([
  [40, 4, 0.1, 0.15],
  [3, 4, 0.02, 0.2],
  [60, 1, 0.3, 0.3],
])("a difference's interval covers it: %i cases of %i trials, failing %f then %f", (cases, trials, before, after) => {
  const random = seededRandom("difference");
  const side = (rate) => times(trials, () => Number(random() < rate));
  const intervals = times(1000, () => differenceInterval(times(cases, () => stratum(side(before), side(after)))));
  expect(coverage(intervals, after - before)).toBeGreaterThan(0.935);
});

test("a ratio's interval covers it 95% of the time", () => {
  const random = seededRandom("ratio");
  const side = (scale) => times(4, () => -scale * Math.log(1 - random()));
  const intervals = times(1000, () => ratioInterval(times(30, (i) => stratum(side(1 + i), side(1.5 * (1 + i))))));
  expect(coverage(intervals, 1.5)).toBeGreaterThan(0.93);
  expect(coverage(intervals, 1.5)).toBeLessThan(0.975);
});

test("a few runs that all pass rule out little", () => {
  const spotless = (cases) =>
    largestRise(
      times(cases, () => table([4, 0, 4, 0])),
      2.13,
    );
  expect(spotless(3)).toBeGreaterThan(0.25);
  expect(spotless(40)).toBeLessThan(0.03);
});

test("the search for a threshold finds where the chance is 80%", () => {
  const random = seededRandom("threshold");
  const search = (chance) =>
    thresholdOf((size) => random() < chance(size), { least: 0.005, most: 1, target: 0.8, tries: 240 });
  const chance = (size) => 1 / (1 + (0.1 / size) ** 4);
  expect(Math.abs(chance(search(chance)) - 0.8)).toBeLessThan(0.07);
  expect(search(() => 0.3)).toBeUndefined();
});
