import type { Command } from "commander";
import type { DiffFlags } from "../diff/run.js";
import {
  answersOption,
  checkoutOption,
  configOption,
  examples,
  formatOption,
  inventoryOption,
  keepGoingOption,
} from "./options.js";

export function addDiffCommand(program: Command): void {
  program
    .command("diff")
    .description("Show what a branch, a commit or the working copy would change. Needs no Redis.")
    .addOption(configOption())
    .addOption(inventoryOption())
    .addOption(answersOption())
    .option("--from <revision>", "the old side (default: a remote's configured branch, or a checkout's HEAD)")
    .option("--to <revision>", "the new side (default: the working copy)")
    .option("--source <name>", "apply the revisions only to this remote URL, configured branch or folder")
    .addOption(checkoutOption())
    .option("--minion <glob>", "compare only these minions")
    .option("--pillarenv <name>", "the pillarenv that the minions ask for")
    .option("--saltenv <name>", "the saltenv that the minions ask for")
    .option("--reveal", "show values, and the literals in quoted source")
    .option("--decrypt", "decrypt PGP messages and compare the plaintext")
    .option("--run-code", "run changed Python code, and the functions of an installed Salt")
    .option("--allow-unchecked", "do not fail if a changed file could not be checked for some minion")
    .option("--exit-code", "exit with 3 if anything changes")
    .option("--data-dir <folder>", "keep git clones here, so that the next run fetches less")
    .addOption(keepGoingOption())
    .addOption(formatOption("json", "jsonl", "markdown", "github"))
    .addHelpText(
      "after",
      examples(
        "pillarline diff --config master.yml --inventory minions.json",
        "pillarline diff --config master.yml --inventory minions.json --from main --to new-users",
        "pillarline diff --config master.yml --inventory minions.json --from origin/main --format markdown",
      ),
    )
    .action(async (flags: DiffFlags) => (await import("../diff/run.js")).diff(flags));
}
