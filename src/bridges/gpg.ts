import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import type { Decryption } from "../compile/bridges.js";
import type { Limits } from "../values/meter.js";
import { childEnvironment } from "./environment.js";
import { type GpgHome, keyringDigest, openGpgHome } from "./keyring.js";
import type { SharedPlaintexts } from "./plaintexts.js";

const CACHE_BYTES = 64 * 1024 * 1024;
/** Spares a fleet one run of gpg for each minion, yet soon notices an agent that was unlocked. */
const FAILURE_MILLISECONDS = 10_000;
const KEYRING_CHECK_MILLISECONDS = 1000;
/** From libgpg-error, whose higher bits name the program that failed. */
const ERROR_CODE_BITS = 0xffff;
const NO_SECRET_KEY = 17;

/** Runs the real gpg, once for each ciphertext and keyring. */
export class Gpg {
  private readonly cache = new Map<string, { result: Decryption; expires: number }>();
  private cachedBytes = 0;
  private home: GpgHome | undefined;
  private digest = "";
  private nextKeyringCheck = 0;

  constructor(
    private readonly keydir: string,
    private readonly limits: Limits,
    private readonly onAlive: () => void,
    private readonly shared?: SharedPlaintexts,
  ) {}

  keyringId(): string {
    const digest = keyringDigest(this.keydir);
    if (digest !== this.digest) this.close();
    this.digest = digest;
    this.nextKeyringCheck = performance.now() + KEYRING_CHECK_MILLISECONDS;
    return digest;
  }

  decrypt(block: Uint8Array): Decryption {
    if (performance.now() >= this.nextKeyringCheck) this.keyringId();
    const key = Buffer.from(block).toString("latin1");
    const cached = this.cache.get(key);
    if (cached !== undefined && performance.now() < cached.expires) return cached.result;
    this.onAlive();
    const result = this.recall(block, key) ?? this.run(block, key);
    this.onAlive();
    return result;
  }

  private recall(block: Uint8Array, key: string): Decryption | undefined {
    const plaintext = this.shared?.recall(this.digest, block);
    // It may have been kept under a config with a higher limit.
    if (!plaintext || plaintext.length > this.limits.text_bytes) return undefined;
    this.remember(key, { plaintext });
    return { plaintext };
  }

  private run(block: Uint8Array, key: string): Decryption {
    try {
      this.home ??= openGpgHome(this.keydir);
    } catch (error) {
      return {
        problem: `gpg_keydir (${this.keydir}) cannot be opened: ${(error as NodeJS.ErrnoException).code}`,
      };
    }
    const run = spawnSync(
      "gpg",
      ["--homedir", this.home.path, "--status-fd", "2", "--batch", "--no-tty", "-d"],
      {
        input: block,
        env: childEnvironment(),
        timeout: Math.ceil(this.limits.gpg_seconds * 1000),
        killSignal: "SIGKILL",
        maxBuffer: this.limits.text_bytes,
      },
    );
    const code = (run.error as NodeJS.ErrnoException | undefined)?.code;
    if (code === "ETIMEDOUT") {
      const problem = `gpg took more than ${this.limits.gpg_seconds} s (pillarline.limits.gpg_seconds)`;
      return { problem, timedOut: true };
    }
    // gpg stops reading a message that it has given up on, and its status lines say why.
    const result =
      code === undefined || code === "EPIPE" ? outcomeOf(run) : { problem: this.whyNotRun(code) };
    this.remember(key, result);
    if ("plaintext" in result) this.shared?.keep(this.digest, block, result.plaintext);
    return result;
  }

  close(): void {
    this.cache.clear();
    this.cachedBytes = 0;
    this.home?.close();
    this.home = undefined;
  }

  private remember(key: string, result: Decryption): void {
    this.forget(key);
    this.cache.set(key, {
      result,
      expires: "problem" in result ? performance.now() + FAILURE_MILLISECONDS : Infinity,
    });
    this.cachedBytes += sizeOf(key, result);
    for (const oldest of this.cache.keys()) {
      if (this.cachedBytes <= CACHE_BYTES) break;
      this.forget(oldest);
    }
  }

  private forget(key: string): void {
    const cached = this.cache.get(key);
    if (cached !== undefined) this.cachedBytes -= sizeOf(key, cached.result);
    this.cache.delete(key);
  }

  private whyNotRun(code: string): string {
    switch (code) {
      case "ENOENT":
        return "gpg is not installed, or is not on the PATH";
      case "ENOBUFS":
        return `its plaintext is over the limit of ${this.limits.text_bytes} (pillarline.limits.text_bytes)`;
      default:
        return `gpg could not be run (${code})`;
    }
  }
}

function sizeOf(key: string, result: Decryption): number {
  return key.length + ("plaintext" in result ? result.plaintext.length : 0);
}

/** Reads only gpg's status lines: the rest of its error output is translated, and may quote the input. */
function outcomeOf({ status, stdout, stderr }: SpawnSyncReturns<Buffer>): Decryption {
  const report = stderr.toString();
  const said = (keyword: string) =>
    [...report.matchAll(new RegExp(`^\\[GNUPG:\\] ${keyword}\\b ?(\\w*)`, "gm"))].map((match) => match[1]);

  // A signature from an unknown key makes gpg exit 2 after a sound decryption, which Salt accepts.
  if (status === 0 || (said("DECRYPTION_OKAY").length > 0 && said("DECRYPTION_FAILED").length === 0)) {
    return stdout.length > 0
      ? { plaintext: stdout }
      : { problem: "its plaintext is empty, which Salt refuses" };
  }
  const recipients = said("ENC_TO");
  const missing = said("NO_SECKEY");
  // Newer releases also say NO_SECKEY of a key that is locked, and only the error's code tells them apart.
  const isKeyUnusable = said("ERROR pkdecrypt_failed").some(
    (code) => (Number(code) & ERROR_CODE_BITS) !== NO_SECRET_KEY,
  );
  if (!isKeyUnusable && missing.length > 0 && missing.length === recipients.length) {
    return { problem: `gpg_keydir has no secret key for it (it is encrypted to ${missing.join(", ")})` };
  }
  if (isKeyUnusable || said("NEED_PASSPHRASE_SYM").length > 0) {
    return { problem: "gpg could not use the key, which may need a passphrase that gpg-agent does not hold" };
  }
  return { problem: "it is damaged or cut short, or has lost its line breaks" };
}
