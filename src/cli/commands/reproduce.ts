import type { Command } from "commander";
import type { ReproduceFlags } from "../operate/reproduce.js";
import { configOption, examples, runOption, storeOption } from "./options.js";

export function addReproduceCommand(program: Command): void {
  program
    .command("reproduce")
    .description(
      "Compile a minion from the very files and grains that the service used, and show its errors unmasked.",
    )
    .requiredOption("--minion <id>", "the minion")
    .option("--pillarenv <name>", "this pillarenv, in place of the default one")
    .option("--saltenv <name>", "this saltenv")
    .addOption(runOption("with the files of this published or held run (default: the latest published)"))
    .addOption(configOption())
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline reproduce --minion web1 --run 42 --config master.yml"))
    .action(async (flags: ReproduceFlags) => (await import("../operate/reproduce.js")).reproduce(flags));
}
