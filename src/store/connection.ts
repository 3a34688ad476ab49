import { type ChainableCommander, Redis, type RedisOptions, ReplyError } from "ioredis";
import { UsageError } from "../values/usage-error.js";
import { FORMAT, keys } from "./keys.js";

const OLDEST_REDIS = 7;
const SENTINEL_PORT = 26379;

/** Reads redis://, rediss://, unix:// (or a bare path) and redis+sentinel://host:port,host:port/name[/db]. */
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
      case "rediss":
        return { ...shared(path[0]), ...address(hosts, 6379), tls: {} };
      case "unix":
        return { ...shared(), path: decodeURIComponent(url.pathname) };
      case "redis+sentinel":
        return {
          ...shared(path[1]),
          name: path[0],
          sentinels: hosts.split(",").map((host) => address(host, SENTINEL_PORT)),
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
    socketTimeout: 60_000,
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
    await redis.ping();
    if (cause) throw cause;
  } catch (error) {
    redis.disconnect();
    const place = options.path ?? options.name ?? `${options.host}:${options.port}`;
    const reason: NodeJS.ErrnoException = cause ?? (error as Error);
    throw new UsageError(`cannot use Redis at ${place}: ${reason.message || reason.code}`);
  } finally {
    clearTimeout(giveUp);
  }
  connected = true;
  return redis;
}

/** Refuses a server that could lose records silently, or whose data is not ours to understand. */
export async function checkServer(redis: Redis): Promise<void> {
  const info = await redis.info();
  const field = (name: string) => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1] ?? "";
  if (Number.parseInt(field("redis_version")) < OLDEST_REDIS) {
    throw new UsageError(
      `Redis ${field("redis_version")} is too old: version ${OLDEST_REDIS} or later is needed`,
    );
  }
  if (field("cluster_enabled") === "1") throw new UsageError("Redis Cluster is not supported: use Sentinel");
  if (field("maxmemory_policy") !== "noeviction") {
    throw new UsageError(
      `Redis has maxmemory-policy ${field("maxmemory_policy")}, which can drop records: set it to noeviction`,
    );
  }
  await checkStoredFormat(redis);
}

export async function checkStoredFormat(redis: Redis): Promise<void> {
  checkFormat(await redis.hget(keys.meta, "format"));
}

/** For a reader. A minion's user cannot read the store's format, and goes by that of its record. */
export async function checkReadableFormat(redis: Redis): Promise<void> {
  await checkStoredFormat(redis).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
  });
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

/** Gives a failure of Redis itself one plain message, in place of a stack. */
export function explainRedisError(redis: Redis, error: unknown): unknown {
  if (error instanceof UsageError || !(error instanceof Error)) return error;
  if (redis.status !== "ready") return new UsageError("the connection to Redis was lost");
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
