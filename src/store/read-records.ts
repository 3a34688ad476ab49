import type { Redis } from "ioredis";
import { openRecord, type RecordHash } from "./encryption/sealed-record.js";
import { type Vault, vault } from "./encryption/vault.js";
import { checkFormat } from "./format.js";
import { keys } from "./keys.js";
import type { StoredEnvironment, StoredRecord } from "./record.js";
import { chunks, readAtOneMoment } from "./redis/commands.js";

/** Records and their environment, as they all stood under one publish. */
export interface Reading {
  /** In the order asked for. */
  readonly records: readonly (StoredRecord | undefined)[];
  readonly environment: StoredEnvironment;
  readonly now: number;
}

const RECORDS_AT_ONCE = 500;

/**
 * Reads in pieces, to keep Redis responsive and its output buffer small. If a publish comes between two
 * pieces, it reads everything again in one.
 */
export async function readRecords(
  redis: Redis,
  scope: string,
  minions: readonly string[],
  sealer = vault(),
): Promise<Reading> {
  const pieces: Reading[] = [];
  for (const piece of chunks(minions, RECORDS_AT_ONCE))
    pieces.push(await readAtOnce(redis, scope, piece, sealer));
  const last = pieces.at(-1);
  // Run numbers start again once Redis has been emptied.
  const publishes = new Set(
    pieces.map(({ environment }) => `${environment.run} ${environment.published_at}`),
  );
  if (!last || publishes.size > 1) {
    return readAtOnce(redis, scope, minions, sealer);
  }
  return { ...last, records: pieces.flatMap(({ records }) => records) };
}

async function readAtOnce(
  redis: Redis,
  scope: string,
  minions: readonly string[],
  sealer: Vault,
): Promise<Reading> {
  const [now, environment, ...hashes] = await readAtOneMoment<[StoredEnvironment, ...RecordHash[]]>(
    redis,
    (reads) => {
      reads.hgetall(keys.environment(scope));
      for (const minion of minions) reads.hgetall(keys.record(minion, scope));
      return reads;
    },
  );
  for (const hash of [environment, ...hashes]) checkFormat(hash.format);
  return {
    records: hashes.map((hash, n) => openRecord(minions[n] as string, scope, hash, sealer)),
    environment,
    now,
  };
}
