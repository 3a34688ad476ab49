import type { Redis } from "ioredis";
import { UsageError } from "../values/usage-error.js";
import { FORMAT, keys } from "./keys.js";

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
