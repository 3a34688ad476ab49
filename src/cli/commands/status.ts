import type { Command } from "commander";
import { examples, formatOption, type PrintFlags, storeOption } from "./options.js";

export function addStatusCommand(program: Command): void {
  program
    .command("status")
    .description("Show what each environment has published, and whether it is stale.")
    .addOption(formatOption("json"))
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline status", "pillarline status --format json"))
    .action(async (flags: PrintFlags) => (await import("../operate/status.js")).status(flags));
}
