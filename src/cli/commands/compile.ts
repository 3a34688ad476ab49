import type { Command } from "commander";
import type { CompileFlags } from "../compile/run.js";
import {
  answersOption,
  checkoutOption,
  configOption,
  countParser,
  examples,
  formatOption,
  inventoryOption,
  keepGoingOption,
  revisionOption,
} from "./options.js";

export function addCompileCommand(program: Command): void {
  program
    .command("compile")
    .description("Compile pillars and print them in inventory order. Needs no Redis.")
    .addOption(configOption())
    .addOption(inventoryOption())
    .addOption(answersOption())
    .addOption(checkoutOption())
    .addOption(revisionOption())
    .option("--minion <glob>", "compile only these minions")
    .option("--pillarenv <name>", "the pillarenv that the minions ask for")
    .option("--saltenv <name>", "the saltenv that the minions ask for")
    .option("--pillar <mapping>", "pillar that overrides every source, as in state.apply pillar=…")
    .option("--extra-minion-data <mapping>", "what each minion sends to ext_pillars")
    .option("--jobs <count>", "how many processes to compile in, up to one for each core", countParser(1), 1)
    .option("--no-memo", "render every file afresh for every minion, to check the memo against")
    .option("--data-dir <folder>", "keep git clones here, so that the next compile fetches less")
    .addOption(keepGoingOption())
    .addOption(formatOption("jsonl", "github"))
    .addHelpText(
      "after",
      examples(
        "pillarline compile --config master.yml --inventory minions.json --minion 'web*'",
        "pillarline compile --config master.yml --inventory minions.json --jobs 4 --format jsonl",
      ),
    )
    .action(async (flags: CompileFlags) => (await import("../compile/run.js")).compile(flags));
}
