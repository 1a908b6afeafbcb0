import type { Warning } from "../compare/verdict.js";
import type { Run, Side } from "../runs/run.js";
import type { Suite } from "../suite/suite.js";
import type { Traffic } from "./traffic.js";

export interface Judge {
  /** Whether a trace is in the sample, so that its contents are needed. */
  includes(traceId: string): boolean;
  /** Adds the judge's answers to the sampled runs' checks. They stay out of `passed`, which most runs lack them for. */
  grade(runs: Record<Side, Run[]>, traffic: Traffic): Promise<Warning[]>;
}

export async function openSampleJudge(
  { judge, folder }: Suite,
  note: (text: string) => void,
): Promise<Judge | undefined> {
  if (!judge) return undefined;
  const { openJudgeSample } = await import("./judge-sample.js");
  const sample = await openJudgeSample({ settings: judge, folder }, { note });
  return {
    includes: sample.includes,
    async grade({ baseline, candidate }, traffic) {
      const sampled = [...baseline, ...candidate].filter(
        ({ trace, error }) => trace && !error && sample.includes(trace),
      );
      const { checks, warnings, complete } = await sample.grade(
        sampled.flatMap(({ trace }) => traffic.reopen(trace)?.trajectory ?? []),
      );
      for (const run of sampled) {
        for (const { name, held, advice } of checks.get(run.trace ?? "") ?? []) {
          const group = advice ? "advice" : "checks";
          run[group] = { ...run[group], [name]: held };
        }
      }
      return warnings.map((warning) =>
        !complete && warning.code === "judge-fault" ? { ...warning, preventsPass: true } : warning,
      );
    },
  };
}
