/** The version of everything stored in Redis. docs/record-format.md describes the public part. */
export const FORMAT = 2;

/** What a request for pillar names besides the minion. See names.ts for pairs that share their records. */
export interface Environment {
  readonly pillarenv?: string | undefined;
  readonly saltenv?: string | undefined;
}

/** Reports use null for a part that is not set. */
type ReportedEnvironment = { readonly [Part in keyof Environment]: Environment[Part] | null };

/** Leaves no character that a Redis pattern, or our own separator, would give a meaning. */
export function encodePart(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** How keys, jobs and scripts refer to an environment. */
export function environmentName({ pillarenv, saltenv }: ReportedEnvironment): string {
  return `${encodePart(pillarenv ?? "")}:${encodePart(saltenv ?? "")}`;
}

export function environmentNamed(name: string): Environment {
  const [pillarenv, saltenv] = name.split(":").map((part) => decodeURIComponent(part) || undefined);
  return { pillarenv, saltenv };
}

export function reportedEnvironment(name: string): Record<keyof Environment, string | null> {
  const { pillarenv = null, saltenv = null } = environmentNamed(name);
  return { pillarenv, saltenv };
}

export function describeEnvironment({ pillarenv, saltenv }: ReportedEnvironment): string {
  const name = pillarenv ? `pillarenv ${pillarenv}` : "the default pillarenv";
  return saltenv ? `${name} with saltenv ${saltenv}` : name;
}

/** With a store key, values that could hold a secret are sealed. No script needs to open one. */
export const keys = {
  /** The format, the epoch, the config in force (`identity`), the ids of the store keys, a clock and counters. */
  meta: "pillarline:meta",
  /** Environment to "ahead", or to when it expires. */
  environments: "pillarline:scopes",
  /** Minion to grains. */
  inventory: "pillarline:inventory",
  /** Minion to `extra_minion_data`. */
  extras: "pillarline:extras",
  /** Minion to a digest of its grains in the inventory file. */
  seeded: "pillarline:seeded",
  /** The minions whose grains came from elsewhere. */
  learned: "pillarline:learned",
  /** The minions that the inventory file has dropped, until that has passed the gate. */
  leaving: "pillarline:leaving",
  /** Minion to where it asks. See asks.ts. */
  asks: "pillarline:asks",
  /** Minion to the on-demand environments that it has joined. One from format 1 may be in any. */
  joined: "pillarline:joined",
  /** Master to when its engine last reported. */
  masters: "pillarline:masters",
  /** Minion to whether this master still has its key. */
  keysOf: (master: string) => `pillarline:keys:${master}`,
  /** The minions with no key left that are leaving, or that the inventory file must not bring back. */
  retired: "pillarline:retired",
  /** Minions by when their last key went. */
  departures: "pillarline:departures",
  /** Minion to how its latest state runs have ended. */
  outcomes: "pillarline:outcomes",
  /** Environment to a value that changes with its route, its holds or an entry. */
  changes: "pillarline:changes",
  /** Machine to a digest of its gpg keys. */
  keyrings: "pillarline:keyrings",
  problems: "pillarline:problems",
  /** Source to what its last fetch found. */
  heads: "pillarline:heads",
  manifests: "pillarline:manifests",
  blobs: "pillarline:blobs",
  /** Open run to its snapshot. */
  runs: "pillarline:runs",
  /** A token's hash to its grant. */
  tokens: "pillarline:tokens",
  /** A token's hash to the same grant, sealed. */
  signatures: "pillarline:token-signatures",
  /** Minion to the hash of its Redis user's password. */
  users: "pillarline:users",
  commits: "pillarline:commits",
  pins: "pillarline:pins",
  /** Snapshots that a request is using, by when they may be collected. */
  borrowed: "pillarline:borrowed",
  events: (kind: string) => `pillarline:events:${kind}`,
  publishes: "pillarline:publishes",
  record: (minion: string, env: string) => `pillarline:record:${encodePart(minion)}:${env}`,
  nextRecord: (minion: string, env: string) => `pillarline:record:${encodePart(minion)}:${env}:next`,
  /** What a failing minion had before. No reader can reach it. */
  lastGood: (minion: string, env: string) => `pillarline:last-good:${encodePart(minion)}:${env}`,
  environment: (env: string) => `pillarline:environment:${env}`,
  of: (env: string, part: (typeof ENVIRONMENT_PARTS)[number]) => `pillarline:${part}:${env}`,
  /** A run's progress. It expires unless its owner keeps it alive, or its switch has begun. */
  run: (id: string) => `pillarline:run:${id}`,
  staged: (id: string, part: StagedPart) => `pillarline:run:${id}:${part}`,
  queues: (configDigest: string) => `pillarline:queue:${configDigest}`,
  renderers: (configDigest: string) => `pillarline:queue:${configDigest}:renderers`,
} as const;

export const ENVIRONMENT_PARTS = [
  "state", // See state.ts.
  "index", // Minion to entry. See entries.ts.
  "members", // The minions of an on-demand environment.
  "pending", // Minions to compile again, by the clock's tick at which that became so.
  "volatile",
  "awaiting", // The minions whose record is pending, for lack of their master's answers.
  "elsewhere", // The minions that ask only in other environments.
  "excused", // Those of them that fail here. They have no causes.
  "inputs", // See inputs.ts.
  "confirmed",
  "listings", // The directory listings that compiles have read.
  "failed", // Minion to cause ids.
  "warned",
  "causes", // Cause id to diagnostic.
  "cause-since",
  "cause-uses",
  "held-failed", // As failed and causes, for the hold that operators are shown.
  "held-causes",
  "past-failures",
  "versions",
  "history",
  "run-changes", // See reporting/run-changes.ts.
  "former-grains",
] as const;

type StagedPart =
  "entries" | "records" | "causes" | "listings" | "held" | "limited" | `record:${string}` | RolloutPart;
/** See rollouts.ts and state-runs.ts. */
type RolloutPart =
  "stages" | "outdated" | "verdicts" | "unfetched" | "silent" | "passed" | "regressed" | "failing" | "failed";

export const DEFAULT_ENVIRONMENT = ":";

/** For a query that covers every environment unless one is named. */
export function environmentFilter(env: Environment): string | undefined {
  return env.pillarenv === undefined && env.saltenv === undefined ? undefined : environmentName(env);
}
