import type { Redis } from "ioredis";
import { UsageError } from "../../values/usage-error.js";
import { checkStoredFormat } from "../format.js";

const OLDEST_REDIS = 7;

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
