import type { Situation, Standing } from "../../release/release.js";
import { isAnotherName } from "../../release/wanted.js";
import { digest } from "../../store/digest.js";
import { pinFor } from "../../store/pins.js";
import { reportedRunIn } from "../../store/state.js";
import { parseHeads } from "../../store/trees.js";
import type { EnvironmentView } from "../../store/view.js";
import { requestsOf, sourceOf } from "../fetch/sources.js";
import { type Context, VERSION } from "../setup.js";

/** Puts what Redis holds beside what this process knows, for `release` to decide from. */
export function situationOf(context: Context, view: EnvironmentView): Situation {
  const { config, configDigest, ahead, mayStoreSecrets } = context;
  const { env, state, leader, now, pending, setupFault } = view;
  const { brake, volatile_refresh_seconds } = config.settings;
  const requests = requestsOf(config, [env]);
  const heads = parseHeads(view.heads);
  return {
    ...standingOf(view),
    now,
    configDigest,
    version: VERSION,
    basis: {
      rules: digest(JSON.stringify([brake, config.limits.lost_seconds, mayStoreSecrets]), 8),
      inventoryEdits: Number(view.inventoryEdits),
    },
    refreshMs: volatile_refresh_seconds * 1000,
    hasStages: config.settings.rollout.length > 0,
    isNamed: ahead.includes(env),
    trees: requests.map((request) => ({ key: request.key, head: heads.get(sourceOf(request)) })),
    pin: pinFor(
      view.pins,
      env,
      requests.map(({ key }) => key),
    ),
    leader: leader && { ...standingOf(leader), isFollowed: leader.isFollowed },
    pending,
    reportedRun: reportedRunIn(state),
    setupFault,
  };
}

function standingOf({ routed, rollout, holds, volatile, state, environment }: EnvironmentView): Standing {
  const { stale, checked_at } = environment;
  const checkedAt = checked_at === undefined ? undefined : Number(checked_at);
  const retryMs = state.retry_ms === undefined ? undefined : Number(state.retry_ms);
  return {
    routed,
    rollout,
    holds,
    stale,
    checkedAt,
    volatile,
    retryMs,
    refreshedAt: Number(state.refreshed_at ?? 0),
  };
}

/** The environment that this one is only another name for, if there is one. */
export function aliasOf({ leader }: EnvironmentView, treeKeys: readonly string[]): string | undefined {
  const standing = leader && { ...standingOf(leader), isFollowed: leader.isFollowed };
  return isAnotherName(treeKeys, standing) ? leader?.env : undefined;
}
