import { type Command, Option } from "commander";
import type { AddFlags } from "../operate/inventory.js";
import { examples, formatOption, type PrintFlags, type StoreFlags, storeOption } from "./options.js";

export function addInventoryCommand(program: Command): Command {
  const inventory = program.command("inventory").description("Manage the minions that are compiled ahead.");
  inventory
    .command("add")
    .description("Add minions, or replace their grains.")
    .argument("[id]", "the minion")
    .addOption(new Option("--grains <json>", "its grains").conflicts("from"))
    .option("--from <file>", "add every minion of an inventory file")
    .addOption(storeOption())
    .addHelpText(
      "after",
      examples(
        `pillarline inventory add web1 --grains '{"os": "Debian"}'`,
        "pillarline inventory add --from minions.json",
      ),
    )
    .action(async (id: string | undefined, flags: AddFlags) =>
      (await import("../operate/inventory.js")).add(id, flags),
    );
  inventory
    .command("list")
    .description("List minions. As JSON it is an inventory file, with their grains.")
    .argument("[glob]", "a pattern for their ids", "*")
    .addOption(formatOption("json"))
    .addOption(storeOption())
    .addHelpText(
      "after",
      examples("pillarline inventory list 'web*'", "pillarline inventory list --format json > minions.json"),
    )
    .action(async (glob: string, flags: PrintFlags) =>
      (await import("../operate/inventory.js")).list(glob, flags),
    );
  inventory
    .command("remove")
    .description("Remove minions, with their records, tokens and Redis users.")
    .argument("<ids...>", "exact ids, never patterns")
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline inventory remove web1 web2"))
    .action(async (ids: string[], flags: StoreFlags) =>
      (await import("../operate/inventory.js")).remove(ids, flags),
    );
  return inventory;
}
