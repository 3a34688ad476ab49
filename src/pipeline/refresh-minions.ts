// `pillarline refresh`: has the engines refresh minions whose outside data has changed, which no run can see.
import { listEnvironments } from "../store/environments.js";
import { listFailing, listPublished } from "../store/fleet.js";
import { listMinions } from "../store/inventory.js";
import { DEFAULT_ENVIRONMENT } from "../store/keys.js";
import { type Event, recordEvent } from "../store/reporting/events.js";
import type { Store } from "../store/store.js";
import { announceMinions } from "../store/stream.js";
import { viewEnvironment } from "../store/view.js";
import { Dict } from "../values/dict.js";
import { matchesOf } from "./matching.js";
import { Refusal } from "./refusal.js";

export interface RefreshOrder {
  readonly target: string;
  readonly actor: string;
  readonly reason?: string | undefined;
}

export interface Refreshed {
  readonly event: Event;
  readonly minions: readonly string[];
  /** Those that match and have no pillar anywhere. A refresh would replace their good copy with errors. */
  readonly skipped: readonly string[];
}

export async function refreshMinions(
  store: Store,
  { target, actor, reason }: RefreshOrder,
): Promise<Refreshed> {
  const search = { env: DEFAULT_ENVIRONMENT, target, nodegroups: new Dict() };
  const matching = await matchesOf(store, search, await listMinions(store));
  if (matching.length === 0) throw new Refusal("missing", "no minion in the inventory matches the target");
  const told = new Set<string>();
  const envs = [];
  for (const env of await listEnvironments(store)) {
    const published = new Set(await listPublished(store, env));
    const failed = new Set(await listFailing(store, env));
    const sound = matching.filter((minion) => published.has(minion) && !failed.has(minion));
    await announceMinions(store, await viewEnvironment(store, env), sound);
    for (const minion of sound) told.add(minion);
    if (sound.length > 0) envs.push(env);
  }
  const [env = DEFAULT_ENVIRONMENT, ...others] = envs;
  // The target may hold a value, so the event has only a count.
  const summary = `asked the engines to refresh ${told.size} of ${matching.length} matching minions`;
  const event = await recordEvent(store, env, {
    action: "refresh",
    actor,
    summary,
    reason: reason ?? null,
    others,
  });
  return { event, minions: [...told].sort(), skipped: matching.filter((minion) => !told.has(minion)) };
}
