// Since when each cause has been there. A run stages that in its hash of causes, under `since <id>`.
import { keys } from "../keys.js";
import type { StoredDiagnostic } from "../record.js";
import { readFields } from "../scan.js";
import { addAll } from "../script.js";
import type { Run } from "../runs.js";
import type { Store } from "../store.js";

export interface FirstSeen {
  readonly run: number;
  readonly at: number;
  readonly commits: readonly string[];
  /** The one that brought it, if that is known. */
  readonly commit?: string | null | undefined;
}

const AT_ONCE = 500;

export async function readCauses(
  store: Store,
  { id, env }: Run,
  stagedIds: readonly string[],
  publishedIds: readonly string[],
): Promise<{
  staged: Map<string, StoredDiagnostic>;
  published: Map<string, { error: StoredDiagnostic; since: FirstSeen }>;
}> {
  const open = (text: string) => JSON.parse(store.cipher.open("cause", text)) as StoredDiagnostic;
  const [staged, causes, times] = await Promise.all([
    readFields(store, keys.staged(id, "causes"), stagedIds, AT_ONCE),
    readFields(store, keys.of(env, "causes"), publishedIds, AT_ONCE),
    readFields(store, keys.of(env, "cause-since"), publishedIds, AT_ONCE),
  ]);
  const published = [...causes].flatMap(([cause, text]) => {
    const time = times.get(cause);
    return time ? [[cause, { error: open(text), since: JSON.parse(time) as FirstSeen }] as const] : [];
  });
  return {
    staged: new Map([...staged].map(([cause, text]) => [cause, open(text)])),
    published: new Map(published),
  };
}

/** With its reads. */
export async function readStagedEntry({ redis }: Store, { id }: Run, minion: string): Promise<string> {
  return (await redis.hget(keys.staged(id, "entries"), minion)) ?? "";
}

export async function stageOrigins(
  store: Store,
  run: Run,
  origins: ReadonlyMap<string, FirstSeen>,
): Promise<void> {
  const fields = [...origins].map(([id, since]) => [`since ${id}`, JSON.stringify(since)]);
  await addAll(store, ["HSET", keys.staged(run.id, "causes")], fields, run.guards);
}
