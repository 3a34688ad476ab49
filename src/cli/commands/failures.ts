import type { Command } from "commander";
import type { FailuresFlags } from "../operate/failures.js";
import { examples, formatOption, storeOption } from "./options.js";

export function addFailuresCommand(program: Command): void {
  program
    .command("failures")
    .description("List why minions are failing, one entry for each cause. Values in excerpts are masked.")
    .option("--pillarenv <name>", "only this pillarenv")
    .option("--saltenv <name>", "only this saltenv")
    .option("--minion <id>", "only this minion")
    .option("--warnings", "list warnings too")
    .option("--history", "list the causes that past runs and fetches brought in, newest first")
    .addOption(formatOption("jsonl"))
    .addOption(storeOption())
    .addHelpText(
      "after",
      examples("pillarline failures", "pillarline failures --minion web1 --warnings --format jsonl"),
    )
    .action(async (flags: FailuresFlags) => (await import("../operate/failures.js")).failures(flags));
}
