import type { Command } from "commander";
import type { HistoryFlags } from "../operate/history.js";
import { examples, formatOption, storeOption } from "./options.js";

export function addHistoryCommand(program: Command): void {
  program
    .command("history")
    .description("List the runs that set or changed a minion's key, newest first, and why.")
    .argument("<minion>", "a minion's id")
    .argument("<key>", "a path such as db:replicas:0, or a JSON list of keys")
    .option("--pillarenv <name>", "this pillarenv, in place of the default one")
    .option("--saltenv <name>", "this saltenv")
    .option("--reveal", "show the values, which is recorded")
    .option("--config <file>", "the config to compile with (default: the service's)")
    .addOption(formatOption("jsonl"))
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline history web1 nginx:port --reveal"))
    .action(async (minion: string, key: string, flags: HistoryFlags) =>
      (await import("../operate/history.js")).history(minion, key, flags),
    );
}
