import type { Redis } from "ioredis";
import { keys, scopeName, scopeNamed } from "./keys.js";
import { runScript } from "./script.js";
import type { StoredSnapshot } from "./trees.js";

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
  return (await redis.hdel(keys.pins, scope)) === 1;
}
