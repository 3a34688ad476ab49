import type { Command } from "commander";
import type { RunsFlags } from "../operate/runs.js";
import { examples, formatOption, runOption, storeOption } from "./options.js";

export function addRunsCommand(program: Command): void {
  program
    .command("runs")
    .description("List an environment's runs, newest first, or show what one changed.")
    .option("--pillarenv <name>", "this pillarenv, in place of the default one")
    .option("--saltenv <name>", "this saltenv")
    .addOption(runOption("show the diff of this published or held run, for every minion"))
    .option("--reveal", "show the diff's values, which is recorded")
    .option("--config <file>", "the config to compile the diff with (default: the service's)")
    .addOption(formatOption("json"))
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline runs", "pillarline runs --run 42"))
    .action(async (flags: RunsFlags) => (await import("../operate/runs.js")).runs(flags));
}
