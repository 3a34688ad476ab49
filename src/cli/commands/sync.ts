import type { Command } from "commander";
import type { SyncFlags } from "../service/sync.js";
import { configOption, examples, formatOption, jobsOption, seedOption } from "./options.js";

export function addSyncCommand(program: Command): void {
  program
    .command("sync")
    .description("Fetch, compile and publish once, then print the status.")
    .addOption(configOption())
    .addOption(seedOption())
    .option(
      "--data-dir <folder>",
      "where to keep clones between calls, and the private Redis if REDIS_URL is not set",
    )
    .addOption(jobsOption(1))
    .addOption(formatOption("json"))
    .addHelpText(
      "after",
      examples("REDIS_URL=redis://127.0.0.1 pillarline sync --config master.yml --inventory minions.json"),
    )
    .action(async (flags: SyncFlags) => (await import("../service/sync.js")).sync(flags));
}
