// Where each minion asks. One with no entry here has never asked, and counts in every environment that has it.
import type { Asks } from "../release/asks.js";
import { keys } from "./keys.js";
import { chunks } from "./redis/commands.js";
import { readFields, scanHash } from "./scan.js";
import { counted, fieldIs, type Guard, runScript, type Step } from "./script.js";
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

export async function readAsks(store: Store, minions: readonly string[]): Promise<Map<string, Asks>> {
  return parseAsks(await readFields(store, keys.asks, minions));
}

export async function readAllAsks(store: Store): Promise<Map<string, Asks>> {
  return parseAsks(await scanHash(store, keys.asks));
}

function parseAsks(stored: ReadonlyMap<string, string>): Map<string, Asks> {
  return new Map([...stored].map(([minion, text]) => [minion, JSON.parse(text) as Asks]));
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
    const { script, args } = putAsksStep(slice, { areComing });
    overtaken.push(...(await runScript<string[]>(store, script, args)));
  }
  return overtaken;
}

export function putAsksStep(
  changes: readonly AskChange[],
  { areComing }: { readonly areComing: boolean },
): Step {
  const args = changes.flatMap(({ minion, before, after, isNews, pendingIn, joins }) => [
    minion,
    before ? JSON.stringify(before) : "",
    JSON.stringify(after),
    Number(isNews),
    ...counted(pendingIn),
    ...counted(joins),
  ]);
  return { script: "put-asks", args: [Number(areComing), ...args] };
}

function mostSteps(changes: readonly AskChange[]): number {
  return Math.max(...changes.map(({ pendingIn }) => pendingIn.length));
}
