import { UsageError } from "../values/usage-error.js";
import { openRecord, type RecordHash } from "./encryption/sealed-record.js";
import { checkFormat } from "./format.js";
import { keys } from "./keys.js";
import { otherNamesIn, resolveName } from "./names.js";
import { recordUnder, type StoredEnvironment, type StoredRecord } from "./record.js";
import { chunks, readAtOneMoment } from "./redis/commands.js";
import type { Store } from "./store.js";

/** Records and their environment, as they all stood under one release. */
export interface Reading {
  /** In the order asked for. */
  readonly records: readonly (StoredRecord | undefined)[];
  readonly environment: StoredEnvironment;
  readonly now: number;
}

const RECORDS_AT_ONCE = 100;
const ATTEMPTS = 10;

/** Reads in pieces, to keep Redis responsive, and starts again if a release comes between two of them. */
export async function readRecords(store: Store, name: string, minions: readonly string[]): Promise<Reading> {
  const slices = minions.length > 0 ? chunks(minions, RECORDS_AT_ONCE) : [[]];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const env = await resolveName(store, name);
    const read = (slice: readonly string[]) => readAtOnce(store, env, slice);
    // One by one keeps Redis's output buffer small. All together leaves a release less time to come between.
    const pieces = attempt === 0 ? [] : await Promise.all(slices.map(read));
    if (attempt === 0) for (const slice of slices) pieces.push(await read(slice));
    const changes = pieces.map(({ environment }) => environment.changed_at ?? environment.published_at);
    const last = pieces.at(-1) as Reading;
    if (new Set(changes).size > 1 || (env !== name && !otherNamesIn(last.environment).includes(name)))
      continue;
    return {
      ...last,
      records: pieces.flatMap(({ records }) => records.map((record) => recordUnder(record, name))),
    };
  }
  throw new UsageError(
    "releases kept coming while the records were being read: try again, or name fewer minions",
  );
}

async function readAtOnce(store: Store, env: string, minions: readonly string[]): Promise<Reading> {
  const [now, environment, ...hashes] = await readAtOneMoment<[StoredEnvironment, ...RecordHash[]]>(
    store.redis,
    (reads) => {
      reads.hgetall(keys.environment(env));
      for (const minion of minions)
        reads.hgetall(keys.record(minion, env)).hgetall(keys.nextRecord(minion, env));
      return reads;
    },
  );
  for (const hash of [environment, ...hashes]) checkFormat(hash.format);
  const records = minions.map((minion, n) => {
    const [current = {}, next = {}] = hashes.slice(2 * n, 2 * n + 2);
    return openRecord(store.cipher, minion, env, next.run && next.run === environment.run ? next : current);
  });
  return { records, environment, now };
}
