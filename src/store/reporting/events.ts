import { prependSealed, readSealed } from "../encryption/sealed-list.js";
import { environmentName, reportedEnvironment } from "../keys.js";
import { resolveName } from "../names.js";
import type { Store } from "../store.js";

/** Something that a person did to an environment, or a change in its health. It holds no value. */
export interface Event {
  readonly at: string;
  readonly action:
    | "rollback"
    | "pin"
    | "unpin"
    | "release"
    | "promote"
    | "abort"
    | "refresh"
    | "reveal"
    | "rollout"
    | "broke"
    | "recovered";
  readonly actor: string;
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
  /** Every environment that it covers, beginning with the one above. */
  readonly environments: readonly Pick<Event, "pillarenv" | "saltenv">[];
  readonly summary: string;
  readonly commits: readonly string[];
  readonly reason: string | null;
}

type Facts = Pick<Event, "action" | "actor" | "summary"> &
  Partial<Pick<Event, "commits" | "reason">> & {
    /** The other environments that it covers. */
    readonly others?: readonly string[];
  };

const MOST_EVENTS = 1000;
/** A list for each kind, so that neither browsing nor a flapping remote pushes a rollback out of the record. */
export const EVENT_KINDS = ["orders", "refreshes", "reveals", "health", "rollouts"] as const;

function kindOf(action: Event["action"]): (typeof EVENT_KINDS)[number] {
  if (action === "broke" || action === "recovered") return "health";
  if (action === "rollout") return "rollouts";
  if (action === "refresh") return "refreshes";
  return action === "reveal" ? "reveals" : "orders";
}

export function makeEvent(
  env: string,
  { action, actor, summary, commits = [], reason = null, others = [] }: Facts,
): Event {
  const names = reportedEnvironment(env);
  const environments = [names, ...others.map(reportedEnvironment)];
  return { at: new Date().toISOString(), action, actor, ...names, environments, summary, commits, reason };
}

export async function recordEvent(store: Store, env: string, facts: Facts): Promise<Event> {
  const event = makeEvent(env, facts);
  await prependSealed(store, "events", kindOf(event.action), [event], MOST_EVENTS);
  return event;
}

/** Newest first, for every environment unless one is given. */
export async function readEvents(store: Store, name?: string): Promise<Event[]> {
  const wanted = name === undefined ? undefined : [name, await resolveName(store, name)];
  const lists = await Promise.all(
    EVENT_KINDS.map((kind) => readSealed<Omit<Event, "environments">>(store, "events", kind)),
  );
  return lists
    .flat()
    .map((event) => ({ environments: [{ pillarenv: event.pillarenv, saltenv: event.saltenv }], ...event }))
    .filter((event) => !wanted || event.environments.some((some) => wanted.includes(environmentName(some))))
    .sort((a, b) => b.at.localeCompare(a.at));
}
