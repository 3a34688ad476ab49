import { UsageError } from "../../values/usage-error.js";
import { digest } from "../digest.js";
import { decrypt, encrypt, StoreKey } from "./store-key.js";

/** Stands for "not encrypted" wherever a key or its id can. */
export const NO_KEY = "none";

const VARIABLE = "PILLARLINE_STORE_KEY";
const STORE_KEY = /^plk_([0-9a-f]{64})$/;
const MINION_KEY = /^plm_([0-9a-f]{8})_([0-9a-f]{64})$/;
/** No clear text that we store starts like this: it is JSON, a digest or a read. */
const SEALED = /^[0-9a-f]{8}:/;
const ID_LENGTH = 8;
export const TAG_LENGTH = 8;
const MOST_REMEMBERED = 100_000;

/**
 * Encrypts what goes into Redis under the first of its keys, and decrypts with any of them. With no key,
 * everything passes as it is. A `place` says where a value belongs, so that it cannot be moved to another.
 */
export class Cipher {
  /** Of the keys, in the order given. */
  readonly ids: readonly string[];
  /** The id of the key that writes. */
  readonly id: string;
  private readonly storeKeys = new Map<string, StoreKey>();
  /** A minion's own keys open its records and nothing else. */
  private readonly minionKeys = new Map<string, Buffer>();
  private readonly names = new Map<string, string>();
  private readonly tags = new Map<string, string>();

  constructor(readonly setting: string) {
    this.ids = (setting.trim() || NO_KEY).split(",").map((entry) => this.add(entry.trim()));
    this.id = this.ids[0] as string;
  }

  /** Throws unless what the key with this id wrote can be read. `what` starts the message. */
  require(id: string, what: string): void {
    if (this.ids.includes(id)) return;
    if (id === NO_KEY) {
      throw new UsageError(
        `${what} is not encrypted: add ",${NO_KEY}" to ${VARIABLE} while the store moves to its first key`,
      );
    }
    const held = this.setting.trim() ? `holds only ${this.ids.join(", ")}` : "is not set";
    throw new UsageError(`${what} is encrypted with the store key ${id}, and ${VARIABLE} ${held}`);
  }

  /** As `digest`, but nobody without the key can test a guess against it. */
  digest(text: string, length = 22): string {
    return this.writer()?.digest(text).slice(0, length) ?? digest(text, length);
  }

  /** A digest of 48 bits, for short texts that come up again and again. */
  tag(text: string): string {
    return remember(this.tags, text, () => this.digest(text, TAG_LENGTH));
  }

  /** Equal text in one place gives equal output. */
  seal(place: string, text: string): string {
    const sealed = this.writer()?.encryptRepeatably(place, Buffer.from(text));
    return sealed ? `${this.id}:${sealed.toString("base64")}` : text;
  }

  open(place: string, stored: string): string {
    const id = keyIdOf(stored);
    return id === NO_KEY ? stored : this.openBytes(place, id, payloadOf(stored)).toString();
  }

  /** The output does not name its key: whatever it is filed under must. */
  sealBytes(place: string, content: Uint8Array): Buffer {
    return this.writer()?.encryptRepeatably(place, content) ?? Buffer.from(content);
  }

  openBytes(place: string, id: string, stored: Buffer): Buffer {
    if (id === NO_KEY) return stored;
    const what = `a stored ${place.split(" ", 1)[0]} entry`;
    this.require(id, what);
    const content = decrypt(this.storeKey(id).serviceKey, place, stored);
    if (!content) throw new UsageError(`${what} does not decrypt: it was changed or moved in Redis`);
    return content;
  }

  /** What to file content under in place of its id, which is a digest that anyone could test a guess against. */
  nameOf(contentId: string): string {
    if (this.id === NO_KEY) return contentId;
    return remember(this.names, contentId, () => this.seal("name", contentId));
  }

  contentIdOf(name: string): string {
    return this.open("name", name);
  }

  /** The same name under the key that writes. */
  rename(name: string): string {
    return keyIdOf(name) === this.id ? name : this.nameOf(this.contentIdOf(name));
  }

  sealForMinion(minion: string, place: string, text: string): string {
    const key = this.storeKey(this.id).minionKey(minion);
    return `${this.id}:${encrypt(key, place, Buffer.from(text)).toString("base64")}`;
  }

  openForMinion(minion: string, place: string, stored: string): string {
    const [id, what] = [stored.slice(0, ID_LENGTH), `the record of ${minion}`];
    this.require(id, what);
    const key = this.minionKeys.get(id) ?? this.storeKey(id).minionKey(minion);
    const content = decrypt(key, place, payloadOf(stored));
    if (content) return content.toString();
    throw new UsageError(`${what} does not decrypt: the key is another minion's, or the record was changed`);
  }

  /** The setting for one minion: the same keys in the same order, each derived for it. */
  settingFor(minion: string): string {
    const derive = (id: string) => `plm_${id}_${this.storeKey(id).minionKey(minion).toString("hex")}`;
    return this.ids.map((id) => (id === NO_KEY ? id : derive(id))).join(",");
  }

  private writer(): StoreKey | undefined {
    return this.id === NO_KEY ? undefined : this.storeKey(this.id);
  }

  private storeKey(id: string): StoreKey {
    const key = this.storeKeys.get(id);
    if (!key) throw new UsageError(`${VARIABLE} holds a minion's key, and this needs the store key itself`);
    return key;
  }

  private add(entry: string): string {
    if (entry === NO_KEY) return NO_KEY;
    const [, id, derived] = MINION_KEY.exec(entry) ?? [];
    if (id && derived) {
      this.minionKeys.set(id, Buffer.from(derived, "hex"));
      return id;
    }
    const secret = STORE_KEY.exec(entry)?.[1];
    if (!secret) {
      throw new UsageError(`${VARIABLE} must be keys from "pillarline key new", with commas between them`);
    }
    const key = new StoreKey(Buffer.from(secret, "hex"));
    this.storeKeys.set(key.id, key);
    return key.id;
  }
}

/** The id of the key that a stored text or name is under. */
export function keyIdOf(stored: string): string {
  return SEALED.test(stored) ? stored.slice(0, ID_LENGTH) : NO_KEY;
}

function payloadOf(stored: string): Buffer {
  return Buffer.from(stored.slice(ID_LENGTH + 1), "base64");
}

function remember(known: Map<string, string>, text: string, compute: () => string): string {
  let result = known.get(text);
  if (result === undefined) {
    if (known.size >= MOST_REMEMBERED) known.clear();
    known.set(text, (result = compute()));
  }
  return result;
}
