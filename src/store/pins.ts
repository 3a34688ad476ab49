import type { Redis } from "ioredis";
import { keys, scopeName, scopeNamed } from "./keys.js";
import { readAtOneMoment } from "./redis/commands.js";
import { counted, runScript } from "./script.js";
import { manifestIdsOf, type StoredSnapshot } from "./trees.js";

/** Keeps a scope on a snapshot, whatever its sources do. */
export interface Pin {
  readonly action: "pin" | "rollback";
  readonly actor: string;
  readonly at: string;
  readonly reason: string | null;
  readonly snapshot: StoredSnapshot;
  /** The run that published the snapshot, if one did. A second rollback goes on from there. */
  readonly run: number | undefined;
}

/** By scope. Null stands for a scope that is compiled ahead and has no pin. */
export type Pins = ReadonlyMap<string, Pin | null>;

export function parsePins(pins: Record<string, string>, scopes: Record<string, string>): Pins {
  const ahead = Object.keys(scopes).filter((scope) => scopes[scope] === "ahead");
  return new Map<string, Pin | null>([
    ...ahead.map((scope) => [scope, null] as const),
    ...Object.entries(pins).map(([scope, pin]) => [scope, JSON.parse(pin) as Pin] as const),
  ]);
}

/**
 * A minion that also sends a saltenv, or names the only pillarenv, is served from an on-demand scope. With
 * the same trees, that is another name for the scope given here, and must share its rollbacks and holds.
 */
export function leaderOf(pins: Pins, scope: string): string | undefined {
  const names = [scope, scopeName({ pillarenv: scopeNamed(scope).pillarenv }), scopeName({})];
  const leader = names.find((name) => pins.has(name));
  return leader === scope ? undefined : leader;
}

export function pinFor(pins: Pins, scope: string, trees: readonly string[]): Pin | undefined {
  const leader = leaderOf(pins, scope);
  const pin = pins.get(leader ?? scope);
  return pin && (leader === undefined || trees.every((tree) => tree in pin.snapshot)) ? pin : undefined;
}

/** Borrow the snapshot first, so that its files cannot be collected before the pin keeps them. */
export async function setPin(redis: Redis, scope: string, pin: Pin): Promise<void> {
  await runScript(redis, "set-pin", [scope, JSON.stringify(pin)]);
}

/** Returns whether the scope had a pin of its own. */
export async function removePin(redis: Redis, scope: string): Promise<boolean> {
  return (await runScript(redis, "set-pin", [scope, ""])) === 1;
}

/** Every pin by its scope, as of one change. */
export interface PinSet {
  /** When a pin was last set or removed, or 0. */
  readonly changedAt: number;
  readonly pins: readonly (readonly [scope: string, pin: Pin])[];
}

export async function pinsChangedAt(redis: Redis): Promise<number> {
  return Number(await redis.hget(keys.meta, "pins-changed-at"));
}

export async function readPins(redis: Redis): Promise<PinSet> {
  const [, changedAt, pins] = await readAtOneMoment<[string | null, Record<string, string>]>(redis, (reads) =>
    reads.hget(keys.meta, "pins-changed-at").hgetall(keys.pins),
  );
  return {
    changedAt: Number(changedAt),
    pins: Object.entries(pins).map(([scope, pin]) => [scope, JSON.parse(pin) as Pin]),
  };
}

/** Upload their files first. Returns false if Redis knows of a change that is as late. */
export async function restorePins(redis: Redis, { changedAt, pins }: PinSet): Promise<boolean> {
  const manifests = pins.flatMap(([, { snapshot }]) => manifestIdsOf(snapshot));
  const fields = pins.flatMap(([scope, pin]) => [scope, JSON.stringify(pin)]);
  return (
    (await runScript(redis, "restore-pins", [changedAt, ...counted(manifests), ...counted(fields)])) === 1
  );
}
