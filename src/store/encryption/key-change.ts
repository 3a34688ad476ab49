import { resignTokens } from "../access/tokens.js";
import { placeOfInputs } from "../inputs.js";
import { NO_EXTRA } from "../inventory.js";
import { keys } from "../keys.js";
import { chunks } from "../redis/commands.js";
import { EVENT_KINDS } from "../reporting/events.js";
import { discardRun } from "../runs.js";
import { listEnvironments } from "../environments.js";
import { listFailing } from "../fleet.js";
import { scanFields, scanHash } from "../scan.js";
import { compareAndSet, fieldIs, runScript } from "../script.js";
import { checkStoreKey, readKeysInUse } from "./key-in-force.js";
import { keyIdOf } from "./cipher.js";
import { LOG_PLACES, type Log, logKey } from "./sealed-list.js";
import { openRecord, type RecordHash, sealRecord } from "./sealed-record.js";
import type { Store } from "../store.js";

const MANIFEST_NAME = /(?<="manifest":")[^"]+/g;
const FIELDS_AT_ONCE = 200;

/**
 * Puts this process's first key in force, and moves the store to it. Call it once the config is in force and
 * no switch is under way. It can be cut short and repeated. The key is part of a config's digest, so the next run
 * of each environment replaces the rest: records, the index, listings and causes.
 */
export async function startKeyChange(store: Store): Promise<void> {
  const { id } = store.cipher;
  await store.redis.hsetnx(keys.meta, "key", id);
  const { inForce, former } = await checkStoreKey(store);
  if (inForce !== id) {
    // They belong to the config before, so they can never publish.
    for (const run of await store.redis.hkeys(keys.runs)) await discardRun(store, run);
    const others = [inForce, ...former].filter((other) => other !== id);
    await store.redis.hset(keys.meta, { key: id, "former-keys": others.join(" ") });
  } else if (former.length === 0) return;
  await reseal(store);
}

/** Lets go of the former keys once every environment has published under the new one. Returns whether it did. */
export async function finishKeyChange(store: Store, configDigest: string): Promise<boolean> {
  const { inForce, former } = await readKeysInUse(store);
  if (former.length === 0 || inForce !== store.cipher.id) return false;
  if ((await environmentsNotUnder(store, configDigest)).length > 0) return false;
  // Again, for what a command wrote just as the key changed.
  await reseal(store);
  await store.redis.hdel(keys.meta, "former-keys");
  return true;
}

export async function environmentsNotUnder(store: Store, configDigest: string | null): Promise<string[]> {
  const envs = await listEnvironments(store);
  const publishers = await Promise.all(
    envs.map((env) => store.redis.hget(keys.of(env, "state"), "identity")),
  );
  return envs.filter((_env, n) => (publishers[n] ?? configDigest) !== configDigest);
}

