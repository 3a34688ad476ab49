import type { Command } from "commander";
import { examples, formatOption, type PrintFlags, storeOption } from "./options.js";

export function addKeyCommand(program: Command): void {
  const key = program.command("key").description("Manage the store key, which encrypts what is in Redis.");
  key
    .command("new")
    .description("Print a new store key.")
    .addHelpText("after", examples("export PILLARLINE_STORE_KEY=$(pillarline key new)"))
    .action(async () => (await import("../operate/key.js")).printNew());
  key
    .command("derive")
    .description(
      "Print the store_key of a minion that reads Redis itself. It opens only that minion's records.",
    )
    .requiredOption("--minion <id>", "the minion")
    .addHelpText("after", examples("pillarline key derive --minion web1"))
    .action(async ({ minion }: { minion: string }) =>
      (await import("../operate/key.js")).printDerived(minion),
    );
  key
    .command("status")
    .description("Say which keys the store needs. Exits 1 until all of it is under the first of your keys.")
    .addOption(formatOption("json"))
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline key status"))
    .action(async (flags: PrintFlags) => (await import("../operate/key.js")).printStatus(flags));
}
