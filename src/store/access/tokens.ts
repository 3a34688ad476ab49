import { hash, randomBytes } from "node:crypto";
import type { Redis } from "ioredis";
import { keys } from "../keys.js";
import { removeMinionUsers } from "./minion-users.js";

export type TokenRole = "admin" | "adapter" | "viewer";
export type Grant = { readonly role: TokenRole } | { readonly role: "minion"; readonly minion: string };
export type IssuedToken = Grant & { readonly id: string };

const ID_LENGTH = 12;

/**
 * Tokens are stored and looked up by this hash alone. How long a look-up takes can then tell a caller
 * nothing about a real token.
 */
export function hashToken(token: string): string {
  return hash("sha256", token);
}

export function tokenId(token: string): string {
  return hashToken(token).slice(0, ID_LENGTH);
}

export function newToken(): string {
  return `plt_${randomBytes(32).toString("base64url")}`;
}

export async function issueToken(redis: Redis, grant: Grant): Promise<IssuedToken & { token: string }> {
  const token = newToken();
  const hashed = hashToken(token);
  await redis.hset(keys.tokens, hashed, JSON.stringify(grant));
  return { id: hashed.slice(0, ID_LENGTH), ...grant, token };
}

export async function findGrant(redis: Redis, token: string): Promise<Grant | undefined> {
  const stored = await redis.hget(keys.tokens, hashToken(token));
  return stored ? (JSON.parse(stored) as Grant) : undefined;
}

async function storedTokens(redis: Redis): Promise<[hashed: string, token: IssuedToken][]> {
  return Object.entries(await redis.hgetall(keys.tokens)).map(([hashed, grant]) => [
    hashed,
    { id: hashed.slice(0, ID_LENGTH), ...(JSON.parse(grant) as Grant) },
  ]);
}

export async function listTokens(redis: Redis): Promise<IssuedToken[]> {
  return (await storedTokens(redis)).map(([, token]) => token).sort((a, b) => a.id.localeCompare(b.id));
}

/** Revoking a minion's token removes its Redis user too. Returns whether there was such a token. */
export async function revokeToken(redis: Redis, id: string): Promise<boolean> {
  const [hashed, token] = (await storedTokens(redis)).find(([, stored]) => stored.id === id) ?? [];
  if (!hashed || !token) return false;
  if (token.role === "minion") await removeMinionUsers(redis, [token.minion]);
  await redis.hdel(keys.tokens, hashed);
  return true;
}

export async function revokeMinions(redis: Redis, minions: readonly string[]): Promise<void> {
  if (minions.length === 0) return;
  await removeMinionUsers(redis, minions);
  const revoked = new Set(minions);
  for (const [hashed, token] of await storedTokens(redis)) {
    if (token.role === "minion" && revoked.has(token.minion)) await redis.hdel(keys.tokens, hashed);
  }
}
