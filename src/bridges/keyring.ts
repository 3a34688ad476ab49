import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { childEnvironment } from "./environment.js";

const KEY_DATABASE = "public-keys.d";
const KEY_FILES = ["pubring.kbx", "pubring.gpg", "secring.gpg", `${KEY_DATABASE}/pubring.db`];
const PRIVATE_KEYS = "private-keys-v1.d";
const SOCKET_OR_LOCK = /^S\.|^\.#lk|\.lock$/;
const AGENT_TIMEOUT_MILLISECONDS = 5000;

/** Waits for its input to close, as it does however this process ends, then clears up the folder `$1`. */
const JANITOR = 'read -r _; gpgconf --homedir "$1" --kill all; rm -rf "$1"';

/** A digest of the keys in a folder. A file that is absent or unreadable counts as no keys. */
export function keyringDigest(keydir: string): string {
  const privateKeys = orNothing(() => readdirSync(join(keydir, PRIVATE_KEYS))) ?? [];
  const hash = createHash("sha256");
  for (const file of [...KEY_FILES, ...privateKeys.sort().map((name) => join(PRIVATE_KEYS, name))]) {
    const content = orNothing(() => readFileSync(join(keydir, file)));
    if (content !== undefined) hash.update(`${file}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** What to give gpg as `--homedir`. */
export interface GpgHome {
  readonly path: string;
  close(): void;
}

/**
 * gpg starts an agent for its home folder, which outlives it. An agent that is already running may hold
 * a passphrase, so it is used and left alone. Otherwise gpg gets a temporary folder of links to the
 * keys, whose agent can be ended without cutting off another process. That also suits a read-only mount.
 */
export function openGpgHome(keydir: string): GpgHome {
  const entries = readdirSync(keydir).filter(isLasting);
  const probe = runAgentTool("gpg-connect-agent", keydir, "--no-autostart", "getinfo pid", "/bye");
  if (probe?.startsWith("D ")) return { path: keydir, close() {} };

  const path = mkdtempSync(join(tmpdir(), "pillarline-gpg-"));
  const janitor = startJanitor(path);
  for (const name of entries) {
    const [from, to] = [join(keydir, name), join(path, name)];
    // keyboxd locks this folder for as long as it runs, which would stop every other gpg, Salt's included.
    if (name === KEY_DATABASE) cpSync(from, to, { recursive: true, dereference: true, filter: isLasting });
    else symlinkSync(from, to);
  }
  return {
    path,
    close() {
      runAgentTool("gpgconf", path, "--kill", "all");
      rmSync(path, { recursive: true, force: true });
      janitor.kill();
    },
  };
}

function isLasting(path: string): boolean {
  return !SOCKET_OR_LOCK.test(basename(path));
}

function startJanitor(folder: string): ChildProcess {
  const janitor = spawn("/bin/sh", ["-c", JANITOR, "pillarline-gpg-janitor", folder], {
    env: childEnvironment(),
    stdio: ["pipe", "ignore", "ignore"],
    // Out of our process group, so that Ctrl-C does not end it before it has cleared up.
    detached: true,
  });
  // Without a shell, `close` still clears up.
  janitor.on("error", () => {});
  janitor.unref();
  (janitor.stdin as Socket).unref();
  return janitor;
}

function runAgentTool(program: string, home: string, ...args: string[]): string | undefined {
  const { error, stdout } = spawnSync(program, ["--homedir", home, ...args], {
    env: childEnvironment(),
    encoding: "utf8",
    timeout: AGENT_TIMEOUT_MILLISECONDS,
  });
  return error === undefined ? stdout : undefined;
}
