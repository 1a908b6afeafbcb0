import { expect, test } from "vitest";
import { canary } from "../../src/index.ts";
import { seededRandom, shuffled } from "../../src/stats/random.ts";
import { codesOf, drawRun, messageOf, regressionsOf, rowOf, times } from "./agents.mjs";
import { inCanary, mapped, timeOf, traffic, until } from "./traffic.mjs";

const healthy = traffic(4000);

test("an unchanged version passes, with its history and with pass^k labelled as assumed", () => {
  const verdict = canary({ ...healthy, share: "20%" });
  expect(verdict.status).toBe("pass");
  expect(verdict.warnings).toEqual([]);
  expect(verdict.history.map(({ units }) => units).slice(0, 5)).toEqual([20, 28, 39, 55, 77]);
  expect(rowOf(verdict, "pass^4")).toMatchObject({
    assumesIndependence: true,
    candidate: expect.closeTo(rowOf(verdict, "pass^1").candidate ** 4, 9),
  });
  expect(JSON.parse(JSON.stringify(verdict))).toStrictEqual(verdict);
});

test("later traffic changes no earlier look, and does not undo a rollback", () => {
  const sides = traffic(6000, { behaviour: ({ side, index }) => side === "canary" && index < 300 && { skip: 0.3 } });
  const [early, late] = [canary(until(sides, 500)), canary(sides)];
  expect(late.history.slice(0, early.looks)).toEqual(early.history);
  for (const verdict of [early, late]) expect(regressionsOf(verdict)).toContain("all must_call:search");
});

test("the order of the runs does not matter", () => {
  const mixed = (runs) => shuffled(runs, ({ unit }) => unit);
  expect(canary({ stable: mixed(healthy.stable), canary: mixed(healthy.canary) })).toEqual(canary(healthy));
});

test.each([0, 19])("a canary with %i runs is inconclusive, with the counts", (count) => {
  const verdict = canary({ stable: healthy.stable.slice(0, 80), canary: healthy.canary.slice(0, count) });
  expect(verdict.status).toBe("inconclusive");
  expect(messageOf(verdict, "too-little-traffic")).toMatch(/stable: \d+ runs.*canary: \d+ runs.*next look is at 20/);
});

test("one user's many failures are one observation", () => {
  const storm = times(300, (i) => ({
    ...healthy.canary[0],
    passed: false,
    checks: { outcome: false },
    time: timeOf(10 + i),
  }));
  expect(canary({ stable: healthy.stable, canary: [...healthy.canary, ...storm] }).status).toBe("inconclusive");
  const apart = storm.map((run, i) => ({ ...run, unit: `other-${i}` }));
  expect(canary({ stable: healthy.stable, canary: [...healthy.canary, ...apart] }).status).toBe("regression");
});

test("users whose runs resemble each other do not raise false rollbacks", () => {
  const behaviour = ({ luck }) => ({ pass: luck < 0.1 ? 0.2 : 0.98, cost: 0.01 / (0.05 + luck) });
  const statuses = times(40, (seed) => canary(traffic(400, { behaviour, runsPerUser: 5, seed })).status);
  expect(statuses.filter((status) => status === "regression").length).toBeLessThanOrEqual(2);
});

test("a user's runs count in each of their categories", () => {
  const sides = traffic(1500);
  const followUp = (skip) => (run, i) => [
    run,
    { ...run, ...drawRun({ skip }, seededRandom(`${i}`)), category: "follow-up" },
  ];
  const verdict = canary({ stable: sides.stable.flatMap(followUp(0)), canary: sides.canary.flatMap(followUp(0.2)) });
  expect(regressionsOf(verdict)).toContain("follow-up must_call:search");
  expect(rowOf(verdict, "must_call:search", "refund").status).toBe("unchanged");
});

test("harder traffic, or a larger share in a worse hour, is not held against the canary", () => {
  const harder = canary(
    traffic(6000, {
      behaviour: ({ category }) => category === "refund" && { pass: 0.7 },
      share: ({ category }) => (category === "refund" ? 0.4 : 0.1),
    }),
  );
  expect(regressionsOf(harder)).toEqual([]);
  expect(codesOf(harder)).toContain("mix-differs");
  const ramp = traffic(6000, {
    behaviour: ({ index }) => ({ pass: 0.98 - index / 20000 }),
    share: ({ index }) => (index < 3000 ? 0.05 : 0.5),
  });
  expect(regressionsOf(canary(ramp))).toEqual([]);
  expect(codesOf(canary({ ...ramp, share: 0.5 }))).not.toContain("split-differs");
  expect(messageOf(canary({ ...healthy, share: "10%" }), "split-differs")).toContain("where 10% was declared");
});

test.each([50, 4000])("times so coarse that %i units share each one are no change of split", (size) => {
  const coarse = mapped(traffic(4000, { share: () => 0.5 }), (run) => ({
    ...run,
    time: timeOf(Math.floor(run.unit.slice("user-".length) / size)),
  }));
  for (const share of [undefined, "50%"]) expect(codesOf(canary({ ...coarse, share }))).not.toContain("split-differs");
});

