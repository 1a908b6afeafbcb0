// Every number that the comparator chooses, with its reason. Users' own choices are in settings.ts.
//
// The chance of a false block, alpha, is divided three times: among the looks, among a look's scopes, and among a
// scope's tests. Each division adds up to at most 1, so the union bound gives alpha in all, however the tests depend
// on each other. Only these shares bear on that bound. The rest decide power, cost and wording.
import type { Row } from "./verdict.js";

type ScopeKind = Row["scope"];

export const DEFAULTS = {
  k: 4,
  /** A small suite needs more trials of each case to rule a drop out: as many in all as 40 cases get. */
  maxTrials: (cases: number): number => Math.max(16, Math.ceil(640 / cases)),
  falseBlocks: 0.05,
  tolerance: { pass: 0.01, cost: 0.1, steps: 0.1 },
  /** As a share of the score's range. */
  scoreTolerance: 0.02,
  /** Traffic is free where trials are not, so a canary can afford to rule out a smaller drop. */
  ruleOut: { gate: 0.1, canary: 0.05 },
  /** Longer than exporters and trace stores usually lag, and shorter than a step of a rollout. */
  maxAgeMs: 15 * 60_000,
};

// Dividing alpha

/** The parts of all the categories and of all the cases. The overall scope has the rest. A canary has no cases. */
export const SCOPE_SHARES = { categories: 0.4, cases: 0.2 };

/** Within a scope, relative to the tests that it has. The checks share one weight, and so do the scores. */
export const TEST_WEIGHTS = {
  // Most regressions show first in the pass rate, or in the one check that they break.
  pass: 0.3,
  check: 0.25,
  // A team declares a score because it is what they care about.
  score: 0.3,
  reliability: 0.1,
  // The mean sees the dearest cases, and the logarithm a broad rise that one huge value would drown.
  meanCost: 0.1,
  logCost: 0.1,
  logSteps: 0.05,
  logLatency: 0.05,
  runaways: 0.1,
};

export type TestKind = keyof typeof TEST_WEIGHTS;

/** A test gets no more trials once its mid-p is above its scope's entry. Stopping for futility adds no false blocks. */
export type Futility = Record<ScopeKind, number>;

/** What is still named as suspicious when there are no more trials. */
export const LAST_FUTILITY: Futility = { overall: 0.01, category: 0.015, case: 0.01 };

/**
 * A gate's looks. The first and the last get the most: gross harm should block at once, and mild harm needs every
 * trial. The overall scope stops soonest at first, since its further trials are of every case.
 */
export const LOOKS: readonly { share: number; futility: Futility }[] = [
  { share: 0.2, futility: { overall: 0.05, category: 0.15, case: 0.06 } },
  { share: 0.15, futility: { overall: 0.03, category: 0.08, case: 0.02 } },
  { share: 0.15, futility: { overall: 0.02, category: 0.04, case: 0.01 } },
  { share: 0.2, futility: { overall: 0.01, category: 0.015, case: 0.003 } },
  { share: 0.3, futility: LAST_FUTILITY },
];

/** Trials per case and side at the first full look, unless k is more. With fewer, no case could block by itself. */
export const FIRST_LOOK_TRIALS = 4;

/** Lean looks come before the first full one, if `min_trials` asks for them. Only gross harm can block so early. */
export const LEAN = {
  /** Of alpha, for all of them together. */
  share: 0.15,
  /** A category goes on until it has this many trials a side, or one run in eight could skip a tool unseen. */
  leastPerCategory: 20,
  /** A screening, which pays for one side only, gives each category this many. */
  screenedPerCategory: 30,
  /** Up to this many cases, one failure more than the baseline's is worth a third pair. */
  fewCases: 100,
  /** Whoever asks for a lean gate gives up some power on mild harm to every case, which is the dearest to look into. */
  overallFactor: 0.7,
};

/**
 * The futility bounds of a lean look, for a scope with `trials` a side in all. The fewer it has, the less a real harm
 * would show, so the milder a sign must be followed. They meet the first full look's at about that look's size.
 */
