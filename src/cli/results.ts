import type { Command } from "commander";
import { finishWith, type VerdictFlags, wholeNumber, withStrictFlags, withVerdictFlags } from "./flags.js";

export function addResultsCommands(program: Command): void {
  withStrictFlags(withVerdictFlags(program.command("compare")))
    .description("compare two files of recorded results")
    .argument(
      "<baseline>",
      "runs as JSON Lines or CSV, or another tool's results; FILE#NAME picks one of several agents",
    )
    .argument("<candidate>", "the same, for the new version")
    .option("--k <trials>", "how many trials of a case must all pass, in pass^k (default: 4)", wholeNumber)
    .option("--suite <suite>", "take gate: and strict: from this suite")
    .action(async (baseline: string, candidate: string, { format, ...flags }: VerdictFlags & { k?: number }) => {
      const { compareFiles } = await import("../commands/compare.js");
      await finishWith(await compareFiles({ baseline, candidate, ...flags }), format);
    });
}
