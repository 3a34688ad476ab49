import type { Command } from "commander";
import type { DemoFlags } from "../demo/run.js";
import { DEFAULT_DATA_DIR, DEFAULT_LISTEN, examples } from "./options.js";

export function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description("Serve a small fleet from a git repository that you can push to.")
    .option("--listen <host:port>", `where to answer HTTP (default: ${DEFAULT_LISTEN}, or a free port)`)
    .option(
      "--data-dir <folder>",
      "where to keep the demo; delete it to start afresh",
      `${DEFAULT_DATA_DIR}/demo`,
    )
    .addHelpText("after", examples("pillarline demo"))
    .action(async (flags: DemoFlags) => (await import("../demo/run.js")).runDemo(flags));
}
