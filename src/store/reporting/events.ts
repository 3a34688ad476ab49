import type { Redis } from "ioredis";
import { prependSealed, readSealed } from "../encryption/sealed-list.js";
import { keys, scopeName, scopeNamed } from "../keys.js";

/** Something that a person did to an environment, or a change in its health. It holds no value. */
export interface Event {
  readonly at: string;
  readonly action: "rollback" | "pin" | "unpin" | "release" | "reveal" | "broke" | "recovered";
  readonly actor: string;
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
  readonly summary: string;
  readonly commits: readonly string[];
  readonly reason: string | null;
}

type Facts = Pick<Event, "action" | "actor" | "summary"> & Partial<Pick<Event, "commits" | "reason">>;

const MOST_EVENTS = 1000;
/** A list for each kind, so that neither browsing nor a flapping remote pushes a rollback out of the record. */
export const EVENT_KINDS = ["orders", "reveals", "health"] as const;

function kindOf(action: Event["action"]): (typeof EVENT_KINDS)[number] {
  if (action === "broke" || action === "recovered") return "health";
  return action === "reveal" ? "reveals" : "orders";
}

export function makeEvent(
  scope: string,
  { action, actor, summary, commits = [], reason = null }: Facts,
): Event {
  const { pillarenv = null, saltenv = null } = scopeNamed(scope);
  return { at: new Date().toISOString(), action, actor, pillarenv, saltenv, summary, commits, reason };
}

export async function recordEvent(redis: Redis, scope: string, facts: Facts): Promise<Event> {
  const event = makeEvent(scope, facts);
  await prependSealed(redis, keys.events(kindOf(event.action)), "event", [event], MOST_EVENTS);
  return event;
}

/** Newest first, for every scope unless one is given. */
export async function readEvents(redis: Redis, scope?: string): Promise<Event[]> {
  const lists = await Promise.all(
    EVENT_KINDS.map((kind) => readSealed<Event>(redis, keys.events(kind), "event")),
  );
  return lists
    .flat()
    .filter((event) => scope === undefined || scopeName(event) === scope)
    .sort((a, b) => b.at.localeCompare(a.at));
}