export function leanFutility(trials: number, suiteCases: number): Futility {
  return {
    overall: Math.max(0.02, Math.min(0.5, 0.035 * (160 / trials) ** 1.6)),
    category: Math.max(0.04, Math.min(0.5, 0.12 * (38 / trials) ** 1.8)),
    case: trials === 1 || (trials === 2 && suiteCases <= LEAN.fewCases) ? 0.3 : 0.11,
  };
}

/** A rise in an amount is plain far sooner than a drop in a rate, so at a lean look its bound is no higher than this. */
export const LEAN_AMOUNTS = 0.1;

/** A canary's looks, from 0, fall at fixed numbers of its units, so that asking more often adds none. */
export const unitsAtLook = (look: number): number => Math.round(20 * 1.4 ** look);

/**
 * Late looks are far apart, and an outage is lost in all the good traffic before it. So consecutive windows of these
 * many canary units are tested too. An outage leaves overwhelming evidence, so a small part of alpha is enough.
 */
export const BURSTS = { share: 0.02, windows: [12, 24, 48, 192], leastRise: 0.25 };

/** A rollout has no end. Both series telescope to 1, and fall slowly enough to leave late tests some power. */
export const shareOfLook = (look: number): number => ((1 - BURSTS.share) * 10) / ((look + 10) * (look + 11));
export const shareOfWindow = (index: number): number =>
  (BURSTS.share / BURSTS.windows.length) * ((index + 1) ** -0.25 - (index + 2) ** -0.25);

/** A floor has a level of its own, outside alpha. */
export const FLOOR = {
  alpha: 0.05,
  /** A slow decline crosses a floor by little, which only the last look can show. The earlier ones share the rest. */
  lastShare: 0.7,
  /** The candidate gets more trials until it is this many standard errors above the floor. */
  near: 0.5,
};

export const DRIFT = {
  /** Of alpha. Every night reuses the first trials, so a lucky set of them would raise the same alarm again and again. */
  share: 0.5,
  /** In all, where drift stores them itself. They are paid for once, and their noise is in every later comparison. */
  firstTrials: 320,
  /** Times as many as the first trials. Past that, it is their noise that hides a change. */
  mostTrials: 2,
};

// Choosing further trials

/** Scales the futility bound for tests that gain more, or less, from further trials than the others do. */
export const FUTILITY_FACTORS: Record<ScopeKind, Partial<Record<TestKind, number>>> = {
  overall: { reliability: 2, meanCost: 3, score: 0.5 },
  category: { reliability: 0.5, score: 0.2, meanCost: 0.3, logSteps: 0.3, logLatency: 0.3, runaways: 0.3 },
  case: {},
};

/** Failures of a check that the baseline never fails are seldom chance, but a few of them give only a coarse mid-p. */
export const NEW_FAILURE_FACTOR = 1.6;

/** Trials after a screening cost more, since they start from nothing, so a suspect must look worse to get them. */
export const SCREENING_FACTOR = 0.6;

/** What only a screening made look bad, as a provider's bad hour does, is dropped at this mid-p on fresh trials. */
export const CLEARED_ABOVE = 0.3;

/** Testing a store against fresh baseline trials. It goes on to the next stage while a mid-p is below `unsure`. */
export const STALENESS = {
  /** The first batch has a trial of every other case, within these limits. */
  probes: { least: 4, most: 50 },
  stages: [
    { batches: 1, stale: 0.01, unsure: 0.3 },
    { batches: 2, stale: 0.02, unsure: 0.15 },
    { batches: 4, stale: 0.05, unsure: 0 },
  ],
  /** A store that is better than today's baseline only wastes trials, so it goes only if that is plain. */
  better: 0.002,
  /** The pass rate matters most and moves most, so the other figures get a part of its level. */
  otherFigures: 0.2,
};

export const REPLAY = {
  /**
   * A case whose pairs all agree gets no more trials, once the suite has this many times the pairs that rule a drop
   * out. The rest is room for the noise of the cases that did change.
   */
  spare: 2,
  /** The most that the overall futility bound is raised to, when few cases are still open. */
  futility: 0.4,
};

