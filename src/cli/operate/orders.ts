import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { ORDERS, type OrderName } from "../../pipeline/orders.js";
import { describeScope, type Scope, scopeFilter, scopeName } from "../../store/keys.js";
import { milliseconds } from "../../store/redis/commands.js";
import { type Event, readEvents } from "../../store/reporting/events.js";
import { type EnvironmentStatus, readStatus } from "../../store/reporting/status.js";
import { viewScope } from "../../store/scopes.js";
import { hasFetcher, readLocation, wakeFetchers } from "../../store/signals.js";
import type { PrintFlags } from "../commands/options.js";
import { withStore } from "../redis.js";
import { harmless } from "../terminal/report.js";
import { localActor } from "./actor.js";
import { openClones } from "./clones.js";
import { formatEnvironment } from "./status.js";

export type EventsFlags = PrintFlags & Scope;

export interface OrderFlags extends PrintFlags, Scope {
  readonly reason?: string;
  readonly run?: number;
  readonly config?: string;
  readonly wait: boolean;
}

const WAIT_MS = 120_000;
const POLL_MS = 50;

/** Exits 1 if the order was recorded but could not be published. */
export function giveOrder(name: OrderName, revision: string | undefined, flags: OrderFlags): Promise<void> {
  const scope = scopeName(flags);
  return withStore(flags, async (redis) => {
    const configPath = flags.config ?? (await readLocation(redis)).config;
    const { reason, run } = flags;
    const clones = () => openClones(configPath, flags.dataDir);
    const before = (await readStatus(redis)).environments;
    const event = await ORDERS[name](redis, { scope, actor: localActor(), reason, run, revision, clones });
    console.log(flags.format === "json" ? JSON.stringify(event) : formatEvent(event));
    if (name === "rollback") for (const line of leftBehind(before, event)) console.error(harmless(line));

    if (!(await hasFetcher(redis)))
      return console.error('No service is running: the next "pillarline sync" or "serve" acts on it.');
    if (!flags.wait) return;
    if (!(await isActedOn(redis, scope))) {
      console.error('It is recorded, but not published: see "pillarline status".');
      process.exitCode = 1;
    }
    const status = (await readStatus(redis)).environments.find((found) => scopeName(found) === scope);
    if (status && flags.format === "text") console.log(formatEnvironment(status));
  });
}

export async function events(flags: EventsFlags): Promise<void> {
  const found = await withStore(flags, (redis) => readEvents(redis, scopeFilter(flags)));
  for (const event of found)
    console.log(flags.format === "jsonl" ? JSON.stringify(event) : formatEvent(event));
  if (found.length === 0 && flags.format === "text") console.log("No events.");
}

/** One push often reaches both the default environment and a named one, and a rollback covers only one. */
function leftBehind(before: readonly EnvironmentStatus[], event: Event): string[] {
  const own = before.find((status) => scopeName(status) === scopeName(event));
  const undone = own?.commits.filter((commit) => !event.commits.includes(commit)) ?? [];
  return before
    .filter(
      (status) =>
        status !== own && !status.onDemand && status.commits.some((commit) => undone.includes(commit)),
    )
    .map((status) => `Not rolled back: ${describeScope(status)}, which has the same commit.`);
}

function formatEvent({ at, actor, summary, reason }: Event): string {
  return harmless(`${at} ${actor}: ${summary}${reason === null ? "" : ` (${reason})`}`);
}

/** Waits until a fetcher has finished with a look at the scope that began after now. */
async function isActedOn(redis: Redis, scope: string): Promise<boolean> {
  const at = milliseconds(await redis.time());
  await wakeFetchers(redis);
  for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; await sleep(POLL_MS)) {
    const { reconciledAt, environment } = await viewScope(redis, scope);
    if (reconciledAt >= at) return !environment.stale;
  }
  return false;
}
