import type { Command } from "commander";

export function addProductionCommands(_program: Command): void {}
