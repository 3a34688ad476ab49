import type { Command } from "commander";
import type { CheckFlags } from "../check/run.js";
import {
  answersOption,
  checkoutOption,
  configOption,
  examples,
  formatOption,
  inventoryOption,
  keepGoingOption,
  revisionOption,
} from "./options.js";

export function addCheckCommand(program: Command): void {
  program
    .command("check")
    .description("Run the checks and the built-in warnings on every pillar. Needs no Redis and no keys.")
    .addOption(configOption())
    .addOption(inventoryOption())
    .addOption(answersOption())
    .addOption(checkoutOption())
    .addOption(revisionOption())
    .option("--minion <glob>", "check only these minions")
    .option("--pillarenv <name>", "the pillarenv that the minions ask for")
    .option("--saltenv <name>", "the saltenv that the minions ask for")
    .option("--decrypt", "decrypt PGP messages, so that their plaintext is checked too")
    .option("--draft", "print a first file of checks, from the keys and types that the fleet has")
    .option("--data-dir <folder>", "keep git clones here, so that the next run fetches less")
    .addOption(keepGoingOption())
    .addOption(formatOption("jsonl", "github"))
    .addHelpText(
      "after",
      examples(
        "pillarline check --config master.yml --inventory minions.json",
        "pillarline check --config master.yml --inventory minions.json --checkout . --format github",
        "pillarline check --config master.yml --inventory minions.json --draft > _checks/shape.yaml",
      ),
    )
    .action(async (flags: CheckFlags) => (await import("../check/run.js")).check(flags));
}
