import type { Redis } from "ioredis";
import { keys } from "./keys.js";
import { runScript } from "./script.js";

/** A render worker that has been silent for this long is taken to be gone. */
const SILENCE_MS = 5000;

export async function noteRenderer(redis: Redis, identity: string, name: string): Promise<void> {
  await runScript(redis, "note-renderer", [keys.renderers(identity), name, SILENCE_MS]);
}

export async function forgetRenderer(redis: Redis, identity: string, name: string): Promise<void> {
  await redis.zrem(keys.renderers(identity), name);
}

export function countRenderers(redis: Redis, identity: string): Promise<number> {
  return redis.zcard(keys.renderers(identity));
}
