// What adapters and engines tell the service of requests that it never saw.
import { leaseEnvironment } from "../../store/environments.js";
import { noteConfirmed } from "../../store/inputs.js";
import { otherNamesIn } from "../../store/names.js";
import { wakeFetchers } from "../../store/signals.js";
import { noteFetched } from "../../store/state-runs.js";
import { viewEnvironment } from "../../store/view.js";
import type { Context } from "../setup.js";
import { changeAsks, environmentFor, serveName, withAsk } from "./asking.js";

/** A request that an adapter has answered from Redis. */
export interface Served {
  readonly minion: string;
  readonly name: string;
  /** False if it was not the minion that asked. */
  readonly isOwn: boolean;
  /** The id of the record's inputs, whose answers still hold. */
  readonly inputs?: string | undefined;
  /** The run of the rollout whose release it got. */
  readonly rollout?: number | undefined;
}

const LONGEST_REPORT_SECONDS = 60;

/** How often a master says again that nothing has changed. */
export function reportSeconds({ config }: Context): number {
  return Math.min(LONGEST_REPORT_SECONDS, config.settings.idle_environment_seconds / 4);
}

export async function noteServed(context: Context, reports: readonly Served[]): Promise<void> {
  const { store } = context;
  for (const name of new Set(reports.map((report) => report.name))) {
    const view = await viewEnvironment(store, await environmentFor(context, name));
    const { env, kind, environment, rollout, now } = view;
    if (kind === undefined || (name !== env && !otherNamesIn(environment).includes(name))) continue;
    const here = reports.filter((report) => report.name === name);
    const asking = [...new Set(here.flatMap(({ minion, isOwn }) => (isOwn ? minion : [])))];
    if (kind === "on-demand") await lease(context, env);
    await changeAsks(context, asking, (asks) => withAsk(asks, name, now));
    const ahead = here.filter((report) => report.isOwn && report.rollout === rollout?.run);
    if (rollout)
      await noteFetched(
        store,
        rollout,
        ahead.map(({ minion }) => minion),
      );
    await noteConfirmed(
      store,
      env,
      here.flatMap(({ minion, inputs }) => (inputs ? [[minion, inputs] as const] : [])),
    );
  }
}

/** Keeps ready the environment that these minions' own config names, even while they are silent. */
export async function noteHome(context: Context, name: string, minions: readonly string[]): Promise<void> {
  const { store, ahead } = context;
  const env = await environmentFor(context, name);
  const leased = ahead.includes(env) ? "ahead" : await lease(context, env);
  const isJoined = leased === "new" || leased === "renewed";
  await changeAsks(
    context,
    minions,
    (asks) => (asks?.home === name && !isJoined ? undefined : { home: name, at: asks?.at ?? {} }),
    { joins: isJoined ? env : undefined },
  );
  if (leased === "new") await wakeFetchers(store, "fetch");
  const view = await viewEnvironment(store, env);
  if (!otherNamesIn(view.environment).includes(name)) await serveName(context, view, name);
}

export function lease({ store, config }: Context, env: string): ReturnType<typeof leaseEnvironment> {
  const { idle_environment_seconds: seconds, on_demand_environments: limit } = config.settings;
  return leaseEnvironment(store, env, { seconds, limit });
}
