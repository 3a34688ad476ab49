import type { Command } from "commander";
import type { OrderName } from "../../pipeline/orders.js";
import type { EventsFlags, OrderFlags } from "../operate/orders.js";
import { countParser, examples, formatOption, runOption, storeOption } from "./options.js";

export function addOrderCommands(program: Command): void {
  const order = (name: OrderName, description: string, ...lines: string[]) =>
    program
      .command(name)
      .description(description)
      .option(
        "--pillarenv <name>",
        "only this pillarenv, in place of every environment that the push reached",
      )
      .option("--saltenv <name>", "only this saltenv")
      .option("--reason <text>", "why, for the record")
      .option("--no-wait", "do not wait until it is published")
      .addOption(formatOption("json"))
      .addOption(storeOption())
      .addHelpText("after", examples(...lines))
      .action(async function (this: Command) {
        await (await import("../operate/orders.js")).order(name, this.args[0], this.opts<OrderFlags>());
      });

  const movers = [
    order(
      "rollback",
      "Go back to the files that an environment had before, and pin it there.",
      'pillarline rollback --reason "db/init.sls is broken"',
      "pillarline rollback --pillarenv prod --run 41",
    ),
    order(
      "pin",
      "Keep an environment as it is, or at a revision, whatever is pushed.",
      'pillarline pin --reason "change freeze"',
      "pillarline pin v2.4 --pillarenv prod",
    ),
  ];
  for (const command of movers) {
    command
      .argument("[revision]", "a branch, a tag or a commit")
      .addOption(runOption("the files that this run published"))
      .option("--config <file>", "the config, if files must come from git (default: the service's)");
  }
  order("unpin", "Have a pinned or rolled back environment follow its sources again.", "pillarline unpin");
  order(
    "release",
    "Publish the run that is held, or try an aborted one again.",
    'pillarline release --run 42 --reason "retiring the old keys"',
  ).addOption(runOption("only if this is still the held run"));
  for (const command of [
    order(
      "promote",
      "Move a rollout on to its next stage.",
      "pillarline promote",
      "pillarline promote --run 42 --stage 1",
    ),
    order(
      "abort",
      "Take every minion back from a rollout.",
      'pillarline abort --reason "errors on the canary"',
    ),
  ]) {
    command
      .addOption(runOption("only if this is still the run that is rolling out"))
      .option("--stage <n>", "only if it is still at this stage", countParser(1));
  }

  program
    .command("events")
    .description(
      "List who rolled back, pinned, released, promoted or revealed what, and when environments broke and recovered.",
    )
    .option("--pillarenv <name>", "only this pillarenv")
    .option("--saltenv <name>", "only this saltenv")
    .addOption(formatOption("jsonl"))
    .addOption(storeOption())
    .addHelpText("after", examples("pillarline events --pillarenv prod"))
    .action(async (flags: EventsFlags) => (await import("../operate/orders.js")).events(flags));
}
