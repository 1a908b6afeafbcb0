import type { Command } from "commander";
import type { RunOptions } from "../commands/run.js";
import { collect, finishWith, SUITE, type VerdictFlags, withStrictFlags, withVerdictFlags } from "./flags.js";

export function addGateCommands(program: Command): void {
  const run = program
    .command("run")
    .description("run a suite on a git version and on the working tree, and compare")
    .argument("[suite]", SUITE)
    .option("--baseline <ref>", "the version to compare with (default: the merge base with the default branch)")
    .option("--baseline-env <NAME=VALUE>", "set a variable for the baseline alone; can be repeated", collect)
    .option("--candidate-env <NAME=VALUE>", "set a variable for the candidate alone; can be repeated", collect)
    .option("--case <id>", "run only this case; can be repeated", collect)
    .option("--category <name>", "run only this category; can be repeated", collect)
    .option("--cases-file <file>", "run only the cases in this file, which the suite need not name")
    .option("--fresh", "forget earlier trials of the same contents")
    .option("--store <folder>", "screen against the baseline trials stored here")
    .option("--fill-store", "run only the working tree, and put its trials in the store")
    .option("--shard <I/N>", "run the first look of one share of the cases")
    .option("--merge <folders...>", "take in the shards' output folders, and carry on to the verdict");
  withVerdictFlags(withStrictFlags(run)).action(async (suite: string | undefined, flags: RunOptions & VerdictFlags) => {
    const { runGate } = await import("../commands/run.js");
    const result = await runGate({ ...flags, suite });
    if (result) await finishWith(result, flags.format);
  });

  program
    .command("demo")
    .description("gate two changes to a simulated refund agent, and then a rollout, offline")
    .option("--out <folder>", "receives the verdicts and reports (default: .passgate/demo)")
    .action(async (flags: { out?: string }) => (await import("../commands/demo.js")).demo(flags.out));
}
