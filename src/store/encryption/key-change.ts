import type { Redis } from "ioredis";
import { NO_EXTRA } from "../inventory.js";
import { keys } from "../keys.js";
import { EVENT_KINDS } from "../reporting/events.js";
import { discardRun } from "../runs.js";
import { listScopes } from "../scopes.js";
import { runScript } from "../script.js";
import { checkStoreKey, readKeysInUse } from "./key-in-force.js";
import { keyIdOf, vault } from "./vault.js";

const MANIFEST_NAME = /(?<="manifest":")[^"]+/g;
const FIELDS_AT_ONCE = 200;

/**
 * Puts this process's first key in force, and moves the store to it. Call it once the config is in force, and
 * before fetching. It can be cut short and repeated. The key is part of a config's identity, so the next run
 * of each scope replaces the rest: records, the index, listings and causes.
 */
export async function startKeyChange(redis: Redis): Promise<void> {
  const { id } = vault();
  await redis.hsetnx(keys.meta, "key", id);
  const { inForce, former } = await checkStoreKey(redis);
  if (inForce !== id) {
    // They belong to the config before, so they can never publish.
    for (const run of await redis.hkeys(keys.runs)) await discardRun(redis, run);
    const others = [inForce, ...former].filter((other) => other !== id);
    await redis.hset(keys.meta, { key: id, "former-keys": others.join(" ") });
  } else if (former.length === 0) return;
  await reseal(redis);
}

/** Lets go of the former keys once every scope has published under the new one. Returns whether it did. */
export async function finishKeyChange(redis: Redis, identity: string): Promise<boolean> {
  const { inForce, former } = await readKeysInUse(redis);
  if (former.length === 0 || inForce !== vault().id) return false;
  if ((await scopesNotUnder(redis, identity)).length > 0) return false;
  // Again, for what a command wrote just as the key changed.
  await reseal(redis);
  await redis.hdel(keys.meta, "former-keys");
  return true;
}

export async function scopesNotUnder(redis: Redis, identity: string | null): Promise<string[]> {
  const scopes = await listScopes(redis);
  const publishers = await Promise.all(
    scopes.map((scope) => redis.hget(keys.of(scope, "state"), "identity")),
  );
  return scopes.filter((_scope, n) => (publishers[n] ?? identity) !== identity);
}

async function reseal(redis: Redis): Promise<void> {
  const sealer = vault();
  const again = (place: string, stored: string) =>
    keyIdOf(stored) === sealer.id ? stored : sealer.seal(place, sealer.open(place, stored));
  const renameManifests = (json: string) => json.replace(MANIFEST_NAME, (name) => sealer.rename(name));

  // Blobs before the manifests that list them, and those before the snapshots that name them.
  await moveContent(redis, keys.blobs, "blob");
  await moveContent(redis, keys.manifests, "manifest");
  await rewriteHash(redis, keys.pins, renameManifests);
  const borrowed = await redis.zrange(keys.borrowed, "0", "-1");
  await replace(redis, keys.borrowed, borrowed, renameManifests);
  for (const scope of await listScopes(redis)) {
    await rewriteHash(redis, keys.of(scope, "state"), renameManifests);
    await rewriteList(redis, keys.of(scope, "versions"), renameManifests);
    await rewriteList(redis, keys.of(scope, "history"), (run) => again("run", run));
    await rewriteList(redis, keys.of(scope, "past-failures"), (report) => again("report", report));
  }

  await rewriteHash(redis, keys.inventory, (grains, minion) => again(`grains ${minion}`, grains));
  await rewriteHash(redis, keys.extras, (extra, minion) =>
    extra === NO_EXTRA ? extra : again(`extra ${minion}`, extra),
  );
  await rewriteHash(redis, keys.seeded, (seed, minion) => again(`seed ${minion}`, seed));
  await rewriteHash(redis, keys.commits, (commit) => again("commit", commit));
  for (const kind of EVENT_KINDS)
    await rewriteList(redis, keys.events(kind), (event) => again("event", event));
}

async function moveContent(redis: Redis, hash: string, kind: "blob" | "manifest"): Promise<void> {
  const sealer = vault();
  for (const name of await redis.hkeys(hash)) {
    const stored = keyIdOf(name) !== sealer.id && (await redis.hgetBuffer(hash, name));
    if (!stored) continue;
    const place = `${kind} ${sealer.contentIdOf(name)}`;
    const content = sealer.sealBytes(place, sealer.openBytes(place, keyIdOf(name), stored));
    await runScript(redis, "replace", [hash, name, stored, sealer.rename(name), content]);
  }
}

type Rewrite = (stored: string, field: string) => string;

async function rewriteHash(redis: Redis, hash: string, rewrite: Rewrite): Promise<void> {
  for await (const page of redis.hscanStream(hash, { count: FIELDS_AT_ONCE })) {
    const flat = page as string[];
    const changes: string[] = [];
    for (let n = 0; n < flat.length; n += 2) {
      const [field, stored] = [flat[n] as string, flat[n + 1] as string];
      const value = rewrite(stored, field);
      if (value !== stored) changes.push(field, stored, field, value);
    }
    if (changes.length > 0) await runScript(redis, "replace", [hash, ...changes]);
  }
}

async function rewriteList(redis: Redis, list: string, rewrite: (stored: string) => string): Promise<void> {
  await replace(redis, list, await redis.lrange(list, 0, -1), rewrite);
}

async function replace(
  redis: Redis,
  key: string,
  items: readonly string[],
  rewrite: (stored: string) => string,
): Promise<void> {
  const changes = items.flatMap((stored) => {
    const value = rewrite(stored);
    return value === stored ? [] : ["", stored, "", value];
  });
  if (changes.length > 0) await runScript(redis, "replace", [key, ...changes]);
}
