// What an operator can tell an environment to do. Each is only recorded in Redis: the next reconcile acts on it.
import type { Redis } from "ioredis";
import { releaseHold } from "../store/holds.js";
import { describeScope, scopeNamed } from "../store/keys.js";
import { type Pin, removePin, setPin } from "../store/pins.js";
import { type Event, recordEvent } from "../store/reporting/events.js";
import { commitsOf } from "../store/runs.js";
import { wakeFetchers } from "../store/signals.js";
import type { StoredSnapshot } from "../store/trees.js";
import { readVersions, type Version } from "../store/versions.js";
import { Archive, type Clones } from "./archive.js";
import { type PublishedView, Refusal, viewPublished } from "./refusal.js";
import { haveSameTrees } from "./run/target.js";

export interface Order {
  readonly scope: string;
  readonly actor: string;
  readonly reason?: string | undefined;
  readonly run?: number | undefined;
  readonly revision?: string | undefined;
  readonly clones: () => Clones;
}

export const ORDERS = { rollback, pin, unpin, release } as const;

export type OrderName = keyof typeof ORDERS;

async function rollback(redis: Redis, order: Order): Promise<Event> {
  const view = await viewPublished(redis, order.scope);
  const named = await namedVersion(redis, view, order);
  // A held push was never published, so what is published is what came before it.
  const chosen = named ?? (view.hold && !view.pins.get(order.scope) ? view.published : undefined);
  if (chosen) return pinTo(redis, order, "rollback", chosen);

  const { run = Number.POSITIVE_INFINITY, snapshot } = view.pins.get(order.scope) ?? view.published;
  const versions = await readVersions(redis, order.scope);
  const earlier = versions.find((version) => version.run < run && !haveSameTrees(version.snapshot, snapshot));
  if (!earlier) throw new Refusal("conflict", `${nameOf(order)} has no earlier version to go back to`);
  return pinTo(redis, order, "rollback", earlier);
}

async function pin(redis: Redis, order: Order): Promise<Event> {
  const view = await viewPublished(redis, order.scope);
  return pinTo(redis, order, "pin", (await namedVersion(redis, view, order)) ?? view.published);
}

async function unpin(redis: Redis, order: Order): Promise<Event> {
  if (!(await removePin(redis, order.scope)))
    throw new Refusal("conflict", `${nameOf(order)} has no pin of its own`);
  return announce(redis, order, "unpin", `unpinned ${nameOf(order)}`, {});
}

async function release(redis: Redis, order: Order): Promise<Event> {
  const { hold } = await viewPublished(redis, order.scope);
  if (!hold) throw new Refusal("conflict", `the brake holds no run of ${nameOf(order)}`);
  if ((order.run ?? hold.run) !== hold.run || !(await releaseHold(redis, order.scope, hold))) {
    throw new Refusal("conflict", "the brake now holds another run: look at that one first");
  }
  return announce(redis, order, "release", `released run ${hold.run} of ${nameOf(order)}`, hold.snapshot);
}

type Destination = Pick<Pin, "run" | "snapshot">;

async function namedVersion(
  redis: Redis,
  view: PublishedView,
  order: Order,
): Promise<Destination | undefined> {
  const { scope, run, revision, clones } = order;
  if (run !== undefined && revision !== undefined)
    throw new Refusal("conflict", "name a run or a revision, not both");
  const versions = await readVersions(redis, scope);
  if (revision !== undefined) {
    return (
      versions.find((version) => hasCommit(version, revision)) ?? {
        run: undefined,
        snapshot: await new Archive(redis, scope, clones).atRevision(view.published.snapshot, revision),
      }
    );
  }
  if (run === undefined) return undefined;
  const found = run <= view.published.run && versions.find((version) => version.run <= run);
  if (!found) throw new Refusal("missing", `${nameOf(order)} has no published run ${run} in its history`);
  return found;
}

function hasCommit({ snapshot }: Version, revision: string): boolean {
  return revision.length >= 7 && commitsOf(snapshot).some((commit) => commit.startsWith(revision));
}

async function pinTo(
  redis: Redis,
  order: Order,
  action: Pin["action"],
  { run, snapshot }: Destination,
): Promise<Event> {
  const { scope, actor, reason = null, clones } = order;
  await new Archive(redis, scope, clones).restore(snapshot);
  await setPin(redis, scope, { action, actor, at: new Date().toISOString(), reason, snapshot, run });
  const commits = commitsOf(snapshot).map((commit) => commit.slice(0, 7));
  const place = commits.join(", ") || `the files of run ${run}`;
  const summary = `${action === "pin" ? "pinned" : "rolled back"} ${nameOf(order)} to ${place}`;
  return announce(redis, order, action, summary, snapshot);
}

async function announce(
  redis: Redis,
  order: Order,
  action: OrderName,
  summary: string,
  snapshot: StoredSnapshot,
): Promise<Event> {
  const { scope, actor, reason = null } = order;
  const event = await recordEvent(redis, scope, {
    action,
    actor,
    summary,
    reason,
    commits: commitsOf(snapshot),
  });
  await wakeFetchers(redis);
  return event;
}

function nameOf({ scope }: Order): string {
  return describeScope(scopeNamed(scope));
}
