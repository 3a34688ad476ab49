import { type Command, Option } from "commander";
import type { IssueFlags } from "../operate/token.js";
import { examples, formatOption, type PrintFlags, type StoreFlags, storeOption } from "./options.js";

export function addTokenCommand(program: Command): void {
  const token = program.command("token").description("Manage API tokens and minions' Redis users.");
  token
    .command("issue")
    .description(
      "Issue a token. A minion also gets a Redis user that can read only its records, and loses any earlier pair.",
    )
    .option("--minion <id>", "for this minion alone")
    .option("--name <name>", "whose it is, which events then show")
    .addOption(
      new Option("--role <role>", "for a person, a master, or a CI job that reads the inventory")
        .choices(["admin", "adapter", "viewer", "inventory"])
        .conflicts("minion"),
    )
    .addOption(formatOption("json"))
    .addOption(storeOption())
    .addHelpText(
      "after",
      examples("pillarline token issue --minion web1", "pillarline token issue --role admin --name alice"),
    )
    .action(async (flags: IssueFlags) => (await import("../operate/token.js")).issue(flags));
  token
    .command("list")
    .description("List the ids, roles and names of issued tokens.")
    .addOption(formatOption("json"))
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline token list"))
    .action(async (flags: PrintFlags) => (await import("../operate/token.js")).list(flags));
  token
    .command("revoke")
    .description("Revoke a token, and a minion's Redis user with it.")
    .argument("<id>", "as listed")
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline token revoke 4f1c9e2a07b3"))
    .action(async (id: string, flags: StoreFlags) => (await import("../operate/token.js")).revoke(id, flags));
}
