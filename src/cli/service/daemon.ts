import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { destination, type Logger, levels, pino, stdTimeFunctions } from "pino";
import { UsageError } from "../../values/usage-error.js";
import { DEFAULT_LISTEN } from "../commands/options.js";

const MOST_DEFAULT_JOBS = 8;
const MOST_UNWRITTEN_BYTES = 1024 * 1024;
const DRAIN_SECONDS = 10;

export function defaultJobs(): number {
  return Math.min(availableParallelism(), MOST_DEFAULT_JOBS);
}

/** JSON lines on stderr. */
export function createLog(defaultLevel = "info"): Logger {
  const level = process.env.PILLARLINE_LOG_LEVEL || defaultLevel;
  const known = [...Object.keys(levels.values), "silent"];
  if (!known.includes(level)) throw new UsageError(`PILLARLINE_LOG_LEVEL must be one of ${known.join(", ")}`);
  const formatters = { level: (label: string) => ({ level: label }) };
  // A log on a full disk loses lines, and must not take the service with it.
  const stderr = destination({ dest: 2, sync: true, maxLength: MOST_UNWRITTEN_BYTES }).on("error", () => {});
  return pino({ level, formatters, timestamp: stdTimeFunctions.isoTime }, stderr);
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

/** Runs a service until it is told to stop. It is safe to end at any point, so a stop that hangs is cut short. */
export async function runUntilStopped(
  start: () => Promise<{ readonly stop: () => Promise<void> }>,
): Promise<never> {
  const signal = shutdownSignal();
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  void stopped.then(async () => {
    await sleep(DRAIN_SECONDS * 1000);
    console.error(`pillarline: still busy after ${DRAIN_SECONDS} s, so stopping at once`);
    process.exit(0);
  });
  const service = await start();
  await stopped;
  await service.stop();
  // A queue that is still trying to reach Redis would keep the process alive.
  process.exit(0);
}
