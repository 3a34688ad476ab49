import type { Command } from "commander";
import type { ImportFlags } from "../migration/import.js";
import { examples, storeOption } from "./options.js";

export function addImportCommand(inventory: Command): void {
  inventory
    .command("import")
    .description(
      "Add minions from a Salt master's cache, or from the JSON output of grains.items. Only grains are taken.",
    )
    .argument("<source>", "the master's cachedir, a file, or - for standard input")
    .option("--output <file>", "write an inventory file, and leave Redis alone")
    .addOption(storeOption())
    .addHelpText(
      "after",
      examples(
        "pillarline inventory import /var/cache/salt/master --output minions.json",
        "salt '*' grains.items --out=json | pillarline inventory import -",
      ),
    )
    .action(async (source: string, flags: ImportFlags) =>
      (await import("../migration/import.js")).importInventory(source, flags),
    );
}
