import type { Pin } from "../release/release.js";
import { manifestIdsOf, type StoredSnapshot } from "../release/snapshot.js";
import { DEFAULT_ENVIRONMENT, environmentName, environmentNamed, keys } from "./keys.js";
import { type Hash, readAtOneMoment } from "./redis/commands.js";
import { type Command, compareAndSet, fieldIs, type Guard } from "./script.js";
import { endRuns, NOTE_NEW_ROOT } from "./state.js";
import type { Store } from "./store.js";

/** By environment. Null stands for an environment that is compiled ahead and has no pin. */
export type Pins = ReadonlyMap<string, Pin | null>;

export function parsePins(pins: Hash, environments: Hash): Pins {
  const ahead = Object.keys(environments).filter((env) => environments[env] === "ahead");
  return new Map<string, Pin | null>([
    ...ahead.map((env) => [env, null] as const),
    ...Object.entries(pins).map(([env, pin]) => [env, JSON.parse(pin) as Pin] as const),
  ]);
}

/**
 * An on-demand environment that has the same trees as the one given here, and yet may give other pillars, must
 * share its rollbacks and holds.
 */
export function leaderOf(pins: Pins, env: string): string | undefined {
  const names = [env, environmentName({ pillarenv: environmentNamed(env).pillarenv }), DEFAULT_ENVIRONMENT];
  const leader = names.find((name) => pins.has(name));
  return leader === env ? undefined : leader;
}

export function pinFor(pins: Pins, env: string, trees: readonly string[]): Pin | undefined {
  const leader = leaderOf(pins, env);
  const pin = pins.get(leader ?? env);
  return pin && (leader === undefined || trees.every((tree) => tree in pin.snapshot)) ? pin : undefined;
}

export async function isPinned({ redis }: Store, env: string): Promise<boolean> {
  return (await redis.hexists(keys.pins, env)) === 1;
}

export function areFilesKept(snapshot: StoredSnapshot): Guard[] {
  return manifestIdsOf(snapshot).map((name) => ["HEXISTS", keys.manifests, name, "1"]);
}

/** Every pin by its environment, as of one change. */
export interface PinSet {
  /** When a pin was last set or removed, or 0. A time can be compared with a copy from before Redis was emptied. */
  readonly changedAt: number;
  readonly pins: readonly (readonly [env: string, pin: Pin])[];
}

export async function pinsChangedAt(store: Store): Promise<number> {
  return Number(await store.redis.hget(keys.meta, "pins-changed-at"));
}

export async function readPins(store: Store): Promise<PinSet> {
  const [, changedAt, pins] = await readAtOneMoment<[string | null, Hash]>(store.redis, (reads) =>
    reads.hget(keys.meta, "pins-changed-at").hgetall(keys.pins),
  );
  return {
    changedAt: Number(changedAt),
    pins: Object.entries(pins).map(([env, pin]) => [env, JSON.parse(pin) as Pin]),
  };
}

/**
 * Sets pins, or removes those that are null, in one step. Returns false if a guard does not hold, the files of a
 * pin are gone, or any pin has changed since `seenAt`.
 */
export function changePins(
  store: Store,
  changes: ReadonlyMap<string, Pin | null>,
  { seenAt, changedAt }: { readonly seenAt: number; readonly changedAt: number },
  guards: readonly Guard[] = [],
): Promise<boolean> {
  const writes = [...changes].flatMap(([env, pin]): Command[] => [
    pin ? ["HSET", keys.pins, env, JSON.stringify(pin)] : ["HDEL", keys.pins, env],
    ...endRuns(env),
  ]);
  return compareAndSet(
    store,
    [
      ...guards,
      fieldIs(keys.meta, "pins-changed-at", seenAt || null),
      ...[...changes.values()].flatMap((pin) => areFilesKept(pin?.snapshot ?? {})),
    ],
    [...writes, ["HSET", keys.meta, "pins-changed-at", changedAt], NOTE_NEW_ROOT],
  );
}

/** Upload their files first. Returns false if Redis knows of a change that is as late. */
export async function restorePins(store: Store, { changedAt, pins }: PinSet): Promise<boolean> {
  const current = await readPins(store);
  if (current.changedAt >= changedAt) return false;
  const changes = new Map<string, Pin | null>([
    ...current.pins.map(([env]) => [env, null] as const),
    ...pins,
  ]);
  if (await changePins(store, changes, { seenAt: current.changedAt, changedAt })) return true;
  if ((await pinsChangedAt(store)) >= changedAt) return false;
  throw new Error("the files of a pin were collected while it was being restored");
}
