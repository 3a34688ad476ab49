import { isIP } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { type ChainableCommander, Redis, type RedisOptions, ReplyError } from "ioredis";
import { UsageError } from "../values/usage-error.js";
import { FORMAT, keys } from "./keys.js";

const OLDEST_REDIS = 7;
const SENTINEL_PORT = 26379;
const SILENCE_MS = 30_000;
/** So that a connection which only listens learns that its server's machine has gone. */
export const KEEP_ALIVE_MS = 10_000;

/** Reads redis://, rediss://, unix:// (or a bare path) and redis[s]+sentinel://host:port,host:port/name[/db]. */
export function redisOptions(text: string): RedisOptions {
  if (text.startsWith("/")) return { path: text };
  const [, scheme, login = "", hosts = "", rest = ""] =
    /^([a-z+]+):\/\/([^/]*@)?([^/?]*)(.*)$/.exec(text) ?? [];
  try {
    const url = new URL(`redis://${login}host${rest}`);
    const path = url.pathname.split("/").slice(1).map(decodeURIComponent);
    const shared = (db = "") => ({
      username: decodeURIComponent(url.username) || undefined,
      password: decodeURIComponent(url.password) || undefined,
      db: Number(BigInt(url.searchParams.get("db") ?? db)),
    });
    switch (scheme) {
      case "redis":
        return { ...shared(path[0]), ...address(hosts, 6379) };
      case "rediss": {
        const { host, port } = address(hosts, 6379);
        // Node sends no server name unless told to, and proxies route by it.
        return { ...shared(path[0]), host, port, tls: isIP(host) ? {} : { servername: host } };
      }
      case "unix":
        return { ...shared(), path: decodeURIComponent(url.pathname) };
      case "redis+sentinel":
      case "rediss+sentinel":
        return {
          ...(scheme === "rediss+sentinel" && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true }),
          // Not in the URL, which is copied into the configs of masters and minions.
          sentinelUsername: process.env.PILLARLINE_SENTINEL_USERNAME,
          sentinelPassword: process.env.PILLARLINE_SENTINEL_PASSWORD,
          ...shared(path[1]),
          name: path[0],
          sentinels: hosts.split(",").map((host) => address(host, SENTINEL_PORT)),
          // An old master that is frozen, or has yet to hear of the failover, closes no connection.
          failoverDetector: true,
          sentinelCommandTimeout: 2000,
        };
    }
  } catch {
    // The parser's own message would quote the password.
  }
  throw new UsageError("REDIS_URL is not a redis://, rediss://, unix:// or redis+sentinel:// URL");
}

function address(text: string, defaultPort: number): { host: string; port: number } {
  const { hostname, port } = new URL(`redis://${text}`);
  return { host: hostname.replace(/^\[|\]$/g, "") || "127.0.0.1", port: Number(port || defaultPort) };
}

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
    // Redis quotes the arguments of a command that it does not know, such as a renamed AUTH.
    const why = reason.message.replace(/, with args.*/s, "") || reason.code;
    throw new UsageError(`cannot use Redis at ${place}: ${why}`);
  } finally {
    clearTimeout(giveUp);
  }
  connected = true;
  return redis;
}

/** Refuses a server that could lose records silently, or whose data is not ours to understand. */
export async function checkServer(redis: Redis): Promise<void> {
  const field = await readServerInfo(redis);
  if (Number.parseInt(field("redis_version")) < OLDEST_REDIS) {
    throw new UsageError(
      `Redis ${field("redis_version")} is too old: version ${OLDEST_REDIS} or later is needed`,
    );
  }
  if (field("cluster_enabled") === "1") throw new UsageError("Redis Cluster is not supported: use Sentinel");
  const risk = evictionRisk(field);
  if (risk) throw new UsageError(risk);
  await checkStoredFormat(redis);
}

export type ServerInfo = (field: string) => string;

export async function readServerInfo(redis: Redis): Promise<ServerInfo> {
  const info = await redis.info();
  return (field) => new RegExp(`^${field}:(\\S+)`, "m").exec(info)?.[1] ?? "";
}

export function evictionRisk(info: ServerInfo): string | undefined {
  const policy = info("maxmemory_policy");
  if (policy === "noeviction") return undefined;
  return `Redis has maxmemory-policy ${policy}, which can drop records: set it to noeviction`;
}

export async function checkStoredFormat(redis: Redis): Promise<void> {
  checkFormat(await redis.hget(keys.meta, "format"));
}

export function checkFormat(stored: string | null | undefined): void {
  if (stored && Number(stored) !== FORMAT) {
    throw new UsageError(
      `Redis holds data in format ${stored}, and this version knows format ${FORMAT}: upgrade pillarline`,
    );
  }
}

/** Whether the Redis user may not run the command. */
export function isRefusal(error: unknown): boolean {
  return error instanceof Error && error.message.startsWith("NOPERM");
}

export function isFull(error: unknown): boolean {
  return (
    error instanceof Error && /\bOOM (command )?not allowed|flag is not set on the script/.test(error.message)
  );
}

/** Why work failed, for a status or a log. */
export function reasonFor(error: unknown): string {
  return isFull(error) ? "Redis is full: raise its maxmemory" : (error as Error).message;
}

/** Whether the error came of Redis being down, frozen, or not yet ready after a restart. */
export function isOutage(redis: Redis, { name, message }: Error): boolean {
  return redis.status !== "ready" || name === "AbortError" || /^(LOADING |Command timed out$)/.test(message);
}

/** Gives a failure of Redis itself one plain message, in place of a stack. */
export function explainRedisError(redis: Redis, error: unknown): unknown {
  if (error instanceof UsageError || !(error instanceof Error)) return error;
  if (isOutage(redis, error)) return new UsageError("the connection to Redis was lost");
  return error instanceof ReplyError
    ? new UsageError(`Redis refused a command: ${(error as Error).message}`)
    : error;
}

/** Runs a transaction and throws its first error, where ioredis would return it among the replies. */
export async function execute<Replies extends unknown[]>(transaction: ChainableCommander): Promise<Replies> {
  const replies = await transaction.exec().catch((error: Error & { previousErrors?: Error[] }) => {
    throw error.previousErrors?.[0] ?? error;
  });
  return (replies ?? []).map(([error, reply]) => {
    if (error) throw error;
    return reply;
  }) as Replies;
}

/**
 * Reads at one moment, and gives that moment before the replies. A Redis 7.0 that is full refuses every
 * transaction, so there it reads without one, until two readings agree.
 */
export async function readAtOneMoment<Replies extends unknown[]>(
  redis: Redis,
  addReads: (commands: ChainableCommander) => ChainableCommander,
): Promise<[now: number, ...Replies]> {
  const read = async (commands: ChainableCommander) => {
    const [time, ...replies] = await execute<[string[], ...Replies]>(addReads(commands.time()));
    return { now: milliseconds(time), replies };
  };
  let latest = await read(redis.multi()).catch((error: unknown) => {
    if (!isFull(error)) throw error;
  });
  for (let earlier; !latest; ) {
    const next = await read(redis.pipeline());
    if (isDeepStrictEqual(next.replies, earlier)) latest = next;
    earlier = next.replies;
  }
  return [latest.now, ...latest.replies];
}

/** Converts the reply to TIME. */
export function milliseconds([seconds, microseconds]: readonly (string | number)[]): number {
  return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
}

/** Splits a long list, so that no one command holds Redis up. */
export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) =>
    items.slice(n * size, (n + 1) * size),
  );
}
