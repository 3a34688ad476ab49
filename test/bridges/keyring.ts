import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A real key folder with one new key. */
export class Keyring {
  readonly folder = mkdtempSync(join(tmpdir(), "keys-"));

  constructor(private readonly passphrase = "") {
    // No dialog on a developer's screen, and no time spent on stretching the passphrase.
    writeFileSync(join(this.folder, "gpg-agent.conf"), "pinentry-program /bin/false\ns2k-count 65536\n");
    this.gpg(["--quick-generate-key", "pillar@example.com", "future-default", "default", "never"]);
    this.stopAgent();
  }

  gpg(args: string[], input?: string | Uint8Array): string {
    const common = [
      "--homedir",
      this.folder,
      "--batch",
      "--pinentry-mode",
      "loopback",
      "--passphrase",
      this.passphrase,
    ];
    return execFileSync("gpg", [...common, "--trust-model", "always", ...args], {
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  encrypt(plaintext: string | Uint8Array): string {
    return this.gpg(["--armor", "--encrypt", "--recipient", "pillar@example.com"], plaintext);
  }

  agentIsRunning(): boolean {
    const args = ["--homedir", this.folder, "--no-autostart", "getinfo pid", "/bye"];
    return execFileSync("gpg-connect-agent", args, { encoding: "utf8", stdio: "pipe" }).startsWith("D ");
  }

  stopAgent(): void {
    execFileSync("gpgconf", ["--homedir", this.folder, "--kill", "all"]);
  }

  remove(): void {
    this.stopAgent();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
