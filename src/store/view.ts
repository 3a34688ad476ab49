import type { WatchTerms } from "../release/freshness.js";
import type { Hold, Rollout, Routed } from "../release/release.js";
import { DEFAULT_ENVIRONMENT, keys } from "./keys.js";
import { leaderOf, type Pins, parsePins } from "./pins.js";
import type { StoredEnvironment } from "./record.js";
import { type Hash, readAtOneMoment } from "./redis/commands.js";
import { setupFaultIn } from "./reporting/problems.js";
import { holdsIn, rolloutIn, routedIn, type State, type Switch, switchIn } from "./state.js";
import type { Store } from "./store.js";

/** Everything that decides whether an environment needs a run, as it stood at one moment. */
export interface EnvironmentView {
  readonly env: string;
  readonly now: number;
  readonly configInForce: string | null;
  /** Undefined once the environment has expired. */
  readonly kind: "ahead" | "on-demand" | undefined;
  /** Every environment, as `keys.environments` has it. */
  readonly registered: Hash;
  readonly state: State;
  readonly routed: Routed | undefined;
  readonly rollout: Rollout | undefined;
  readonly holds: readonly Hold[];
  readonly switch: Switch | undefined;
  readonly environment: StoredEnvironment;
  /** See `parseHeads`. */
  readonly heads: Hash;
  readonly pins: Pins;
  /** How many minions have an entry. */
  readonly fleet: number;
  readonly failed: number;
  readonly pending: number;
  readonly volatile: number;
  readonly elsewhere: number;
  readonly excused: number;
  /** Counts the edits that gave several minions new grains. Null until the first. */
  readonly inventoryEdits: string | null;
  /** Whether such an edit is under way. */
  readonly isEditing: boolean;
  readonly watch: WatchTerms | undefined;
  readonly setupFault: string | undefined;
  /** See `leaderOf`. With none, it is the default environment, which is not followed. */
  readonly leader: (EnvironmentView & { readonly isFollowed: boolean }) | undefined;
}

type Counts = [
  fleet: number,
  failed: number,
  pending: number,
  volatile: number,
  elsewhere: number,
  excused: number,
];

export async function viewEnvironment(store: Store, env: string): Promise<EnvironmentView> {
  const [now, meta, environments, state, environment, heads, storedPins, problems, ...counts] =
    await readAtOneMoment<
      [(string | null)[], Hash, State, StoredEnvironment, Hash, Hash, string[], ...Counts]
    >(store.redis, (reads) =>
      reads
        .hmget(keys.meta, "identity", "edits", "editing-until", "watched-until", "check-within")
        .hgetall(keys.environments)
        .hgetall(keys.of(env, "state"))
        .hgetall(keys.environment(env))
        .hgetall(keys.heads)
        .hgetall(keys.pins)
        .hvals(keys.problems)
        .hlen(keys.of(env, "index"))
        .hlen(keys.of(env, "failed"))
        .zcard(keys.of(env, "pending"))
        .scard(keys.of(env, "volatile"))
        .scard(keys.of(env, "elsewhere"))
        .scard(keys.of(env, "excused")),
    );
  const [configInForce = null, inventoryEdits = null, editingUntil, until, checkWithin] = meta;
  const [fleet, failed, pending, volatile, elsewhere, excused] = counts;
  const pins = parsePins(storedPins, environments);
  const followed = leaderOf(pins, env);
  const expiry = environments[env];
  return {
    env,
    now,
    configInForce,
    kind: expiry === undefined ? undefined : expiry === "ahead" ? "ahead" : "on-demand",
    registered: environments,
    state,
    routed: routedIn(state),
    rollout: rolloutIn(state),
    holds: holdsIn(state),
    switch: switchIn(state),
    environment,
    heads,
    pins,
    fleet,
    failed,
    pending,
    volatile,
    elsewhere,
    excused,
    inventoryEdits,
    isEditing: now < Number(editingUntil),
    watch: checkWithin ? { until: Number(until), checkWithinMs: Number(checkWithin) } : undefined,
    setupFault: setupFaultIn(problems, configInForce, now),
    leader:
      env === DEFAULT_ENVIRONMENT
        ? undefined
        : {
            ...(await viewEnvironment(store, followed ?? DEFAULT_ENVIRONMENT)),
            isFollowed: followed !== undefined,
          },
  };
}
