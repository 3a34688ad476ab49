import { accessSync, constants, mkdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { destination, type Logger, levels, pino, stdTimeFunctions } from "pino";
import { UsageError } from "../values/usage-error.js";

const MOST_DEFAULT_JOBS = 8;

export function defaultJobs(): number {
  return Math.min(availableParallelism(), MOST_DEFAULT_JOBS);
}

/** JSON lines on stderr. */
export function createLog(defaultLevel = "info"): Logger {
  const level = process.env.PILLARLINE_LOG_LEVEL || defaultLevel;
  const known = [...Object.keys(levels.values), "silent"];
  if (!known.includes(level)) throw new UsageError(`PILLARLINE_LOG_LEVEL must be one of ${known.join(", ")}`);
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino(
    { level, formatters, timestamp: stdTimeFunctions.isoTime },
    destination({ dest: 2, sync: true }),
  );
}

/** The folder holds clones, and so secrets. */
export function prepareDataDir(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
  } catch (error) {
    throw new UsageError(`cannot use the data folder ${dataDir}: ${(error as Error).message}`);
  }
}

/** Aborted by the first SIGINT or SIGTERM. A second of the same kind ends the process at once. */
export function shutdownSignal(): AbortSignal {
  const shutdown = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"])
    process.once(name, () => shutdown.abort(new UsageError(`stopped by ${name}`)));
  return shutdown.signal;
}

/** Runs a service until it is told to stop. */
export async function runUntilStopped(
  start: () => Promise<{ readonly stop: () => Promise<void> }>,
): Promise<never> {
  const signal = shutdownSignal();
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const service = await start();
  await stopped;
  await service.stop();
  // A queue that is still trying to reach Redis would keep the process alive.
  process.exit(0);
}
