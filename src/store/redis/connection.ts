import { Redis } from "ioredis";
import { UsageError } from "../../values/usage-error.js";
import { redisOptions } from "./url.js";

const SILENCE_MS = 30_000;
/** So that a connection which only listens learns that its server's machine has gone. */
export const KEEP_ALIVE_MS = 10_000;

/**
 * Fails at once if Redis cannot be reached. A connection that is lost later comes back by itself, and
 * commands fail meanwhile, so that callers report the outage and do not hang on it.
 */
export async function connect(url: string): Promise<Redis> {
  const options = redisOptions(url);
  let connected = false;
  const retryStrategy = (attempt: number) => (connected ? Math.min(attempt * 100, 1000) : null);
  const redis = new Redis({
    ...options,
    lazyConnect: true,
    // The check uses INFO, which a minion's user may not.
    enableReadyCheck: false,
    maxRetriesPerRequest: 2,
    connectTimeout: 5000,
    socketTimeout: SILENCE_MS,
    // While no Sentinel names a master, nothing else ends a command's wait.
    commandTimeout: SILENCE_MS,
    // A script whose answer was lost may have run, and most must not run twice.
    autoResendUnfulfilledCommands: false,
    keepAlive: KEEP_ALIVE_MS,
    disconnectTimeout: 0,
    retryStrategy,
    sentinelRetryStrategy: retryStrategy,
    reconnectOnError: (error) => error.message.startsWith("READONLY"),
  });
  let cause: Error | undefined;
  redis.on("error", (error: Error) => (cause ??= error));
  const giveUp = setTimeout(() => {
    cause ??= new Error("it does not answer");
    redis.disconnect();
  }, 10_000);
  try {
    await redis.connect();
    // A Redis that cannot write to its disk refuses PING, and still answers reads.
    await redis.ping().catch((error: Error) => {
      if (!error.message.startsWith("MISCONF")) throw error;
    });
    if (cause) throw cause;
  } catch (error) {
    redis.disconnect();
    const place = options.path ?? options.name ?? `${options.host}:${options.port}`;
    const reason: NodeJS.ErrnoException = cause ?? (error as Error);
    const why = inOurWords(reason.message) || reason.code;
    throw new UsageError(`cannot use Redis at ${place}: ${why}`);
  } finally {
    clearTimeout(giveUp);
  }
  connected = true;
  return redis;
}

function inOurWords(message: string): string {
  if (message.startsWith("NOAUTH")) return "it needs a password, and was given none (NOAUTH)";
  // Redis quotes the arguments of a command that it does not know, such as a renamed AUTH.
  return message.replace(/, with args.*/s, "");
}
