import { type Command, Option } from "commander";
import type { WorkerFlags } from "../service/worker.js";
import { configOption, DEFAULT_DATA_DIR, examples, jobsOption, seedOption, storeOption } from "./options.js";

export function addWorkerCommand(program: Command): void {
  const worker = program
    .command("worker")
    .description("Run one role of the service, to spread it over machines.");
  worker
    .command("fetch")
    .description("Fetch the sources, plan runs and publish them.")
    .addOption(configOption())
    .addOption(seedOption())
    .option("--data-dir <folder>", "where to keep clones", DEFAULT_DATA_DIR)
    .addOption(healthOption())
    .addHelpText(
      "after",
      examples("REDIS_URL=redis://redis.example.com pillarline worker fetch --config master.yml"),
    )
    .action(async (flags: WorkerFlags) => (await import("../service/worker.js")).runFetchWorker(flags));
  worker
    .command("render")
    .description("Compile minions. Files come through Redis, so it needs no clone and no shared disk.")
    .addOption(configOption())
    .addOption(jobsOption(1))
    .addOption(storeOption())
    .addOption(healthOption())
    .addHelpText(
      "after",
      examples("REDIS_URL=redis://redis.example.com pillarline worker render --config master.yml --jobs 4"),
    )
    .action(async (flags: WorkerFlags) => (await import("../service/worker.js")).runRenderWorker(flags));
}

function healthOption(): Option {
  return new Option("--listen <host:port>", "where to answer GET /healthz (default: nowhere)");
}
