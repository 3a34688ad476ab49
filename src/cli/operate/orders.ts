import { setTimeout as sleep } from "node:timers/promises";
import { type Effect, giveOrder, type OrderName } from "../../pipeline/orders.js";
import { Refusal } from "../../pipeline/refusal.js";
import {
  describeEnvironment,
  type Environment,
  environmentFilter,
  environmentNamed,
} from "../../store/keys.js";
import { type Event, readEvents } from "../../store/reporting/events.js";
import { isLostReason } from "../../store/reporting/history.js";
import { readEnvironmentStatus } from "../../store/reporting/status.js";
import { hasFetcher, readClock, readLocation, wakeFetchers } from "../../store/signals.js";
import type { Store } from "../../store/store.js";
import { viewEnvironment } from "../../store/view.js";
import type { PrintFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { complain } from "../terminal/complain.js";
import { harmless } from "../terminal/report.js";
import { localActor } from "./actor.js";
import { openClones } from "./clones.js";
import { formatEnvironment } from "./status.js";

export type EventsFlags = PrintFlags & Environment;

export interface OrderFlags extends PrintFlags, Environment {
  readonly reason?: string;
  readonly run?: number;
  readonly stage?: number;
  readonly config?: string;
  readonly wait: boolean;
}

const WAIT_MS = 120_000;
const POLL_MS = 50;

/** Exits 1, and says why, if the order is refused or does not take effect. */
export async function order(name: OrderName, revision: string | undefined, flags: OrderFlags): Promise<void> {
  await withStore(flags, async (store) => {
    const configPath = flags.config ?? (await readLocation(store)).config;
    const { reason, run, stage } = flags;
    const clones = () => openClones(configPath, flags.dataDir);
    const given = {
      env: environmentFilter(flags),
      actor: localActor(),
      reason,
      run,
      stage,
      revision,
      clones,
    };
    const { event, effects, followers } = await giveOrder(store, name, given);
    console.log(flags.format === "json" ? JSON.stringify(event) : formatEvent(event));

    if (!(await hasFetcher(store)))
      return console.error('No service is running: the next "pillarline sync" or "serve" acts on it.');
    if (!flags.wait) return;
    for (const group of [effects, followers]) await awaitEffects(store, group);
    for (const env of flags.format === "text" ? [...effects.keys(), ...followers.keys()] : [])
      console.log(formatEnvironment(await readEnvironmentStatus(store, env)));
  }).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    complain(error.message);
  });
}

export async function events(flags: EventsFlags): Promise<void> {
  const found = await withStore(flags, (store) => readEvents(store, environmentFilter(flags)));
  for (const event of found)
    console.log(flags.format === "jsonl" ? JSON.stringify(event) : formatEvent(event));
  if (found.length === 0 && flags.format === "text") console.log("No events.");
}

function formatEvent({ at, actor, summary, reason }: Event): string {
  return harmless(`${at} ${actor}: ${summary}${reason === null ? "" : ` (${reason})`}`);
}

async function awaitEffects(store: Store, effects: ReadonlyMap<string, Effect>): Promise<void> {
  if (effects.size === 0) return;
  const since = await readClock(store);
  await wakeFetchers(store);
  const deadline = performance.now() + WAIT_MS;
  for (const [env, effect] of effects) {
    const why = await whyNoEffect(store, env, effect, { since, deadline });
    if (why)
      complain(`it is recorded, but ${describeEnvironment(environmentNamed(env))} has not taken it: ${why}`);
  }
}

/** Waits until a fetcher has finished with a look at the environment that began after `since`. */
async function whyNoEffect(
  store: Store,
  env: string,
  effect: Effect,
  { since, deadline }: { since: number; deadline: number },
): Promise<string | undefined> {
  for (; ; await sleep(POLL_MS)) {
    const view = await viewEnvironment(store, env);
    const { stale } = view.environment;
    if (Number(view.state.reconciled_at) >= since && !view.switch) {
      if (effect(view)) return undefined;
      const isStepping = view.rollout?.order && !view.holds.some(({ lane }) => lane === "change");
      if (stale && (isLostReason(stale) || !(isStepping || view.holds.some(({ released }) => released))))
        return stale;
    }
    if (performance.now() > deadline)
      return `that is not done after ${WAIT_MS / 1000} s. See "pillarline status"`;
  }
}
