import type { Redis } from "ioredis";
import { execute, milliseconds } from "./connection.js";
import { keys } from "./keys.js";

/** A render worker that has been silent for this long is taken to be gone. */
const SILENCE_MS = 5000;

export async function noteRenderer(redis: Redis, identity: string, name: string): Promise<void> {
  const key = keys.renderers(identity);
  const now = milliseconds(await redis.time());
  await execute(
    redis
      .multi()
      .zadd(key, now, name)
      .zremrangebyscore(key, 0, now - SILENCE_MS)
      .pexpire(key, SILENCE_MS),
  );
}

export async function forgetRenderer(redis: Redis, identity: string, name: string): Promise<void> {
  await redis.zrem(keys.renderers(identity), name);
}

export function countRenderers(redis: Redis, identity: string): Promise<number> {
  return redis.zcard(keys.renderers(identity));
}
