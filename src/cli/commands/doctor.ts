import type { Command } from "commander";
import type { DoctorFlags } from "../doctor/run.js";
import { DEFAULT_DATA_DIR, examples, formatOption } from "./options.js";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description(
      "Check the config, remotes, Redis, gpg and Python, and say how to mend each. Changes nothing.",
    )
    .option("--config <file>", "a Salt master config; without it, only this machine and Redis are checked")
    .option("--inventory <file>", "minions and their grains, as JSON or YAML")
    .option("--data-dir <folder>", "the service's data folder", DEFAULT_DATA_DIR)
    .option("--tls-cert <file>", "the certificate chain that serve is given")
    .option("--tls-key <file>", "its private key")
    .addOption(formatOption("json"))
    .addHelpText("after", examples("pillarline doctor --config master.yml --inventory minions.json"))
    .action(async (flags: DoctorFlags) => (await import("../doctor/run.js")).doctor(flags));
}
