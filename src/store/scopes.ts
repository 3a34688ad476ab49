import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { type Hold, parseHold } from "./holds.js";
import { keys } from "./keys.js";
import { leaderOf, type Pins, parsePins } from "./pins.js";
import type { StoredEnvironment } from "./record.js";
import { type Hash, readAtOneMoment } from "./redis/commands.js";
import { runScript } from "./script.js";
import { fetchersChannel } from "./signals.js";
import { type Head, parseHeads, type StoredSnapshot } from "./trees.js";

export type Adoption = "unchanged" | "adopted" | "waiting";

/**
 * Only the config in force may publish. Another takes its place once the fetchers of the first have all
 * stopped, and only if `mayReplace`.
 */
export async function adoptConfig(
  redis: Redis,
  { identity, ahead, mayReplace }: { identity: string; ahead: readonly string[]; mayReplace: boolean },
): Promise<Adoption> {
  const args = [identity, fetchersChannel(redis, ""), randomUUID(), Number(mayReplace), ...ahead];
  const [adoption, previous] = await runScript<[Adoption, string]>(redis, "adopt", args);
  if (adoption === "adopted" && previous) {
    for await (const found of redis.scanStream({ match: `${keys.queues(previous)}:*`, count: 5000 })) {
      if ((found as string[]).length > 0) await redis.unlink(found as string[]);
    }
  }
  return adoption;
}

/** The default scope comes first. */
export async function listScopes(redis: Redis): Promise<string[]> {
  return (await redis.hkeys(keys.scopes)).sort(
    (a, b) => Number(b === ":") - Number(a === ":") || a.localeCompare(b),
  );
}

export function leaseScope(
  redis: Redis,
  scope: string,
  { seconds, limit, minion }: { seconds: number; limit: number; minion: string | undefined },
): Promise<"ahead" | "renewed" | "new" | "full"> {
  return runScript(redis, "lease-scope", [scope, Math.ceil(seconds * 1000), limit, minion ?? ""]);
}

export function expireScopes(redis: Redis): Promise<string[]> {
  return runScript(redis, "expire-scopes", []);
}

/** Everything that decides whether a scope needs a run, as it stood at one moment. */
export interface ScopeView {
  readonly scope: string;
  readonly now: number;
  readonly identityInForce: string | null;
  /** Undefined once the scope has expired. */
  readonly kind: "ahead" | "on-demand" | undefined;
  readonly claimed: number;
  readonly published:
    | { readonly run: number; readonly identity: string; readonly snapshot: StoredSnapshot }
    | undefined;
  readonly environment: StoredEnvironment;
  readonly heads: ReadonlyMap<string, Head>;
  readonly pending: number;
  readonly volatile: number;
  readonly refreshedAt: number;
  /** When the latest view that was found fresh or stale was taken. */
  readonly reconciledAt: number;
  readonly pins: Pins;
  readonly hold: Hold | undefined;
  /** See `leaderOf`. */
  readonly leader: ScopeView | undefined;
}

type Fields = Record<string, string | undefined>;

export async function viewScope(redis: Redis, scope: string): Promise<ScopeView> {
  const [now, identityInForce, scopes, state, environment, heads, pending, volatile, storedPins] =
    await readAtOneMoment<[string | null, Hash, Fields, StoredEnvironment, Hash, number, number, Hash]>(
      redis,
      (reads) =>
        reads
          .hget(keys.meta, "identity")
          .hgetall(keys.scopes)
          .hgetall(keys.of(scope, "state"))
          .hgetall(keys.environment(scope))
          .hgetall(keys.heads)
          .zcard(keys.of(scope, "pending"))
          .scard(keys.of(scope, "volatile"))
          .hgetall(keys.pins),
    );
  const pins = parsePins(storedPins, scopes);
  const leader = leaderOf(pins, scope);
  const expiry = scopes[scope];
  const { identity, snapshot } = state;
  return {
    scope,
    now,
    identityInForce,
    kind: expiry === undefined ? undefined : expiry === "ahead" ? "ahead" : "on-demand",
    claimed: Number(state.claimed ?? 0),
    published:
      identity && snapshot
        ? { run: Number(state.published), identity, snapshot: JSON.parse(snapshot) as StoredSnapshot }
        : undefined,
    environment,
    heads: parseHeads(heads),
    pending,
    volatile,
    refreshedAt: Number(state.refreshed_at ?? 0),
    reconciledAt: Number(state.reconciled_at ?? 0),
    pins,
    hold: parseHold(state.hold),
    leader: leader === undefined ? undefined : await viewScope(redis, leader),
  };
}

/** The leading arguments of each script that acts only if the view is still current. */
export function viewGuard(identity: string, view: ScopeView): (string | number)[] {
  return [identity, view.scope, view.claimed, view.published?.run ?? 0];
}

/** Returns false if the view was out of date, as does `markStale`. */
export async function markFresh(
  redis: Redis,
  identity: string,
  view: ScopeView,
  checkedAt: number,
): Promise<boolean> {
  return (
    (await runScript(redis, "confirm", [...viewGuard(identity, view), "fresh", checkedAt, view.now])) === 1
  );
}

export async function markStale(
  redis: Redis,
  identity: string,
  view: ScopeView,
  reason: string,
): Promise<boolean> {
  return (await runScript(redis, "confirm", [...viewGuard(identity, view), "stale", reason, view.now])) === 1;
}

export async function noteKeyring(redis: Redis, machine: string, keyringId: string): Promise<void> {
  await runScript(redis, "note-keyring", [machine, keyringId]);
}
