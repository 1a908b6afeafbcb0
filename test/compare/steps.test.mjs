// What an operator needs in order to trust a step: bake time, fresh data, settled outcomes, and evidence of its own.
import { describe, expect, test } from "vitest";
import { canary } from "../../src/index.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { codesOf, messageOf } from "./agents.mjs";
import { inCanary, mapped, timeOf, traffic, until } from "./traffic.mjs";

const healthy = traffic(4000);
const held = ({ claims }) => claims.filter((claim) => !claim.held).map(({ name }) => name);
const untimed = mapped(healthy, ({ time: _, ...run }) => run);

describe("minDuration", () => {
  test("holds a pass back for the time that is left, and no rollback", () => {
    const early = canary({ ...healthy, minDuration: "2h" });
    expect([early.status, held(early)]).toEqual(["inconclusive", ["coverage"]]);
    expect(messageOf(early, "min-duration")).toMatch(/served for 6[67] min.*asks for 2 h/);
    expect(early.wait).toMatchObject({ units: 0, seconds: expect.closeTo(3200, -2) });
    expect(canary({ ...healthy, minDuration: "1h" }).status).toBe("pass");
    const bad = canary({ ...traffic(1000, inCanary({ skip: 0.3 })), minDuration: "2h" });
    expect([bad.status, bad.wait, codesOf(bad).includes("min-duration")]).toEqual(["regression", undefined, false]);
  });

  test("is not served by stable alone, by one early run, by the clock, or by runs with no time", () => {
    const earlier = (run) => ({
      ...run,
      unit: `early ${run.unit}`,
      time: new Date(Date.parse(run.time) - 4e6).toJSON(),
    });
    const stable = [...healthy.stable.map(earlier), ...healthy.stable];
    const smokeTested = [earlier(healthy.canary[0]), ...healthy.canary];
    for (const sides of [{ stable }, { stable, canary: smokeTested }, { now: timeOf(99_999) }]) {
      expect(codesOf(canary({ ...healthy, ...sides, minDuration: "2h" }))).toContain("min-duration");
    }
    expect(canary({ ...untimed, minDuration: 1 }).status).toBe("inconclusive");
  });
});

test("old runs prevent a live pass, get a warning otherwise, and are not judged without a clock", () => {
  const at = (second, more) => canary({ ...healthy, now: timeOf(second), ...more });
  expect(at(4800, { live: true })).toMatchObject({ status: "pass", warnings: [] });
  expect(at(5000)).toMatchObject({ status: "pass", warnings: [{ code: "stale-data" }] });
  const stale = at(5000, { live: true });
  expect([stale.status, held(stale), stale.wait]).toEqual(["inconclusive", ["coverage"], undefined]);
  expect(at(5000, { live: true, maxAge: "1h" }).status).toBe("pass");
  const ahead = mapped(healthy, (run, i) => (i === 0 ? [run, { ...run, time: timeOf(9e6) }] : run));
  expect(codesOf(at(5000, { ...ahead, live: true })), "a wrong clock vouches for nothing").toContain("stale-data");
  expect(at(5000, { ...mapped(healthy, (run) => ({ ...run, latency: 600 })), live: true }).status).toBe("pass");
});

describe("a required outcome", () => {
  /** The outcome is known for the runs before `second`. */
  function settled(second, canarysRate = 0.95) {
    const random = seededRandom("outcomes");
    const rated = (rate) => (run) => ({
      ...run,
      checks: { ...run.checks, "outcome:kept": run.time < timeOf(second) ? random() < rate : null },
    });
    return { stable: healthy.stable.map(rated(0.95)), canary: healthy.canary.map(rated(canarysRate)) };
  }
  const required = [{ check: "outcome:kept", wait: "1h" }];

  test.each([0, 400])("settled up to second %i holds back a pass that would otherwise be given", (second) => {
    expect(canary(settled(second)).status).toBe("pass");
    const verdict = canary({ ...settled(second), required, now: timeOf(3600 + second) });
    expect([verdict.status, held(verdict), codesOf(verdict)[0]]).toEqual([
      "inconclusive",
      ["checks"],
      "outcome-awaited",
    ]);
    expect(verdict.wait.seconds).toBeGreaterThan(60);
    expect(verdict.wait.seconds).toBeLessThan(4000);
  });

  test("passes while the latest runs still wait, rolls back once worse, and is never met if no run has it", () => {
    expect(canary({ ...settled(3900), required }).status).toBe("pass");
    expect(canary({ ...settled(3900, 0.7), required }).status).toBe("regression");
    expect(canary({ ...healthy, required: ["outcome:kept"] }).status).toBe("inconclusive");
  });
});

