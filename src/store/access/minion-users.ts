import { hash, randomBytes } from "node:crypto";
import type { Redis } from "ioredis";
import { encodePart, keys } from "../keys.js";

const READ_COMMANDS = ["+hgetall", "+multi", "+exec", "+time", "+ping", "+select"];

function userOf(minion: string): string {
  return `pillarline-minion-${encodePart(minion)}`;
}

function setUser(redis: Redis, minion: string, passwordHash: string): Promise<unknown> {
  const readable = [keys.record(minion, "*"), keys.environment("*")].map((pattern) => `%R~${pattern}`);
  const rules = ["reset", "resetchannels", "on", `#${passwordHash}`, ...readable, ...READ_COMMANDS];
  return redis.call("ACL", "SETUSER", userOf(minion), ...rules);
}

/** A server without an ACL file cannot save users. `restoreMinionUsers` brings them back there. */
async function saveUsers(redis: Redis): Promise<void> {
  await redis.acl("SAVE").catch((error: Error) => {
    if (!error.message.includes("not configured to use an ACL file")) throw error;
  });
}

/** Makes a user who can read this minion's records and nothing else, replacing any earlier one. */
export async function createMinionUser(
  redis: Redis,
  minion: string,
): Promise<{ username: string; password: string }> {
  const password = randomBytes(32).toString("hex");
  const passwordHash = hash("sha256", password);
  await setUser(redis, minion, passwordHash);
  await redis.hset(keys.users, minion, passwordHash);
  await saveUsers(redis);
  return { username: userOf(minion), password };
}

export async function removeMinionUsers(redis: Redis, minions: readonly string[]): Promise<void> {
  const withUsers = new Set(await redis.hkeys(keys.users));
  const removed = minions.filter((minion) => withUsers.has(minion));
  for (const minion of removed) {
    await redis.acl("DELUSER", userOf(minion));
    await redis.hdel(keys.users, minion);
  }
  if (removed.length > 0) await saveUsers(redis);
}

/** Redis neither replicates users nor keeps them with its data, so a restart or a failover can lose them. */
export async function restoreMinionUsers(redis: Redis): Promise<void> {
  const wanted = Object.entries(await redis.hgetall(keys.users));
  if (wanted.length === 0) return;
  const present = new Set(await redis.acl("USERS"));
  const missing = wanted.filter(([minion]) => !present.has(userOf(minion)));
  await Promise.all(missing.map(([minion, passwordHash]) => setUser(redis, minion, passwordHash)));
}
