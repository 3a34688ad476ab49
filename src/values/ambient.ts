// What code reads with no compile at hand. Compiling is synchronous, so one log at a time hears of it.
import { type Cipher, createCipheriv, randomBytes } from "node:crypto";
import type { Span } from "./errors.js";
import { SALT_VERSIONS, type SaltVersion } from "./salt-version.js";

/** Fixes the clock and the random numbers of a compile. `seed` is 32 secret bytes, in hex. */
export interface Chance {
  readonly now: number;
  readonly seed: string;
}

/** A place where a template may not do what it seems to, for the built-in warnings. */
export interface Doubt {
  readonly kind: "printed-none" | "default-only";
  readonly span: Span;
}

/** The reads are counted, so that a cache can tell whether a piece of work made any. */
export class AmbientLog {
  volatileReads = 0;
  plaintextReads = 0;
  saltVersionReads = 0;
  /** Whether a template may hold a stand-in. */
  hasStandIns = false;
  /** Undefined unless somebody wants them. */
  doubts: Doubt[] | undefined;
  private randomStream: Cipher | undefined;

  constructor(
    protected readonly saltVersion: SaltVersion,
    private readonly chance?: Chance,
  ) {}

  /** In milliseconds since 1970. */
  readClock(): number {
    this.noteChanceRead();
    return this.chance?.now ?? Date.now();
  }

  readRandomBytes(count: number): Buffer {
    this.noteChanceRead();
    if (!this.chance) return randomBytes(count);
    this.randomStream ??= createCipheriv(
      "aes-256-ctr",
      Buffer.from(this.chance.seed, "hex"),
      Buffer.alloc(16),
    );
    return this.randomStream.update(Buffer.alloc(count));
  }

  readRandomBelow(limit: number): number {
    return Math.floor((this.readRandomBytes(6).readUIntLE(0, 6) / 2 ** 48) * limit);
  }

  protected noteChanceRead(): void {
    this.noteVolatileRead();
  }

  /** The result may differ next time: the clock, randomness, Python or the installed Salt was used. */
  noteVolatileRead(): void {
    this.volatileReads++;
  }

  /** gpg gave a plaintext. */
  notePlaintextRead(): void {
    this.plaintextReads++;
  }

  /** Call only once Salt's versions are known to disagree. A cache must not hide the call from a later minion. */
  readSaltVersion(): SaltVersion {
    this.saltVersionReads++;
    return this.saltVersion;
  }
}

/** The log of the latest compile. It stays afterwards, since finding a line parses a file as that compile did. */
export const ambient = { log: new AmbientLog(SALT_VERSIONS[0]) };