describe("a step from 5% to 25%", () => {
  const STEP = 12_000;
  const ramp = (behaviour) => traffic(STEP + 3000, { share: ({ index }) => (index < STEP ? 0.05 : 0.25), behaviour });
  const ramped = ramp();
  const stepSince = timeOf(STEP);

  test("is not passed by the earlier step's evidence, and then earns its own pass", () => {
    for (const second of [STEP, STEP + 20, STEP + 400]) {
      const sides = until(ramped, second);
      expect(canary(sides).status).toBe("pass");
      const verdict = canary({ ...sides, stepSince, share: "25%" });
      expect([verdict.status, codesOf(verdict)[0]]).toEqual(["inconclusive", "step-not-shown"]);
      expect(canary({ ...sides, stepSince: "auto", share: "25%" }).status).toBe("inconclusive");
    }
    const { status, step } = canary({ ...ramped, stepSince, share: "25%" });
    expect([status, step.units.candidate]).toEqual(["pass", ramped.canary.filter((r) => r.time >= stepSince).length]);
    const found = canary({ ...ramped, stepSince: "auto", share: "25%" });
    expect([found.status, Date.parse(found.step.since)]).toEqual(["pass", expect.closeTo(Date.parse(stepSince), -5.3)]);
  });

  test("has its own bake time and its own share", () => {
    expect(messageOf(canary({ ...ramped, stepSince, minDuration: "1h" }), "min-duration")).toMatch(
      /50 min in this step/,
    );
    expect(codesOf(canary({ ...ramped, stepSince, share: "50%" }))).toEqual(["split-differs"]);
    expect(canary({ ...ramped, stepSince, share: "5%" }).status, "a suite's share that was ramped past").toBe("pass");
  });

  test("keeps a rollback from before it, and adds none of its own", () => {
    const harmed = ramp(({ side, index }) => side === "canary" && index < 2000 && { skip: 0.3 });
    expect(canary({ ...harmed, stepSince }).status).toBe("regression");
    const underLoad = until(
      ramp(({ side, index }) => side === "canary" && index >= STEP && { cost: 0.028 }),
      STEP + 500,
    );
    const verdict = canary({ ...underLoad, stepSince });
    expect(verdict.rows).toEqual(canary(underLoad).rows);
    expect([verdict.status, verdict.wait]).toEqual(["inconclusive", undefined]);
    expect(messageOf(verdict, "worse-in-step")).toMatch(/Clearly worse.*cost/);
  });
});

test("the estimate of the wait is about the time that a harmless canary then takes", () => {
  const ratios = ["a", "b", "c", "d", "e"].flatMap((seed) => {
    const sides = traffic(6000, { seed });
    const { status, wait } = canary(until(sides, 300));
    if (status === "pass") return [];
    expect(wait.message).toMatch(/a pass should take about [\d.]+ (s|min) more .*\(\d+ more canary units\)/);
    const passes = ({ time }) =>
      canary(until(sides, (Date.parse(time) - Date.parse(timeOf(-1))) / 1000)).status === "pass";
    const { time } = canary(sides)
      .history.filter(({ units }) => units > 100)
      .find(passes);
    return wait.seconds / ((Date.parse(time) - Date.parse(timeOf(300))) / 1000);
  });
  expect(ratios.sort((a, b) => a - b)[2]).toSatisfy((median) => median > 0.5 && median < 2);
  expect(canary(mapped(until(healthy, 300), ({ time: _, ...run }) => run)).wait.seconds).toBeNull();
});

test("a rollback for a burst of failures does not claim that a drop is ruled out", () => {
  const sides = traffic(3000, { behaviour: ({ side, index }) => side === "canary" && index > 2850 && { pass: 0 } });
  expect(held(canary(sides))).toEqual(["no-regression", "ruled-out"]);
});

test("a skipped tool is seen with no check on it, and rolls nothing back", () => {
  const bare = (sides) => mapped(sides, (run) => ({ ...run, checks: undefined, passed: run.checks.outcome }));
  const verdict = canary(bare(traffic(4000, inCanary({ skip: 0.2 }))));
  expect([verdict.status, codesOf(verdict)]).toEqual(["pass", ["tool-use-differs"]]);
  expect(verdict.toolUse).toEqual([
    { tool: "search", baseline: 1, candidate: expect.closeTo(0.8, 1), differs: true },
    { tool: "get_order", baseline: 1, candidate: 1 },
    { tool: "refund", baseline: 1, candidate: 1 },
  ]);
  const unseen = { ...healthy, canary: healthy.canary.map(({ tools: _, ...run }) => run) };
  expect(canary(unseen).toolUse, "calls that were not recorded are not 0%").toBeUndefined();
});

test.each([
  [{ minDuration: "30" }, /minDuration: 30 has no unit/],
  [{ now: 1_767_225_600 }, /now: must be a date, milliseconds/],
  [{ stepSince: "yesterday" }, /stepSince: must be a date/],
  [{ stepSince: "auto" }, /needs share/],
  [{ live: true }, /needs now/],
])("%j is refused", (settings, message) => {
  expect(() => canary({ stable: [], canary: [], ...settings })).toThrow(message);
});

test("a step that begins in the future is called that, since a wrong time zone would look like a quiet canary", () => {
  const now = Date.parse(timeOf(4000));
  const told = (stepSince) => messageOf(canary({ ...healthy, now, stepSince }), "step-not-shown");
  expect(told(now + 3 * 3_600_000)).toContain("is in the future");
  expect(told(now)).toContain("too little traffic");
});
