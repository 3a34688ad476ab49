import type { Command } from "commander";
import type { GetFlags } from "../operate/get.js";
import { examples, formatOption, storeOption } from "./options.js";

export function addGetCommand(program: Command): void {
  program
    .command("get")
    .description("Print published pillars, sorted by minion.")
    .argument("<glob>", "a minion's id, or a pattern")
    .option("--key <key>", "print only this key: a path such as db:replicas:0, or a JSON list of keys")
    .option("--group", "print each distinct value of the key once, with its minions")
    .option("--target <target>", "only the minions that this compound target matches")
    .option("--pillarenv <name>", "the pillarenv (default: none)")
    .option("--saltenv <name>", "the saltenv, for minions that ask with one")
    .addOption(formatOption("jsonl"))
    .addOption(storeOption())
    .addHelpText(
      "after",
      examples(
        "pillarline get web1",
        "pillarline get 'db*' --pillarenv dev --format jsonl",
        "pillarline get '*' --target G@os:Debian --key nginx:version --group",
      ),
    )
    .action(async (glob: string, flags: GetFlags) => (await import("../operate/get.js")).get(glob, flags));
}
