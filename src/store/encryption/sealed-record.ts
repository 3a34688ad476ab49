import { keys } from "../keys.js";
import type { StoredRecord } from "../record.js";
import { type Cipher, NO_KEY } from "./cipher.js";

/** A minion's hash when a store key is set. The engine reads `status`, and needs no key for it. */
interface SealedRecord extends Pick<StoredRecord, "format" | "status"> {
  readonly sealed: string;
}

/** As Redis gives it, which is empty if there is no record. A next slot also names its run. */
export type RecordHash = Partial<StoredRecord & SealedRecord & { readonly run: string }>;

/** The pillar follows the other fields on a line of its own, so that its JSON is not escaped a second time. */
export function sealRecord(
  cipher: Cipher,
  minion: string,
  env: string,
  record: StoredRecord,
): StoredRecord | SealedRecord {
  if (cipher.id === NO_KEY) return record;
  const { pillar = "", ...fields } = record;
  const text = `${JSON.stringify(fields)}\n${pillar}`;
  const sealed = cipher.sealForMinion(minion, keys.record(minion, env), text);
  return { format: record.format, status: record.status, sealed };
}

export function openRecord(
  cipher: Cipher,
  minion: string,
  env: string,
  stored: RecordHash,
): StoredRecord | undefined {
  if (!stored.format) return undefined;
  if (stored.sealed === undefined) {
    cipher.require(NO_KEY, `the record of ${minion}`);
    return stored as StoredRecord;
  }
  const text = cipher.openForMinion(minion, keys.record(minion, env), stored.sealed);
  const end = text.indexOf("\n");
  const [fields, pillar] = [JSON.parse(text.slice(0, end)) as StoredRecord, text.slice(end + 1)];
  return { ...fields, ...(pillar && { pillar }), ...(stored.rollout && { rollout: stored.rollout }) };
}
