// `pillarline refresh`: has the engines refresh minions whose outside data has changed, which no run can see.
import type { MatchSubject } from "../salt/context.js";
import type { Predicate } from "../salt/matchers/simple.js";
import { compileTarget } from "../salt/matchers/target.js";
import { listEnvironments } from "../store/environments.js";
import { listFailing, listPublished } from "../store/fleet.js";
import { decodeMinion, listMinions, readMinions } from "../store/inventory.js";
import { DEFAULT_ENVIRONMENT } from "../store/keys.js";
import { readRecords } from "../store/read-records.js";
import { chunks } from "../store/redis/commands.js";
import { type Event, recordEvent } from "../store/reporting/events.js";
import type { Store } from "../store/store.js";
import { announceMinions } from "../store/stream.js";
import { viewEnvironment } from "../store/view.js";
import { Dict } from "../values/dict.js";
import { RenderError } from "../values/errors.js";
import { decodeValue } from "../values/json/codec.js";
import { DEFAULT_LIMITS, meter } from "../values/meter.js";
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

const MINIONS_AT_ONCE = 200;

export async function refreshMinions(
  store: Store,
  { target, actor, reason }: RefreshOrder,
): Promise<Refreshed> {
  const matching = await findMinions(store, target);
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

async function findMinions(store: Store, target: string): Promise<string[]> {
  const matches = refusing(() => compileTarget(target, "compound", new Dict()));
  const found: string[] = [];
  for (const ids of chunks(await listMinions(store), MINIONS_AT_ONCE)) {
    const minions = (await readMinions(store, ids)).map(decodeMinion);
    const { records } = await readRecords(
      store,
      DEFAULT_ENVIRONMENT,
      /[IJ].?@/.test(target) ? minions.map(({ id }) => id) : [],
    );
    for (const [n, { id, grains }] of minions.entries()) {
      const pillar = decodeValue(records[n]?.pillar ?? "{}") as Dict;
      if (test(matches, { minionId: () => id, grains, pillar })) found.push(id);
    }
  }
  return found;
}

function test(matches: Predicate, subject: Omit<MatchSubject, "warn">): boolean {
  const warn: MatchSubject["warn"] = (code, message) => {
    throw new RenderError(code, code === "unknown-nodegroup" ? "refresh knows no nodegroups" : message);
  };
  return refusing(() => matches({ ...subject, warn }));
}

function refusing<T>(work: () => T): T {
  try {
    return meter.run(DEFAULT_LIMITS, work);
  } catch (error) {
    if (error instanceof RenderError)
      throw new Refusal("conflict", `the target cannot be used: ${error.message}`);
    throw error;
  }
}