/** Of one trial that keeps meeting faults. */
export const MOST_ATTEMPTS = 3;

// Reading a test

/** Logarithms also rise when a cost only gets steadier, so their test needs the mean's p to be below this too. */
export const MEAN_MUST_AGREE = 0.015;

/** Failures often stop early. Once the pass rate has improved at this p, amounts are judged per passed run. */
export const PASS_IMPROVED = 0.025;

/** A runaway has this many times the usual steps. It stays clear of a rise that the tolerance allows. */
export const runawayFactor = (stepsTolerance: number): number => Math.max(2.5, 2 * (1 + stepsTolerance));

/** When a figure counts as improved: a rate by its p, an amount by its ratio. */
export const IMPROVEMENT = { p: 0.005, ratio: 0.95 };

// Earning a pass

/** The standard errors at which a drop is ruled out with 95% confidence: at one look, over five or over eight (Pocock 1977). */
export const RULE_OUT_Z = { oneLook: 1.645, fiveLooks: 2.13, eightLooks: 2.23 };

/**
 * The same for a canary, whose looks never end. `information` is (rule_out / standard error)². The boundary is lowest
 * where a harmless canary first has the evidence to pass. A Brownian motion that is looked at each time it has grown
 * 1.4 times crosses it 4.3% of the time in 50 looks, by simulation.
 */
export function canaryRuleOutZ(information: number): number {
  const distance = Math.log(information / 8);
  return 2.2 + Math.min(3, distance < 0 ? -0.6 * distance : 0.25 * distance);
}

/** The candidate lacks something clearly more often if the gap is this share of its runs, and is beyond chance. */
export const CLEARLY_MORE = { gap: 0.1, p: 0.01 };

/**
 * One huge value cannot be told from chance by any permutation test, yet it is real money. So an amount that is over
 * `factor` times the baseline's withholds a pass. Past `hopeless`, the further trials could not bring its mean back.
 */
export const DOUBLING = { factor: 2, hopeless: 5 };

/** An amount below this share of the baseline's in every run is likelier a broken meter than a saving. */
export const NEXT_TO_NOTHING = 0.001;

/** A few runs without a price are left out. Past this share of a side, a model has none. */
export const MOST_UNPRICED = 0.1;

/** The share of a side's recorded trials that faults may have taken, or that may be absent. */
export const MOST_LOST = 0.05;

/** A canary's figure holds a pass back below these p: at the last look, with the runs since, or in the latest few. */
export const IN_DOUBT = { lastLook: 0.05, since: 0.01, latestWindow: 0.001 };

/** A mean over runs is noisier than the tests on units, so it must be this many times the allowed rise. */
export const BY_RUNS_MARGIN = 1.25;

/** Signs of an unfair split are looked for at every poll, so they must be well past chance. */
export const IMBALANCE_Z = 3.5;

/** A change in the split is sought at every moment, so it must be further past chance still. */
export const CHANGE_Z = 4.2;

/** Routers split roughly. A share counts as another only if it is off by this part of itself. */
export const SPLIT_SLACK = 0.1;

/** Exporters send in batches, so a silence must be unlikely and also outlast the lesser of these two times. */
export const SILENCE = { p: 0.001, graceMs: 60_000, graceShare: 0.02 };

/** The most that a gap between two runs adds to the time served, so that one early smoke test starts no bake time. */
export const LONGEST_GAP_MS = 15 * 60_000;

/** A controller's clock may be this far ahead. A step that begins later still has been given a wrong time. */
export const CLOCK_SKEW_MS = 60_000;

/** The rate of traffic is that of this many latest canary units: enough for ±15%, and few enough to follow a ramp. */
export const RATE_UNITS = 50;

/** Every tool is looked at in every poll, so a change in its use must be well past chance, and large enough to matter. */
export const TOOL_USE = { z: 4, leastChange: 0.03, mostShown: 50 };