test("versions that share no category are told so, and not that traffic is lacking", () => {
  const verdict = canary({ stable: healthy.stable, canary: healthy.canary.map(({ category: _, ...run }) => run) });
  expect(messageOf(verdict, "too-little-traffic")).toMatch(/^No category has runs on both sides that are known/);
  expect(messageOf(verdict, "mix-differs")).toContain("runs with no category are 0% of the stable");
});

test("only the period in which both versions served counts", () => {
  const before = times(3000, (i) => ({
    ...healthy.stable[0],
    cost: 0.001,
    unit: `early-${i}`,
    time: timeOf(-4000 + i),
  }));
  const verdict = canary({ stable: [...before, ...healthy.stable], canary: healthy.canary });
  expect(verdict.rows).toEqual(canary(healthy).rows);
  expect(messageOf(verdict, "outside-period")).toMatch(/3,0\d\d stable runs/);
  expect(canary({ stable: before, canary: healthy.canary }).warnings[0]).toMatchObject({
    code: "no-overlap",
    preventsPass: true,
  });
});

test("keeping all failures and a tenth of the rest gives the true rates back", () => {
  const random = seededRandom("sampling");
  const sides = traffic(30000, { behaviour: () => ({ pass: 0.9 }), share: () => 0.5 });
  const kept = sides.canary.flatMap((run) => (!run.passed ? run : random() < 0.1 ? { ...run, weight: 10 } : []));
  const verdict = canary({ stable: sides.stable, canary: kept, share: 0.5 });
  expect(verdict.status).toBe("pass");
  expect(codesOf(verdict)).toEqual(["sampled"]);
  expect(Math.abs(rowOf(verdict, "pass^1").candidate - 0.9)).toBeLessThan(0.01);
});

test("failures in a category that only the canary has count in full", () => {
  const moved = healthy.canary.map((run, i) => (i % 10 === 0 ? { ...run, category: "other", passed: false } : run));
  const verdict = canary({ stable: healthy.stable, canary: moved });
  expect(verdict.status).toBe("inconclusive");
  expect(rowOf(verdict, "pass^1").couldHide).toBeGreaterThan(0.09);
});

test("an outcome is unknown while it is awaited, and rolls back once it has come", () => {
  const sides = traffic(4000, inCanary({ pass: 0.7 }));
  const knownUntil = (second) =>
    canary(
      mapped(sides, (run) => ({
        ...run,
        passed: true,
        checks: { "outcome:resolved": run.time < timeOf(second) ? run.passed : null },
      })),
    );
  expect(knownUntil(0).status).toBe("pass");
  expect(messageOf(knownUntil(0), "no-outcome")).toContain("only path, cost and errors were judged");
  expect(rowOf(knownUntil(0), "outcome:resolved").status).toBe("unknown");
  expect(regressionsOf(knownUntil(1500))).toContain("all outcome:resolved");
});

test("runs with only a cost, and no time or unit, are judged on that, and the verdict says so", () => {
  const verdict = canary(mapped(traffic(2000, inCanary({ cost: 0.04 })), ({ cost }) => ({ cost })));
  expect(regressionsOf(verdict)).toEqual(["all cost"]);
  expect(codesOf(verdict)).toEqual(expect.arrayContaining(["no-times", "no-outcome"]));
});

test("a canary that meets far more provider faults is held back", () => {
  const faulty = healthy.canary.map((run, i) =>
    i % 3 ? run : { ...run, error: { kind: "provider", message: "429" } },
  );
  expect(canary({ stable: healthy.stable, canary: faulty }).warnings[0]).toMatchObject({
    code: "faults",
    preventsPass: true,
  });
});

test("a critical check rolls back before the first look", () => {
  const sides = until(healthy, 40);
  sides.canary[1] = { ...sides.canary[1], checks: { "must_call:search": false } };
  expect(canary({ ...sides, critical: ["must_call:search"] })).toMatchObject({ status: "regression", looks: 0 });
});

test.each([
  [
    "one shared user id",
    (run, index, side) => (index % 2 ? run : { ...run, unit: "anonymous", passed: side === "stable" }),
  ],
  [
    "a category of its own",
    (run, index, side) =>
      side === "canary" && index % 3 === 0 ? { ...run, category: "new", cost: 20 * run.cost } : run,
  ],
])("a canary cannot hide harm in %s", (_, harm) => {
  const sound = (side) =>
    times(2000, (index) => ({
      passed: true,
      cost: 0.01 + (index % 7) / 1000,
      category: "a",
      unit: `${side}${index}`,
      time: timeOf(index),
    }));
  const [stable, harmed] = ["stable", "canary"].map((side) => sound(side).map((run, index) => harm(run, index, side)));
  const verdict = canary({ stable, canary: harmed });
  expect([verdict.status, codesOf(verdict)]).toEqual(["inconclusive", expect.arrayContaining(["hidden-harm"])]);
  expect(canary({ stable: sound("stable"), canary: sound("canary") }).status).toBe("pass");
});
