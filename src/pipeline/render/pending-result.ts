// What is stored for a minion whose pillar only its next request can give.
import type { Diagnostic } from "../../compile/result.js";
import { shapeOf } from "../../release/shape.js";
import type { StoredSnapshot } from "../../release/snapshot.js";
import type { Cipher } from "../../store/encryption/cipher.js";
import { parseEntry } from "../../store/entries.js";
import { FORMAT } from "../../store/keys.js";
import type { StoredRecord } from "../../store/record.js";
import { Dict } from "../../values/dict.js";
import { encodeValue } from "../../values/json/codec.js";
import { ANY_CHANGE, type Compiled, claimsOf, type Outcome } from "./stored-result.js";

const waiting = (message: string): Diagnostic => ({ code: "not-answered", message, file: null, line: null });

const AWAITS_MASTER = waiting("it needs answers from its master, and is compiled at its next request");
const NEEDS_KEY = waiting(
  "it is compiled at each request, since its outside answers are not stored until PILLARLINE_STORE_KEY is a key or none",
);

export function toPendingOutcome(
  cipher: Cipher,
  { result, entryBefore }: Compiled,
  snapshot: StoredSnapshot,
  mayStoreSecrets: boolean,
  earlier: StoredRecord | undefined,
): Outcome {
  const { reads } = result;
  const hasRealSecrets = reads.answered || reads.decrypted;
  const record: StoredRecord = {
    format: String(FORMAT),
    status: "pending",
    errors: JSON.stringify([mayStoreSecrets ? AWAITS_MASTER : NEEDS_KEY]),
    grains: "{}",
    inputs: JSON.stringify({ key: "", ask: true }),
    ...(earlier && { earlier: JSON.stringify(earlier) }),
    ...(result.ok &&
      (mayStoreSecrets || !hasRealSecrets) && { outline: encodeValue(outlineOf(result.pillar)) }),
  };
  const shape = result.ok ? shapeOf(result.pillar) : undefined;
  // Nobody knows whether its pillar differs, so other files count as a change.
  const digest = cipher.digest(JSON.stringify([record, snapshot]));
  // Where no request will store what it really reads, any file may lie behind the branch that was not taken.
  const files = [...reads.files, ...(result.ok || mayStoreSecrets ? [] : [ANY_CHANGE])];
  const entry = {
    recordDigest: digest,
    pillarDigest: digest,
    volatile: false,
    limited: false,
    awaits: result.ok ? ("judged" as const) : ("unjudged" as const),
    errors: "",
    warnings: "",
    claims: claimsOf(cipher, result),
    lastGood: shape ? { ...shape, digest: cipher.tag(shape.digest) } : parseEntry(entryBefore)?.lastGood,
  };
  return { record, entry, files, errors: [], warnings: [], hasSecrets: false };
}

/** Its keys, which is all that the gate compares. */
function outlineOf(pillar: Dict): Dict {
  return Dict.from(
    pillar.entries().map(([key, value]) => [key, value instanceof Dict ? outlineOf(value) : null]),
  );
}