async function reseal(store: Store): Promise<void> {
  const { cipher } = store;
  const again = (place: string, stored: string) =>
    keyIdOf(stored) === cipher.id ? stored : cipher.seal(place, cipher.open(place, stored));
  const resealLog = (log: Log, name: string) =>
    rewriteList(store, logKey(log, name), (item) => again(LOG_PLACES[log], item));
  const renameManifests = (json: string) => json.replace(MANIFEST_NAME, (name) => cipher.rename(name));

  // Blobs before the manifests that list them, and those before the snapshots that name them.
  await moveContent(store, keys.blobs, "blob");
  await moveContent(store, keys.manifests, "manifest");
  await rewriteHash(store, keys.pins, renameManifests);
  const borrowed = await store.redis.zrange(keys.borrowed, "0", "-1");
  await replace(store, keys.borrowed, borrowed, renameManifests);
  for (const env of await listEnvironments(store)) {
    await rewriteHash(store, keys.of(env, "state"), renameManifests);
    await rewriteList(store, keys.of(env, "versions"), renameManifests);
    await resealLog("history", env);
    await resealLog("past-failures", env);
    await resealLastGood(store, env);
    // Its digests are under the old key, so no compile could bear them out.
    const recorded = [...(await scanHash(store, keys.of(env, "run-changes")))];
    const outdated = recorded.flatMap(([field, stored]) => (keyIdOf(stored) === cipher.id ? [] : field));
    for (const fields of chunks(outdated, FIELDS_AT_ONCE))
      await store.redis.hdel(keys.of(env, "run-changes"), ...fields);
    await rewriteHash(store, keys.of(env, "former-grains"), (grains) => again("changes", grains));
    await rewriteHash(store, keys.of(env, "inputs"), (inputs, minion) =>
      again(placeOfInputs(env, minion), inputs),
    );
  }

  await rewriteHash(store, keys.inventory, (grains, minion) => again(`grains ${minion}`, grains));
  await rewriteHash(store, keys.extras, (extra, minion) =>
    extra === NO_EXTRA ? extra : again(`extra ${minion}`, extra),
  );
  await rewriteHash(store, keys.seeded, (seed, minion) => again(`seed ${minion}`, seed));
  await rewriteHash(store, keys.commits, (commit) => again("commit", commit));
  for (const kind of EVENT_KINDS) await resealLog("events", kind);
  await resignTokens(store);
}

async function resealLastGood(store: Store, env: string): Promise<void> {
  const { redis, cipher } = store;
  for (const minion of await listFailing(store, env)) {
    const key = keys.lastGood(minion, env);
    const stored: RecordHash = await redis.hgetall(key);
    const record = keyIdOf(stored.sealed ?? "") !== cipher.id && openRecord(cipher, minion, env, stored);
    if (!record) continue;
    const fields = (Object.entries(sealRecord(cipher, minion, env, record)) as [string, string][]).flat();
    const guards = [fieldIs(key, "format", stored.format), fieldIs(key, "sealed", stored.sealed)];
    await compareAndSet(store, guards, [
      ["UNLINK", key],
      ["HSET", key, ...fields],
    ]);
  }
}

async function moveContent(store: Store, hash: string, kind: "blob" | "manifest"): Promise<void> {
  const { cipher } = store;
  for (const name of await scanFields(store, hash)) {
    const stored = keyIdOf(name) !== cipher.id && (await store.redis.hgetBuffer(hash, name));
    if (!stored) continue;
    const place = `${kind} ${cipher.contentIdOf(name)}`;
    const content = cipher.sealBytes(place, cipher.openBytes(place, keyIdOf(name), stored));
    await runScript(store, "replace", [hash, name, stored, cipher.rename(name), content]);
  }
}

type Rewrite = (stored: string, field: string) => string;

async function rewriteHash(store: Store, hash: string, rewrite: Rewrite): Promise<void> {
  for await (const page of store.redis.hscanStream(hash, { count: FIELDS_AT_ONCE })) {
    const flat = page as string[];
    const changes: string[] = [];
    for (let n = 0; n < flat.length; n += 2) {
      const [field, stored] = [flat[n] as string, flat[n + 1] as string];
      const value = rewrite(stored, field);
      if (value !== stored) changes.push(field, stored, field, value);
    }
    if (changes.length > 0) await runScript(store, "replace", [hash, ...changes]);
  }
}

async function rewriteList(store: Store, list: string, rewrite: (stored: string) => string): Promise<void> {
  await replace(store, list, await store.redis.lrange(list, 0, -1), rewrite);
}

async function replace(
  store: Store,
  key: string,
  items: readonly string[],
  rewrite: (stored: string) => string,
): Promise<void> {
  for (const slice of chunks(items, FIELDS_AT_ONCE)) {
    const changes = slice.flatMap((stored) => {
      const value = rewrite(stored);
      return value === stored ? [] : ["", stored, "", value];
    });
    if (changes.length > 0) await runScript(store, "replace", [key, ...changes]);
  }
}
