// A rollout's runs are listed by number and read in columns. That must give what an array of plain runs does.
import { expect, test } from "vitest";
import { judgeRollout } from "../../src/compare/canary/canary.ts";
import { rulesFrom } from "../../src/compare/settings-schema.ts";
import { viewer } from "../../src/production/grade/views.ts";
import { sortByStart } from "../../src/production/traffic.ts";
import { gradeRun, passedUnlessSaid } from "../../src/runs/grade.ts";
import { bySide } from "../../src/runs/run.ts";
import { countAlike, groupedAlike, runsWhere, ViewList, viewList } from "../../src/runs/run-list.ts";
import { START, seeded } from "../support/traffic.mjs";

/** Users of about three runs each, in any of three categories. `more` adds to a run. */
function rollout(count, more = () => ({})) {
  const random = seeded(count);
  const sides = { baseline: [], candidate: [] };
  for (let number = 0; number < count; number++) {
    const user = Math.floor(number / 3 + 20 * random());
    const run = {
      checks: { outcome: random() < 0.9, "must_call:search": random() < 0.02 ? null : true },
      category: `kind-${Math.floor(3 * random())}`,
      error: random() < 0.01 ? { kind: "agent", message: "Gave up." } : undefined,
      cost: random() < 0.01 ? undefined : random() / 50,
      steps: 2 + Math.floor(3 * random()),
      latency: random(),
      scores: number > 300 && random() < 0.2 ? { helpful: random() } : undefined,
      tools: ["search"],
      unit: `user-${user}`,
      trace: `trace-${number}`,
      time: new Date(START + 1000 * number).toISOString(),
      ...more(number, random),
    };
    sides[user % 2 ? "candidate" : "baseline"].push({ ...run, passed: gradeRun(run) });
  }
  return sides;
}

const listed = (runs, view = viewer()) => viewList(runs.map((run) => view(run, Date.parse(run.time))));

test.each([
  ["every run is kept", undefined],
  ["sampling grows thinner", (number, random) => ({ weight: random() < 0.3 ? 1 : 1 + Math.floor(number / 4000) })],
])("views give the verdict of plain runs, on the rollout and on a step, when %s", (_, more) => {
  const plain = rollout(10_000, more);
  const view = viewer();
  const rules = rulesFrom({ stepSince: START + 1_000_000 }, "canary");
  const verdict = judgeRollout(
    bySide((side) => listed(plain[side], view)),
    rules,
  );
  expect(verdict.step.units.candidate).toBeGreaterThan(500);
  expect(verdict).toEqual(judgeRollout(plain, rules));
});

test("a step has the units and the bound of a rollout that began with it", () => {
  const [sides, since] = [rollout(10_000), START + 3_000_500];
  const { step } = judgeRollout(sides, rulesFrom({ stepSince: since }, "canary"));
  const later = bySide((side) => sides[side].filter(({ time }) => Date.parse(time) >= since));
  expect(step.units).toEqual(bySide((side) => new Set(later[side].map(({ unit }) => unit)).size));
  expect(step.couldHide).toBe(judgeRollout(later, rulesFrom({ stepSince: START }, "canary")).step.couldHide);
});

test("a list of views and plain runs is sliced, filtered and grouped as an array is", () => {
  const view = viewer();
  const runs = rollout(200).baseline.map((run, at) => (at === 5 ? run : view(run, Date.parse(run.time))));
  const ids = (some) => Array.from(some, ({ trace }) => trace);
  const questions = (list) => [
    [0, -1, list.length, -1 - list.length].map((at) => list.at(at)?.trace),
    [list.slice(3, -2).slice(1), list.slice(-Infinity), list.slice(9, 2)].map(ids),
    [list.filter(({ steps }, at) => steps > 2 && at % 2), list.filter(() => false)].map(ids),
    [list.find(({ passed }) => passed === false)?.trace, list.some(({ steps }) => steps > 9)],
    [...groupedAlike(list.slice(4), ({ category }) => category)].map(([key, some]) => [key, ids(some)]),
    [ids(runsWhere(list, ({ passed }) => !passed)), countAlike(list.slice(10), ({ passed }) => passed)],
  ];
  expect(viewList(runs)).toBeInstanceOf(ViewList);
  expect(questions(viewList(runs))).toEqual(questions(runs));
});

test("runs that all await their outcome are not copied to be graded again", () => {
  const waiting = rollout(50, () => ({ checks: { outcome: null }, error: undefined }));
  const lists = bySide((side) => listed(waiting[side]));
  expect(passedUnlessSaid(lists)).toBe(lists);
});

test("runs are sorted by start and then by id, and those with no time keep their order", () => {
  const random = seeded(2);
  const runs = Array.from({ length: 500 }, () => ({ start: Math.floor(40 * random()), id: `${random()}` }));
  const numbers = Int32Array.from(runs.keys());
  const byId = (a, b) => (a.start === 0 ? 0 : a.id < b.id ? -1 : 1);
  const sorted = sortByStart(
    numbers,
    Float64Array.from(runs, ({ start }) => start),
    (at) => runs[at].id,
  );
  expect(Array.from(sorted, (at) => runs[at])).toEqual(runs.toSorted((a, b) => a.start - b.start || byId(a, b)));
});
