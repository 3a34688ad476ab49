/** The version of everything stored in Redis. docs/record-format.md describes the public part. */
export const FORMAT = 1;

/** What a request for pillar names besides the minion. Each pair is compiled and published by itself. */
export interface Scope {
  readonly pillarenv?: string | undefined;
  readonly saltenv?: string | undefined;
}

/** Reports use null for a part that is not set. */
type ReportedScope = { readonly [Part in keyof Scope]: Scope[Part] | null };

/** Leaves no character that a Redis pattern, or our own separator, would give a meaning. */
export function encodePart(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** How keys, jobs and scripts refer to a scope. */
export function scopeName({ pillarenv, saltenv }: ReportedScope): string {
  return `${encodePart(pillarenv ?? "")}:${encodePart(saltenv ?? "")}`;
}

export function scopeNamed(name: string): Scope {
  const [pillarenv, saltenv] = name.split(":").map((part) => decodeURIComponent(part) || undefined);
  return { pillarenv, saltenv };
}

export function describeScope({ pillarenv, saltenv }: ReportedScope): string {
  const name = pillarenv ? `pillarenv ${pillarenv}` : "the default pillarenv";
  return saltenv ? `${name} with saltenv ${saltenv}` : name;
}

/** The keys that TypeScript touches. lua/prelude.lua describes the whole layout. */
export const keys = {
  meta: "pillarline:meta",
  scopes: "pillarline:scopes",
  inventory: "pillarline:inventory",
  extras: "pillarline:extras",
  seeded: "pillarline:seeded",
  learned: "pillarline:learned",
  problems: "pillarline:problems",
  heads: "pillarline:heads",
  manifests: "pillarline:manifests",
  blobs: "pillarline:blobs",
  runs: "pillarline:runs",
  tokens: "pillarline:tokens",
  users: "pillarline:users",
  commits: "pillarline:commits",
  pins: "pillarline:pins",
  borrowed: "pillarline:borrowed",
  events: (kind: string) => `pillarline:events:${kind}`,
  publishes: "pillarline:publishes",
  record: (minion: string, scope: string) => `pillarline:record:${encodePart(minion)}:${scope}`,
  environment: (scope: string) => `pillarline:environment:${scope}`,
  of: (scope: string, part: ScopePart) => `pillarline:${part}:${scope}`,
  run: (id: string) => `pillarline:run:${id}`,
  queues: (identity: string) => `pillarline:queue:${identity}`,
  renderers: (identity: string) => `pillarline:queue:${identity}:renderers`,
} as const;

type ScopePart =
  | "state"
  | "index"
  | "members"
  | "pending"
  | "volatile"
  | "listings"
  | "failed"
  | "warned"
  | "causes"
  | "cause-since"
  | "held-failed"
  | "held-causes"
  | "past-failures"
  | "versions"
  | "history";

/** For a query that covers every scope unless one is named. */
export function scopeFilter(scope: Scope): string | undefined {
  return scope.pillarenv === undefined && scope.saltenv === undefined ? undefined : scopeName(scope);
}
