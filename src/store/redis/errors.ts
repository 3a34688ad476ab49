import { type Redis, ReplyError } from "ioredis";
import { UsageError } from "../../values/usage-error.js";

/** Whether the Redis user may not run the command. */
export function isForbidden(error: unknown): boolean {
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
