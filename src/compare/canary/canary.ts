import { counted } from "../../input/plain.js";
import { passedUnlessSaid } from "../../runs/grade.js";
import { bySide, type Run, SIDES, type Side } from "../../runs/run.js";
import type { RunLists } from "../../runs/run-list.js";
import { checkedRuns } from "../../runs/validate.js";
import { countWhile } from "../../stats/tally.js";
import { namesIn } from "../blocks.js";
import { COST, type Context, needsTokens, TOKENS } from "../metrics.js";
import { RULE_OUT_Z } from "../policy.js";
import { allRows, rowsOf, type ScopeResult, withCostBound, withViolations } from "../rows.js";
import type { CanarySettings, Rules } from "../settings.js";
import { rulesFrom } from "../settings-schema.js";
import type { Table } from "../table.js";
import { type Analysis, rejects } from "../tests.js";
import { type Verdict, verdictOf } from "../verdict.js";
import { excused, unknownAdvisory, unknownCritical } from "../warnings/caveats.js";
import { evidenceWarnings, gradedAlike } from "../warnings/evidence.js";
import { mixWarnings, splitWarnings } from "./balance.js";
import { bursts } from "./bursts.js";
import { weightedFigures, wholeCategories, withPowerOfPass } from "./figures.js";
import { carriedOver, couldHideInTraffic, seenAtLook, takeLooks, violationsInTime } from "./looks.js";
import { type Sampling, samplingOf } from "./sampling.js";
import { stepOf, untimedStep } from "./step.js";
import { bakeTime, staleData } from "./timing.js";
import { toolUseOf } from "./tool-use.js";
import { type Traffic, trafficOf, VERSION_NAMES } from "./traffic.js";
import { estimateWait, stillNeeded } from "./wait.js";
import { hiddenHarm, noOutcome, reasonsToWait, sampledWarning, trafficFaults } from "./warnings.js";

export interface CanaryOptions extends CanarySettings {
  stable: readonly Run[];
  canary: readonly Run[];
}

/**
 * Judges a rollout from all its traffic so far. Looks fall at planned numbers of canary units, whenever this is
 * called, so it may be called any number of times.
 */
export function canary({ stable, canary, ...settings }: CanaryOptions): Verdict {
  const rules = rulesFrom(settings, "canary");
  return judgeRollout({ baseline: checkedRuns("stable", stable), candidate: checkedRuns("canary", canary) }, rules);
}

function hasUnpriced(table: Table): boolean {
  const costs = table.column(COST);
  for (let row = 0; row < table.runs.length; row++)
    if (Number.isNaN(costs.at(row)) && TOKENS.read(table.runs.at(row) as Run)) return true;
  return false;
}

