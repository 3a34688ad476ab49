import type { Routed } from "../release/release.js";
import { listEnvironments } from "../store/environments.js";
import { readMinions } from "../store/inventory.js";
import { describeEnvironment, environmentNamed } from "../store/keys.js";
import { resolveName } from "../store/names.js";
import { type Report, type ReportQuery, readReports } from "../store/reporting/reports.js";
import { type EnvironmentView, viewEnvironment } from "../store/view.js";
import { UsageError } from "../values/usage-error.js";
import type { Store } from "../store/store.js";

/** An operator asked for something that cannot be done. The message is for them. */
export class Refusal extends UsageError {
  constructor(
    readonly kind: "missing" | "conflict" | "busy" | "unavailable",
    message: string,
  ) {
    super(message);
  }
}

export type RoutedView = EnvironmentView & { readonly routed: Routed };

export function requireRouted(view: EnvironmentView): RoutedView {
  const { env, routed, environment } = view;
  if (routed) return { ...view, routed };
  const why = environment.stale === undefined ? "" : `: ${environment.stale}`;
  throw new Refusal(
    "missing",
    `nothing is published for ${describeEnvironment(environmentNamed(env))}${why}`,
  );
}

/** Of the environment that serves this name. */
export async function viewRouted(store: Store, name: string): Promise<RoutedView> {
  return requireRouted(await viewEnvironment(store, await resolveName(store, name)));
}

/** Failures, but never "none" for an environment or a minion that there is not. */
export async function readKnownReports(store: Store, query: ReportQuery): Promise<Report[]> {
  const { env, minion } = query;
  const reports = await readReports(store, query);
  if (reports.some(({ count }) => count > 0)) return reports;
  if (env !== undefined && !(await listEnvironments(store)).includes(await resolveName(store, env)))
    throw new Refusal("missing", `${describeEnvironment(environmentNamed(env))} is not published`);
  if (minion !== undefined && (await readMinions(store, [minion])).length === 0)
    throw new Refusal("missing", `the inventory has no minion ${JSON.stringify(minion)}`);
  return reports;
}

export function noSuchMinion(env: string, minion: string): Refusal {
  return new Refusal(
    "missing",
    `${describeEnvironment(environmentNamed(env))} has no minion ${JSON.stringify(minion)}`,
  );
}
