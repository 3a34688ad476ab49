import { hash, randomBytes } from "node:crypto";
import { UsageError } from "../../values/usage-error.js";
import { type Cipher, keyIdOf, NO_KEY } from "../encryption/cipher.js";
import { requireKeyInForce } from "../encryption/key-in-force.js";
import { keys } from "../keys.js";
import { chunks } from "../redis/commands.js";
import { scanHash } from "../scan.js";
import { type Command, compareAndSet } from "../script.js";
import type { Store } from "../store.js";
import { changeAccess } from "./changes.js";
import { removeMinionUsers } from "./minion-users.js";

export type TokenRole = "admin" | "adapter" | "viewer" | "inventory";
export type Grant = ({ readonly role: TokenRole } | { readonly role: "minion"; readonly minion: string }) & {
  /** Whose it is, for events. */
  readonly name?: string | undefined;
};
export type IssuedToken = Grant & { readonly id: string };
/** A token's hash, and its grant as JSON. */
export type StoredToken = readonly [hashed: string, grant: string];

const ID_LENGTH = 12;
const TOKENS_AT_ONCE = 500;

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

/** A signature is the grant sealed for this token, which takes the store key. */
function sign(cipher: Cipher, [hashed, grant]: StoredToken): Command {
  if (cipher.id === NO_KEY) return ["HDEL", keys.signatures, hashed];
  return ["HSET", keys.signatures, hashed, cipher.seal(`token ${hashed}`, grant)];
}

function isSigned(
  cipher: Cipher,
  [hashed, grant]: StoredToken,
  signature: string | null | undefined,
): boolean {
  if (cipher.id === NO_KEY) return true;
  if (!signature || keyIdOf(signature) === NO_KEY) return false;
  try {
    return cipher.open(`token ${hashed}`, signature) === grant;
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}

export function putToken(cipher: Cipher, token: StoredToken): Command[] {
  return [["HSET", keys.tokens, ...token], sign(cipher, token)];
}

export function dropToken([hashed]: StoredToken): Command[] {
  return [keys.tokens, keys.signatures].map((tokens) => ["HDEL", tokens, hashed]);
}

export async function issueToken(store: Store, grant: Grant): Promise<IssuedToken & { token: string }> {
  const token = newToken();
  await requireKeyInForce(store);
  await changeAccess(store, putToken(store.cipher, [hashToken(token), JSON.stringify(grant)]));
  return { id: tokenId(token), ...grant, token };
}

/** With a store key, a token that it did not sign is unknown. */
export async function findGrant({ redis, cipher }: Store, token: string): Promise<Grant | undefined> {
  const hashed = hashToken(token);
  const [grant, signature] = await Promise.all([
    redis.hget(keys.tokens, hashed),
    redis.hget(keys.signatures, hashed),
  ]);
  return grant && isSigned(cipher, [hashed, grant], signature) ? (JSON.parse(grant) as Grant) : undefined;
}

export async function readTokens(store: Store): Promise<StoredToken[]> {
  return [...(await scanHash(store, keys.tokens))];
}

export async function readSignedTokens(store: Store): Promise<StoredToken[]> {
  const tokens = await readTokens(store);
  const signatures = await scanHash(store, keys.signatures);
  return tokens.filter((token) => isSigned(store.cipher, token, signatures.get(token[0])));
}

export async function signTokens(store: Store, tokens: readonly StoredToken[]): Promise<void> {
  for (const slice of chunks(tokens, TOKENS_AT_ONCE))
    await compareAndSet(
      store,
      [],
      slice.map((token) => sign(store.cipher, token)),
    );
}

/** Moves the signatures to the key that writes. */
export async function resignTokens(store: Store): Promise<void> {
  await signTokens(store, await readSignedTokens(store));
}

export function describeToken([hashed, grant]: StoredToken): IssuedToken {
  return { id: hashed.slice(0, ID_LENGTH), ...(JSON.parse(grant) as Grant) };
}

/** The API refuses one that is `unsigned`. */
export async function listTokens(store: Store): Promise<(IssuedToken & { unsigned?: true })[]> {
  const signed = new Map(await readSignedTokens(store));
  return (await readTokens(store))
    .map((token) => ({ ...describeToken(token), ...(!signed.has(token[0]) && { unsigned: true as const }) }))
    .sort((a, b) => a.id.localeCompare(b.id));
}

/** Revoking a minion's token removes its Redis user too. Returns whether there was such a token. */
export async function revokeToken(store: Store, id: string): Promise<boolean> {
  const stored = (await readTokens(store)).find((token) => describeToken(token).id === id);
  if (!stored) return false;
  const token = describeToken(stored);
  if (token.role === "minion") await removeMinionUsers(store, [token.minion]);
  await changeAccess(store, dropToken(stored));
  return true;
}

export function isOfMinions(stored: StoredToken, minions: Pick<ReadonlySet<string>, "has">): boolean {
  const token = describeToken(stored);
  return token.role === "minion" && minions.has(token.minion);
}

export async function revokeMinionTokens(store: Store, minions: readonly string[]): Promise<void> {
  const revoked = new Set(minions);
  const tokens = (await readTokens(store)).filter((token) => isOfMinions(token, revoked));
  for (const slice of chunks(tokens, TOKENS_AT_ONCE)) await changeAccess(store, slice.flatMap(dropToken));
}

export async function revokeMinions(store: Store, minions: readonly string[]): Promise<void> {
  if (minions.length === 0) return;
  await removeMinionUsers(store, minions);
  await revokeMinionTokens(store, minions);
}
