import { keys } from "../keys.js";
import type { StoredRecord } from "../record.js";
import { NO_KEY, vault } from "./vault.js";

/** A minion's hash when a store key is set. The engine reads `status`, and needs no key for it. */
interface SealedRecord extends Pick<StoredRecord, "format" | "status"> {
  readonly sealed: string;
}

/** As Redis gives it, which is empty if there is no record. */
export type RecordHash = Partial<StoredRecord & SealedRecord>;

/** The pillar follows the other fields on a line of its own, so that its JSON is not escaped a second time. */
export function sealRecord(minion: string, scope: string, record: StoredRecord): StoredRecord | SealedRecord {
  const sealer = vault();
  if (sealer.id === NO_KEY) return record;
  const { pillar = "", ...fields } = record;
  const text = `${JSON.stringify(fields)}\n${pillar}`;
  const sealed = sealer.sealForMinion(minion, keys.record(minion, scope), text);
  return { format: record.format, status: record.status, sealed };
}

export function openRecord(
  minion: string,
  scope: string,
  stored: RecordHash,
  sealer = vault(),
): StoredRecord | undefined {
  if (!stored.format) return undefined;
  if (stored.sealed === undefined) {
    sealer.require(NO_KEY, `the record of ${minion}`);
    return stored as StoredRecord;
  }
  const text = sealer.openForMinion(minion, keys.record(minion, scope), stored.sealed);
  const end = text.indexOf("\n");
  const [fields, pillar] = [JSON.parse(text.slice(0, end)) as StoredRecord, text.slice(end + 1)];
  return pillar ? { ...fields, pillar } : fields;
}
