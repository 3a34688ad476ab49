// Where each minion asks. One with no entry here has never asked, and counts in every environment that has it.
import type { Asks } from "../release/asks.js";
import { keys } from "./keys.js";
import { chunks } from "./redis/commands.js";
import { scanHash } from "./scan.js";
import { counted, fieldIs, type Guard, runScript } from "./script.js";
import type { Store } from "./store.js";

const MINIONS_AT_ONCE = 250;

export interface AskChange {
  readonly minion: string;
  readonly before: Asks | undefined;
  readonly after: Asks;
  /** Whether more than its times differs, which the backup must then have. */
  readonly isNews: boolean;
  /** The environments in which it must be compiled again. */
  readonly pendingIn: readonly string[];
  /** The on-demand environments that are to have it from now on. */
  readonly joins: readonly string[];
}

export async function readAsks({ redis }: Store, minions: readonly string[]): Promise<Map<string, Asks>> {
  const found = new Map<string, Asks>();
  for (const slice of chunks(minions, 4 * MINIONS_AT_ONCE)) {
    for (const [n, text] of (await redis.hmget(keys.asks, ...slice)).entries())
      if (text) found.set(slice[n] as string, JSON.parse(text) as Asks);
  }
  return found;
}

export async function readAllAsks(store: Store): Promise<Map<string, Asks>> {
  const stored = [...(await scanHash(store, keys.asks))];
  return new Map(stored.map(([minion, text]) => [minion, JSON.parse(text) as Asks]));
}

export function asksAre(minion: string, asks: Asks | undefined): Guard {
  return fieldIs(keys.asks, minion, JSON.stringify(asks));
}

/**
 * Returns the minions whose asks were no longer `before`. One that is not in the inventory is skipped, unless it is
 * about to be added.
 */
export async function writeAsks(
  store: Store,
  changes: readonly AskChange[],
  { areComing = false } = {},
): Promise<string[]> {
  const overtaken: string[] = [];
  const steps = Math.max(1, ...chunks(changes, MINIONS_AT_ONCE).map(mostSteps));
  for (const slice of chunks(changes, Math.ceil(MINIONS_AT_ONCE / steps))) {
    const args = slice.flatMap(({ minion, before, after, isNews, pendingIn, joins }) => [
      minion,
      before ? JSON.stringify(before) : "",
      JSON.stringify(after),
      Number(isNews),
      ...counted(pendingIn),
      ...counted(joins),
    ]);
    overtaken.push(...(await runScript<string[]>(store, "put-asks", [Number(areComing), ...args])));
  }
  return overtaken;
}

function mostSteps(changes: readonly AskChange[]): number {
  return Math.max(...changes.map(({ pendingIn }) => pendingIn.length));
}
