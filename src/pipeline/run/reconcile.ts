import { keepReports } from "../../store/reporting/reports.js";
import { claimRun } from "../../store/runs.js";
import { markFresh, markStale, viewScope } from "../../store/scopes.js";
import { wakeFetchers } from "../../store/signals.js";
import type { Context } from "../setup.js";
import { executeRun, type RunOptions } from "./execute.js";
import { haveSameTrees, targetOf } from "./target.js";

/**
 * Brings a scope up to the latest fetches, or marks it stale. It works only from what is in Redis, so it
 * is safe at any time, in any number of processes, and after any crash.
 */
export async function reconcile(
  context: Context,
  scope: string,
  options: RunOptions & { readonly refreshVolatile?: boolean },
): Promise<void> {
  const { redis, config, identity } = context;
  let mustRefresh = options.refreshVolatile ?? false;
  let mayRefresh = true;
  // Each write below is refused if another process acted since the view, and then we look again.
  while (!options.signal.aborted) {
    const view = await viewScope(redis, scope);
    if (view.kind === undefined || view.identityInForce !== identity) return;
    const target = targetOf(config, view);
    if (target.state === "unfetched") return;
    if (target.state === "failed") {
      if (!(await markStale(redis, identity, view, target.reason))) continue;
      const isNew = view.environment.stale === undefined;
      if (isNew) await keepReports(redis, scope, config.settings.failure_history, ({ count }) => count === 0);
      return;
    }

    const { snapshot, checkedAt, behind } = target;
    const isDue = view.now - view.refreshedAt >= config.settings.volatile_refresh_seconds * 1000;
    const refreshVolatile = view.volatile > 0 && mayRefresh && (mustRefresh || isDue);
    const isCurrent =
      view.published?.identity === identity && haveSameTrees(view.published.snapshot, snapshot);
    if (isCurrent && view.pending === 0 && !refreshVolatile) {
      const marking =
        behind === undefined
          ? markFresh(redis, identity, view, checkedAt)
          : markStale(redis, identity, view, behind);
      if (await marking) return;
      continue;
    }

    const run = await claimRun(redis, identity, view, snapshot);
    const summary = run && (await executeRun(context, { run, view, target, refreshVolatile }, options));
    if (summary?.outcome === "lost") return;
    if (summary?.outcome === "published") mustRefresh = mayRefresh = false;
    // Other scopes may follow this one.
    if (summary && view.kind === "ahead") await wakeFetchers(redis);
  }
}
