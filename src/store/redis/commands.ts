import { isDeepStrictEqual } from "node:util";
import type { ChainableCommander, Redis } from "ioredis";
import { isFull } from "./errors.js";

/** The reply to HGETALL. */
export type Hash = Record<string, string>;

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
