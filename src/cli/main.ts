import { Command, CommanderError } from "commander";
import { packageVersion } from "../sources/version.js";
import { UsageError } from "../values/usage-error.js";
import { addCheckCommand } from "./commands/check.js";
import { addCompileCommand } from "./commands/compile.js";
import { addDemoCommand } from "./commands/demo.js";
import { addDiffCommand } from "./commands/diff.js";
import { addDoctorCommand } from "./commands/doctor.js";
import { addExplainCommand } from "./commands/explain.js";
import { addFailuresCommand } from "./commands/failures.js";
import { addGetCommand } from "./commands/get.js";
import { addHistoryCommand } from "./commands/history.js";
import { addInitCommand } from "./commands/init.js";
import { addInventoryCommand } from "./commands/inventory.js";
import { addImportCommand } from "./commands/inventory-import.js";
import { addKeyCommand } from "./commands/key.js";
import { addOrderCommands } from "./commands/orders.js";
import { addRefreshCommand } from "./commands/refresh.js";
import { addReproduceCommand } from "./commands/reproduce.js";
import { addRunsCommand } from "./commands/runs.js";
import { addServeCommand } from "./commands/serve.js";
import { addStatusCommand } from "./commands/status.js";
import { addSyncCommand } from "./commands/sync.js";
import { addTokenCommand } from "./commands/token.js";
import { addVerifyCommand } from "./commands/verify.js";
import { addWorkerCommand } from "./commands/worker.js";

const COULD_NOT_RUN = 2;

const program = new Command("pillarline")
  .description("Compile Salt pillar ahead of time and publish it to Redis.")
  .version(packageVersion())
  .exitOverride();

addCompileCommand(program);
addCheckCommand(program);
addDiffCommand(program);
addExplainCommand(program);
addServeCommand(program);
addWorkerCommand(program);
addSyncCommand(program);
addGetCommand(program);
addHistoryCommand(program);
addStatusCommand(program);
addFailuresCommand(program);
addReproduceCommand(program);
addRunsCommand(program);
addOrderCommands(program);
addRefreshCommand(program);
addImportCommand(addInventoryCommand(program));
addTokenCommand(program);
addKeyCommand(program);
addInitCommand(program);
addVerifyCommand(program);
addDoctorCommand(program);
addDemoCommand(program);

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") console.error(`pillarline: cannot write the output: ${error.message}`);
  process.exit(error.code === "EPIPE" ? undefined : COULD_NOT_RUN);
});

program.parseAsync().catch((error: unknown) => {
  // Commander has already printed its own message.
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : COULD_NOT_RUN);
  console.error(error instanceof UsageError ? `pillarline: ${error.message}` : error);
  process.exit(COULD_NOT_RUN);
});
