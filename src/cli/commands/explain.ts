import type { Command } from "commander";
import type { ExplainFlags } from "../explain/run.js";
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

export function addExplainCommand(program: Command): void {
  program
    .command("explain")
    .description("Show each line that set a minion's key, or which minions read a file. Needs no Redis.")
    .argument("[minion]", "a minion's id")
    .argument("[key]", "a path such as db:replicas:0, or a JSON list of keys")
    .addOption(configOption())
    .addOption(inventoryOption())
    .addOption(answersOption())
    .addOption(checkoutOption())
    .addOption(revisionOption())
    .option("--file <path>", "list the minions that read this file")
    .option("--pillarenv <name>", "the pillarenv that the minion asks for")
    .option("--saltenv <name>", "the saltenv that the minion asks for")
    .option("--pillar <mapping>", "pillar that overrides every source, as in state.apply pillar=…")
    .option("--extra-minion-data <mapping>", "what the minion sends to ext_pillars")
    .option("--reveal", "show values, and the literals in quoted source")
    .option("--data-dir <folder>", "keep git clones here, so that the next run fetches less")
    .addOption(keepGoingOption())
    .addOption(formatOption("json"))
    .addHelpText(
      "after",
      examples(
        "pillarline explain --config master.yml --inventory minions.json web1 nginx:port",
        `pillarline explain --config master.yml --inventory minions.json web1 '["ports", 80]' --reveal`,
        "pillarline explain --config master.yml --inventory minions.json --file users/admins.sls",
      ),
    )
    .action(async (minion: string | undefined, key: string | undefined, flags: ExplainFlags) =>
      (await import("../explain/run.js")).explain(minion, key, flags),
    );
}
