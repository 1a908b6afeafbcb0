// What takes another way for a rollout's many runs must give what the plain way does.
import { expect, test } from "vitest";
import { isoTime } from "../../src/input/time.ts";
import { largeSample, mapped, median, quantile, sameValues, sampleOf, scratch } from "../../src/stats/sample.ts";
import { START, seeded } from "../support/traffic.mjs";

const random = seeded(1);
const LISTS = {
  random: Array.from({ length: 3000 }, random),
  "with many ties": Array.from({ length: 3001 }, () => Math.floor(3 * random())),
  falling: Array.from({ length: 3000 }, (_, i) => -i),
};

function large(values) {
  return largeSample(() => scratch(values.length).map((_, i) => values[i]));
}

test.each(Object.entries(LISTS))("quantiles and moments of values that are %s", (_, values) => {
  const sorted = values.toSorted((a, b) => a - b);
  for (const share of [0.001, 0.5, 0.95, 1])
    expect(quantile(values, share)).toBe(sorted[Math.ceil(share * values.length) - 1]);
  expect(median(values)).toBe((sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2);
  expect(mapped(large(values), Math.cos)).toMatchObject(sampleOf(values.map(Math.cos)));
});

test.each(Object.entries(LISTS))("weights count as repeats, among values that are %s", (_, values) => {
  const weights = values.map((_, i) => 1 + (i % 4));
  const repeated = values.flatMap((value, i) => Array(weights[i]).fill(value));
  const thirds = weights.map((weight) => weight / 3);
  for (const share of [0.001, 0.5, 0.95, 1]) expect(quantile(values, share, thirds)).toBe(quantile(repeated, share));
});

test("large samples with one sum are the same only in the same order", () => {
  const values = LISTS["with many ties"];
  expect([values, values.toReversed()].map((other) => sameValues(large(values), large(other)))).toEqual([true, false]);
});

test("times are written as Date writes them", () => {
  const times = [0, 59_999.9, ...Array.from({ length: 500 }, (_, i) => START + random() * 10 ** (i % 13))];
  expect(times.map(isoTime)).toEqual(times.map((time) => new Date(time).toISOString()));
});
