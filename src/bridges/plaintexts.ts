// What gpg has decrypted for any render process is kept in their parent's memory, which outlasts them. A compile
// blocks the event loop, so each child has a socket of its own that it can wait on.
//
//   KEYRING MESSAGE             asks, and is answered with a line: the plaintext, or nothing
//   KEYRING MESSAGE PLAINTEXT   tells, and has no answer
//
// The first two are digests, and a plaintext is in base64.
import { createHash } from "node:crypto";
import { readSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";

const MOST_BYTES = 128 * 1024 * 1024;
/** For a digest, and what a `Map` needs for an entry. */
const ENTRY_BYTES = 256;
const NEWLINE = 10;

/** The parent's end. */
export class PlaintextKeeper {
  /** The least recently used first. */
  private readonly kept = new Map<string, Buffer>();
  private bytes = 0;
  private keyring = "";

  constructor(private readonly mostBytes = MOST_BYTES) {}

  serve(socket: Duplex): void {
    const lines = createInterface({ input: socket }).on("error", () => {});
    let isCutShort = false;
    // The last words of a child that was killed come as a line too.
    socket.prependListener("end", () => (isCutShort = true)).on("error", () => {});
    lines.on("line", (line) => {
      if (isCutShort) return;
      const [keyring = "", message = "", plaintext] = line.split(" ");
      this.follow(keyring);
      if (plaintext === undefined) socket.write(`${this.recall(message)?.toString("base64") ?? ""}\n`);
      else this.keep(message, unpooled(plaintext));
    });
  }

  /** What other keys have decrypted must not be given out, and need not stay in memory. */
  private follow(keyring: string): void {
    if (keyring === this.keyring) return;
    this.keyring = keyring;
    this.kept.clear();
    this.bytes = 0;
  }

  private recall(message: string): Buffer | undefined {
    const plaintext = this.kept.get(message);
    if (plaintext) this.keep(message, plaintext);
    return plaintext;
  }

  private keep(message: string, plaintext: Buffer): void {
    this.forget(message);
    // A copy, since a part of a string keeps the whole line in memory.
    this.kept.set(Buffer.from(message).toString(), plaintext);
    this.bytes += ENTRY_BYTES + plaintext.length;
    for (const oldest of this.kept.keys()) {
      if (this.bytes <= this.mostBytes) break;
      this.forget(oldest);
    }
  }

  private forget(message: string): void {
    const plaintext = this.kept.get(message);
    if (plaintext) this.bytes -= ENTRY_BYTES + plaintext.length;
    this.kept.delete(message);
  }
}

/** A small `Buffer.from` would keep a whole pool in memory. */
function unpooled(base64: string): Buffer {
  return Buffer.alloc(Buffer.byteLength(base64, "base64"), base64, "base64");
}

/** A child's end. Once the socket fails it knows nothing, and so gpg is run. */
export class SharedPlaintexts {
  private readonly buffer = Buffer.alloc(64 * 1024);
  private isBroken = false;

  constructor(private readonly descriptor: number) {}

  recall(keyring: string, block: Uint8Array): Uint8Array | undefined {
    const answer = this.attempt(() => {
      writeFileSync(this.descriptor, `${keyring} ${digestOf(block)}\n`);
      return this.readLine();
    });
    return answer ? unpooled(answer) : undefined;
  }

  keep(keyring: string, block: Uint8Array, plaintext: Uint8Array): void {
    const line = `${keyring} ${digestOf(block)} ${Buffer.from(plaintext).toString("base64")}\n`;
    this.attempt(() => writeFileSync(this.descriptor, line));
  }

  private readLine(): string {
    for (let line = ""; ; ) {
      const length = readSync(this.descriptor, this.buffer);
      if (length === 0) throw new Error("the parent has gone");
      line += this.buffer.toString("latin1", 0, length);
      if (this.buffer[length - 1] === NEWLINE) return line.slice(0, -1);
    }
  }

  /** After a failure, an answer could be that of an earlier question. */
  private attempt<T>(exchange: () => T): T | undefined {
    try {
      return this.isBroken ? undefined : exchange();
    } catch {
      this.isBroken = true;
      return undefined;
    }
  }
}

function digestOf(block: Uint8Array): string {
  return createHash("sha256").update(block).digest("hex");
}
