import type { Command } from "commander";
import { formatOption } from "./verdict.js";

const SUITE = "the suite's file or folder (default: passgate.yaml)";

export function addSetupCommands(program: Command): void {
  program
    .command("init")
    .description("write a suite, an adapter and a pull-request workflow; existing ones are kept")
    .argument("[folder]", "where the suite goes (default: here)")
    .action(async (folder = ".") => (await import("../commands/init.js")).init(folder));

  program
    .command("try")
    .description("run one trial of the working tree, and print its trace and checks")
    .argument("[suite]", SUITE)
    .option("--case <id>", "the case to run (default: the first)")
    .addOption(formatOption("text", "json"))
    .action(async (suite: string | undefined, flags: { case?: string; format: string }) => {
      const { passed } = await (await import("../commands/try.js")).tryCase({ suite, ...flags });
      process.exitCode = passed === undefined ? 3 : Number(!passed);
    });

  program
    .command("validate")
    .description("check a suite without running the agent or any model")
    .argument("[suite]", SUITE)
    .action(async (suite?: string) => (await import("../commands/validate.js")).validate(suite));
}
