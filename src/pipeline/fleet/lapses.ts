// What minions no longer ask for stops counting, and stops being kept ready.
import { folderRequest, isFault } from "../../compile/files/worktree.js";
import { Selection } from "../../compile/selection.js";
import { type Asks, askedNames, withoutLapsed } from "../../release/asks.js";
import type { StoredSnapshot } from "../../release/snapshot.js";
import { asksAre, readAllAsks, readAsks } from "../../store/asks.js";
import { forgetMinions, listEnvironments } from "../../store/environments.js";
import { listEveryone } from "../../store/fleet.js";
import { environmentNamed } from "../../store/keys.js";
import { listMasters } from "../../store/masters.js";
import { otherNamesIn, resolveName, setNames } from "../../store/names.js";
import { chunks } from "../../store/redis/commands.js";
import { readClock } from "../../store/signals.js";
import { stateIs } from "../../store/state.js";
import { type EnvironmentView, viewEnvironment } from "../../store/view.js";
import { requestsOf } from "../fetch/sources.js";
import type { Context } from "../setup.js";
import { changeAsks, isSomeonesHome } from "./asking.js";

/** How long a pillarenv that never existed is kept, so that each request for it need not fetch again. */
const MISTAKE_MS = 30_000;
const FORGOTTEN_AT_ONCE = 100;

export async function dropLapsedAsks(context: Context): Promise<void> {
  const { store, config, names } = context;
  // Before the asks, so that a name which is added meanwhile is not taken for unused.
  const views = await Promise.all((await listEnvironments(store)).map((env) => viewEnvironment(store, env)));
  const since = (await readClock(store)) - config.settings.idle_environment_seconds * 1000;
  const hasEngine = (await listMasters(store)).size > 0;
  const lapsed = (asks: Asks | undefined): Asks | undefined => {
    if (!asks) return undefined;
    // With no engine to confirm it, a home is one more name that was asked for.
    const { home, at } = asks;
    const kept = withoutLapsed(
      hasEngine || home === undefined ? asks : { at: { [home]: since, ...at } },
      since,
    );
    return JSON.stringify(kept) === JSON.stringify(asks) ? undefined : kept;
  };
  const all = [...(await readAllAsks(store))];
  const outdated = all.flatMap(([minion, asks]) => (lapsed(asks) ? minion : []));
  await changeAsks(context, outdated, lapsed);

  const inUse = new Set(all.flatMap(([, asks]) => askedNames(lapsed(asks) ?? asks)));
  for (const view of views) {
    const served = otherNamesIn(view.environment);
    const wanted = served.filter((name) => inUse.has(name) || names.readyIn(view.env).includes(name));
    if (wanted.length < served.length) await setNames(store, view, wanted);
    if (view.kind === "on-demand") await dropMembers(context, view);
  }
}

async function dropMembers({ store, names }: Context, view: EnvironmentView): Promise<void> {
  const { env } = view;
  const asks = [...(await readAsks(store, [...new Set(await listEveryone(store, view))]))];
  const gone = asks.filter(([, own]) => names.askedIn(env, own).length === 0);
  for (const slice of chunks(gone, FORGOTTEN_AT_ONCE)) {
    const guards = [...stateIs(env, {}, "latest", "switch"), ...slice.map((pair) => asksAre(...pair))];
    await forgetMinions(
      store,
      env,
      slice.map(([minion]) => minion),
      guards,
    );
  }
}

/**
 * Whether an on-demand environment is of no more use: another now serves its name, or its branch is gone and no
 * minion's config names it. `wanted` is the files that it is about to have.
 */
export async function isObsolete(
  context: Context,
  view: EnvironmentView,
  wanted: StoredSnapshot | undefined,
): Promise<boolean> {
  const { env, kind, routed, environment, pins, now } = view;
  if (kind !== "on-demand" || pins.get(env)) return false;
  if (environment.same_as && (await resolveName(context.store, env)) !== env) return true;
  if (routed?.configDigest !== context.configDigest) return false;
  if (!namesNothing(context, env, wanted ?? routed.snapshot)) return false;
  const isNewMistake =
    namesNothing(context, env, routed.snapshot) && now - Number(environment.changed_at) < MISTAKE_MS;
  return !isNewMistake && !(await isSomeonesHome(context, view));
}

/** A ref that the config names is no minion's mistake, so its absence goes to the gate. */
function namesNothing({ config, ahead }: Context, env: string, snapshot: StoredSnapshot): boolean {
  const { tolerate } = config;
  const hasFolder = (path: string) => !!snapshot[folderRequest(path).key];
  if (!new Selection(config, environmentNamed(env)).isSupplied(hasFolder))
    return !tolerate.has("unknown-pillarenv");
  const absent = Object.entries(snapshot).filter(
    ([, tree]) => tree && isFault(tree) && tree.code === "git-ref-not-found" && !tolerate.has(tree.code),
  );
  return absent.some(([key]) => requestsOf(config, ahead).every((request) => request.key !== key));
}
