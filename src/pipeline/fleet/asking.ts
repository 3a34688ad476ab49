// Keeps track of where minions ask, and keeps those environments ready for them.
import { type Asks, askedNames } from "../../release/asks.js";
import { type AskChange, readAsks, writeAsks } from "../../store/asks.js";
import { parseEntry, readEntries } from "../../store/entries.js";
import { listEveryone } from "../../store/fleet.js";
import { otherNamesIn, setNames } from "../../store/names.js";
import { isPinned } from "../../store/pins.js";
import { wakeFetchers } from "../../store/signals.js";
import type { EnvironmentView } from "../../store/view.js";
import type { Context } from "../setup.js";

/** A name that was pinned while it was an environment of its own stays one. */
export async function environmentFor({ store, names }: Context, name: string): Promise<string> {
  const env = names.environmentOf(name);
  return env === name || (await isPinned(store, name)) ? name : env;
}

export function withAsk(asks: Asks | undefined, name: string, now: number): Asks {
  return { home: asks?.home, at: { ...asks?.at, [name]: now } };
}

export interface AskTerms {
  /** An on-demand environment that is to have the minions from now on. */
  readonly joins?: string | undefined;
  /** They are about to be added to the inventory, and whoever does so wakes the fetchers. */
  readonly areComing?: boolean;
  /** What the caller has just read of them. It is read again only for those of whom it no longer holds. */
  readonly seen?: ReadonlyMap<string, Asks>;
}

/** `change` gives undefined to leave a minion as it is. */
export async function changeAsks(
  context: Context,
  minions: readonly string[],
  change: (asks: Asks | undefined, minion: string) => Asks | undefined,
  { joins, areComing = false, seen }: AskTerms = {},
): Promise<void> {
  const { store } = context;
  const touched = new Set<string>();
  for (let left = minions; left.length > 0; ) {
    const known = left === minions && seen ? seen : await readAsks(store, left);
    const changes: AskChange[] = [];
    for (const minion of left) {
      const before = known.get(minion);
      const after = change(before, minion);
      if (!after) continue;
      const isNews = before?.home !== after.home || String(askedNames(before)) !== String(askedNames(after));
      const pendingIn = isNews ? await findOutdated(context, minion, before, after) : [];
      changes.push({ minion, before, after, isNews, pendingIn, joins: joins === undefined ? [] : [joins] });
      for (const env of [...pendingIn, ...(isNews && joins !== undefined ? [joins] : [])]) touched.add(env);
    }
    left = await writeAsks(store, changes, { areComing });
  }
  if (touched.size > 0 && !areComing) await wakeFetchers(store, "run", [...touched]);
}

/** The environments in which the minion's entry rests on where it asked before. */
async function findOutdated(
  { store, names, ahead }: Context,
  minion: string,
  before: Asks | undefined,
  after: Asks,
): Promise<string[]> {
  const asked = [...askedNames(before), ...askedNames(after)].map((name) => names.environmentOf(name));
  const outdated: string[] = [];
  for (const env of new Set([...(before ? [] : ahead), ...asked])) {
    if (names.isElsewhere(env, before) !== names.isElsewhere(env, after)) outdated.push(env);
    else if (String(names.askedIn(env, before)) !== String(names.askedIn(env, after))) {
      const [entry] = await readEntries(store, env, [minion]);
      if (parseEntry(entry)?.isNamed) outdated.push(env);
    }
  }
  return outdated;
}

/** The other names that an environment is to serve under this process's config, with any that are `asked` for. */
export function namesToServe(
  { names, config }: Context,
  { env, environment, registered, pins }: EnvironmentView,
  asked: readonly string[] = [],
): string[] {
  const ready = names.readyIn(env);
  return [...new Set([...ready, ...otherNamesIn(environment), ...Object.keys(registered), ...asked])]
    .filter((name) => name !== env && !pins.get(name) && names.environmentOf(name) === env)
    .slice(0, ready.length + config.settings.on_demand_environments);
}

/** If this loses a race, the next request under that name comes to the service, which tries again. */
export async function serveName(context: Context, view: EnvironmentView, name: string): Promise<void> {
  const { store, configDigest } = context;
  if (name !== view.env && view.routed?.configDigest === configDigest)
    await setNames(store, view, namesToServe(context, view, [name]));
}

/** Whether a minion's own config names this environment. */
export async function isSomeonesHome({ store, names }: Context, view: EnvironmentView): Promise<boolean> {
  const asks = await readAsks(store, await listEveryone(store, view));
  return [...asks.values()].some(({ home }) => names.askedIn(view.env, { home, at: {} }).length > 0);
}
