import { createCipheriv, createDecipheriv, createHmac, hash, hkdfSync, randomBytes } from "node:crypto";

const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const ID_BYTES = 4;
const CIPHER = "aes-256-gcm";

export function newStoreKey(): string {
  return `plk_${randomBytes(KEY_BYTES).toString("hex")}`;
}

/** One key, and the keys that are derived from it. docs/record-format.md gives the public ones. */
export class StoreKey {
  /** Names the key in Redis and in messages, and tells nothing about it. */
  readonly id: string;
  /** For everything but records. No minion has it. */
  readonly serviceKey: Buffer;
  private readonly digestKey: Buffer;
  private readonly nonceKey: Buffer;

  constructor(private readonly secret: Buffer) {
    this.id = this.derive("id").toString("hex", 0, ID_BYTES);
    this.serviceKey = this.derive("service");
    this.digestKey = this.derive("digest");
    this.nonceKey = this.derive("nonce");
  }

  /** The id is hashed because it can be longer than HKDF's `info` may be. */
  minionKey(minion: string): Buffer {
    return this.derive(`minion ${hash("sha256", minion)}`);
  }

  digest(text: string): string {
    return createHmac("sha256", this.digestKey).update(text).digest("base64url");
  }

  /** Equal content gives equal output, so scripts can compare what they cannot read. */
  encryptRepeatably(place: string, content: Uint8Array): Buffer {
    const nonce = createHmac("sha256", this.nonceKey).update(JSON.stringify(place)).update(content).digest();
    return encrypt(this.serviceKey, place, content, nonce.subarray(0, NONCE_BYTES));
  }

  private derive(purpose: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.secret, "", `pillarline ${purpose}`, KEY_BYTES));
  }
}

/** Gives the nonce, the ciphertext and the tag. It can be decrypted only by one who names the same `place`. */
export function encrypt(
  key: Buffer,
  place: string,
  content: Uint8Array,
  nonce: Buffer = randomBytes(NONCE_BYTES),
): Buffer {
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(place));
  return Buffer.concat([nonce, cipher.update(content), cipher.final(), cipher.getAuthTag()]);
}

/** Gives undefined if the key or the place is another, or a byte has changed. */
export function decrypt(key: Buffer, place: string, encrypted: Buffer): Buffer | undefined {
  if (encrypted.length < NONCE_BYTES + TAG_BYTES) return undefined;
  const decipher = createDecipheriv(CIPHER, key, encrypted.subarray(0, NONCE_BYTES))
    .setAAD(Buffer.from(place))
    .setAuthTag(encrypted.subarray(-TAG_BYTES));
  const content = decipher.update(encrypted.subarray(NONCE_BYTES, -TAG_BYTES));
  try {
    decipher.final();
    return content;
  } catch {
    return undefined;
  }
}
