import type { Command } from "commander";
import type { GetFlags } from "../operate/get.js";
import { examples, formatOption, storeOption } from "./options.js";

export function addGetCommand(program: Command): void {
  program
    .command("get")
    .description("Print published pillars, sorted by minion.")
    .argument("<glob>", "a minion's id, or a pattern")
    .option("--pillarenv <name>", "the pillarenv (default: none)")
    .option("--saltenv <name>", "the saltenv, for minions that ask with one")
    .addOption(formatOption("jsonl"))
    .addOption(storeOption())
    .addHelpText(
      "after",
      examples("pillarline get web1", "pillarline get 'db*' --pillarenv dev --format jsonl"),
    )
    .action(async (glob: string, flags: GetFlags) => (await import("../operate/get.js")).get(glob, flags));
}
