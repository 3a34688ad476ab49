import { availableParallelism } from "node:os";
import { destination, type Logger, levels, pino, stdTimeFunctions } from "pino";
import { UsageError } from "../values/usage-error.js";
import { DEFAULT_LISTEN } from "./service-options.js";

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

export function parseAddress(listen: string): { host: string; port: number } {
  const [, ipv6, name, port] = /^(?:\[(.+)\]|([^:]+)):(\d{1,5})$/.exec(listen) ?? [];
  const host = ipv6 ?? name;
  if (host === undefined || Number(port) > 65_535) {
    throw new UsageError(`--listen must be HOST:PORT, such as ${DEFAULT_LISTEN}`);
  }
  return { host, port: Number(port) };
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