/** The tests on the whole rollout. It returns no block, so that a step's can take their memory. */
function testRollout(traffic: Traffic, sampling: Sampling, contextAt: (time: number) => Context, context: Context) {
  const { attempts, streams, timed } = traffic;
  const { rules } = context;
  const categories = wholeCategories(streams);

  const judged = new Map<string | undefined, Analysis>();
  const history: NonNullable<Verdict["history"]> = [];
  const looked = takeLooks(streams, sampling, contextAt, (look, analyses, context) => {
    for (const analysis of analyses)
      judged.set(analysis.scope.name, carriedOver(judged.get(analysis.scope.name), analysis));
    const time = timed && { time: new Date(look.at).toISOString() };
    history.push({ ...time, units: look.units, ...seenAtLook(analyses, context) });
  });

  const burst = bursts(streams, sampling.kept, rules);
  const hadTokens = [...judged.values()].some(({ tests }) => tests.some(({ metric }) => metric === TOKENS));
  // Figures cover every run, while the tests and what they rule out are those of the looks.
  const results = looked.scopes.map((scope): ScopeResult => {
    const last = judged.get(scope.name);
    const analysis: Analysis = { tests: [], perPassedRun: false, ...last, scope, blocks: scope.blocks };
    if (burst.test && scope.kind === "overall") analysis.tests = [...analysis.tests, burst.test];
    return { analysis, couldHide: couldHideInTraffic(last?.blocks ?? [], rules.ruleOut) };
  });
  const rows = allRows(results, (result) => {
    const { name } = result.analysis.scope;
    const figures = weightedFigures(categories.filter((block) => name === undefined || block.name === name));
    return withPowerOfPass(
      withCostBound(
        rowsOf(result, { ...context, tokens: context.tokens || hadTokens }, figures),
        RULE_OUT_Z.eightLooks,
      ),
      rules.k,
    );
  });

  const counts = bySide((side) => looked.arrivals[side].length);
  const waiting = reasonsToWait(looked, attempts, context, results[0]?.analysis.tests.filter(rejects));
  const shown = withViolations(rows, violationsInTime(categories, traffic, rules), "category");
  const rolledBack = shown.some(({ status }) => status === "regression");
  const compared = waiting.couldHide !== undefined;
  return {
    rows: shown,
    history,
    rolledBack,
    checks: namesIn(categories, "checks"),
    needs: stillNeeded(looked, waiting.warnings, rules),
    warnings: {
      burst: burst.warnings,
      waiting: waiting.warnings.length > 0 || rolledBack ? waiting.warnings : hiddenHarm(rows, rules.ruleOut),
      caveats: [
        ...unknownCritical(categories, rules),
        ...unknownAdvisory(rows, rules),
        ...excused([...judged.values()]),
      ],
    },
    grounds: {
      versions: counts.baseline > 0 && counts.candidate > 0 && "Both versions served traffic.",
      coverage:
        compared &&
        `${counted(counts.candidate, "canary unit")} and ${counted(counts.baseline, "stable unit")} were compared.`,
      checks: compared && gradedAlike(categories),
      "ruled-out": waiting.grounds,
    },
  };
}

/** `canary`, for runs that passgate made itself and need not check. */
export function judgeRollout(given: RunLists, rules: Rules): Verdict {
  const traffic = trafficOf(passedUnlessSaid(given));
  const { attempts, streams, timed, warnings } = traffic;
  const sampling = samplingOf(streams, timed);
  const evidence = bySide((side) => streams[side].table.runs);
  const unpriced = SIDES.some((side) => hasUnpriced(streams[side].table));
  const until = (side: Side, time: number) =>
    evidence[side].slice(
      0,
      countWhile(streams[side].times, (t) => t <= time),
    );
  const contextAt = (time: number): Context => {
    return { rules, tokens: unpriced && needsTokens(bySide((side) => until(side, time))), repeated: false };
  };
  const context = contextAt(Number.POSITIVE_INFINITY);
  const missing = evidenceWarnings(
    bySide((side) => streams[side].table),
    context,
    VERSION_NAMES,
  );
  const tested = testRollout(traffic, sampling, contextAt, context);
  const step = tested.rolledBack ? undefined : stepOf(traffic, sampling, context);
  const bake = bakeTime(step?.streams ?? streams, timed, rules, step !== undefined);
  const wait = estimateWait([...tested.needs, ...(step?.needs ?? [])], bake.left, timed);
  const tools = toolUseOf(streams);
  return verdictOf(
    {
      mode: "canary",
      k: rules.k,
      rows: tested.rows,
      looks: tested.history.length,
      attempts,
      history: tested.history,
      ...(wait && { wait }),
      ...(step && { step: step.summary }),
      ...(tools.use.length > 0 && { toolUse: tools.use }),
      warnings: [
        ...warnings,
        ...tested.warnings.burst,
        ...splitWarnings(traffic, sampling, rules.share, step?.since),
        ...staleData(traffic, rules),
        ...sampledWarning(sampling, streams),
        ...trafficFaults(attempts),
        ...missing,
        ...tested.warnings.waiting,
        ...(step?.warnings ?? []),
        ...untimedStep(traffic, rules),
        ...bake.warnings,
        ...tools.warnings,
        ...noOutcome(given, tested.checks),
        ...tested.warnings.caveats,
        ...mixWarnings(streams),
      ],
    },
    tested.grounds,
  );
}
