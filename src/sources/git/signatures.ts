// Checks the signature of a commit or a tag with the real `ssh-keygen` and `gpg`, as git does.
import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { reasonOf } from "../../config/user-file.js";
import { SourceError } from "../source-error.js";

export interface SignedObject {
  readonly type: string;
  readonly content: Buffer;
}

/** Each is a path. */
export interface TrustedKeys {
  readonly allowedSigners: string | undefined;
  readonly signingKeys: string | undefined;
}

const PROGRAM_MS = 30_000;
/** A key can expire with no file changing. */
const VERDICT_MS = 60_000;
const UNLISTED = "is signed by a key that is not listed";
const ALTERED = "does not match its signature";

/** By the status that gpg gives a signature that is not good. */
const GPG_DOUBTS = {
  BADSIG: ALTERED,
  REVKEYSIG: "is signed by a key that is revoked",
  EXPKEYSIG: "is signed by a key that has expired",
  EXPSIG: "has a signature that has expired",
  NO_PUBKEY: UNLISTED,
  ERRSIG: "has a signature that gpg cannot check",
};

export class Signatures {
  private verdicts = new Map<string, string | undefined>();
  private verdictsUntil = 0;

  constructor(private readonly keys: TrustedKeys) {}

  /** What is wrong with it, as the end of a sentence about it. */
  async doubtAbout(id: string, object: SignedObject): Promise<string | undefined> {
    const { payload, signature } = split(object);
    if (signature === "") return "is not signed";
    const isSsh = signature.startsWith("-----BEGIN SSH SIGNATURE-----");
    const [path, setting] = isSsh
      ? [this.keys.allowedSigners, "allowed_signers"]
      : [this.keys.signingKeys, "signing_keys"];
    if (path === undefined)
      return `has an ${isSsh ? "ssh" : "OpenPGP"} signature, and pillarline.git.${setting} is not set`;
    const keys = await readFile(path).catch((error: unknown) => {
      throw new SourceError(`cannot read pillarline.git.${setting}, ${path}: ${reasonOf(error)}`);
    });
    if (performance.now() > this.verdictsUntil)
      [this.verdicts, this.verdictsUntil] = [new Map<string, undefined>(), performance.now() + VERDICT_MS];
    const known = `${id} ${hash("sha256", keys)}`;
    if (this.verdicts.has(known)) return this.verdicts.get(known);

    const folder = await mkdtemp(join(tmpdir(), "pillarline-"));
    try {
      await writeFile(join(folder, "signature"), signature, "latin1");
      const doubt = await (isSsh ? checkSsh : checkPgp)(folder, keys, payload);
      this.verdicts.set(known, doubt);
      return doubt;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}

/** latin1 keeps every byte. */
function split({ type, content }: SignedObject): { payload: Buffer; signature: string } {
  const text = content.toString("latin1");
  if (type === "tag") {
    const start =
      [...text.matchAll(/(?<=\n)-----BEGIN (?:PGP|SSH) SIGNATURE-----/g)].at(-1)?.index ?? text.length;
    return { payload: content.subarray(0, start), signature: text.slice(start) };
  }
  const end = text.indexOf("\n\n") + 1 || text.length;
  let signature = "";
  const head = text
    .slice(0, end)
    .replace(/(?<=\n)gpgsig(-sha256)? ([^\n]*\n(?: [^\n]*\n)*)/g, (_all, other, lines: string) => {
      if (!other) signature += lines.replaceAll("\n ", "\n");
      return "";
    });
  return { payload: Buffer.from(head + text.slice(end), "latin1"), signature };
}

/** A key must be valid now. git goes by the commit's date, which whoever has an expired key can choose. */
async function checkSsh(folder: string, keys: Buffer, payload: Buffer): Promise<string | undefined> {
  await writeFile(join(folder, "keys"), keys);
  const files = ["-f", "keys", "-s", "signature"];
  const found = await run(folder, "ssh-keygen", ["-Y", "find-principals", ...files]);
  if (!found.ok)
    return /expired|not yet valid/.test(found.stderr)
      ? "is signed by a key that has expired, or is not valid yet"
      : UNLISTED;
  for (const principal of found.stdout.split("\n").filter(Boolean))
    if (
      (await run(folder, "ssh-keygen", ["-Y", "verify", "-n", "git", "-I", principal, ...files], payload)).ok
    )
      return undefined;
  const isIntact = (
    await run(folder, "ssh-keygen", ["-Y", "check-novalidate", "-n", "git", "-s", "signature"], payload)
  ).ok;
  return isIntact ? "is signed by a key that is not listed for git" : ALTERED;
}

async function checkPgp(folder: string, keys: Buffer, payload: Buffer): Promise<string | undefined> {
  const gpg = (args: string[], input?: Buffer) =>
    run(
      folder,
      "gpg",
      ["--homedir", folder, "--batch", "--no-autostart", "--status-fd", "1", ...args],
      input,
    );
  // Within one file, gpg would take a revocation certificate for part of the key before it, and drop it.
  const blocks = keys.toString("latin1").split(/^(?=-----BEGIN PGP)/m);
  await Promise.all(blocks.map((block, n) => writeFile(join(folder, `key-${n}`), block, "latin1")));
  if (
    !(await gpg(["--import", ...blocks.map((_block, n) => `key-${n}`)])).stdout.includes("[GNUPG:] IMPORT_OK")
  )
    throw new SourceError("pillarline.git.signing_keys holds no OpenPGP key");
  const { ok, stdout } = await gpg(["--trust-model", "always", "--verify", "signature", "-"], payload);
  const statuses = new Set(stdout.match(/(?<=^\[GNUPG:\] )\w+/gm));
  const doubt = Object.entries(GPG_DOUBTS).find(([status]) => statuses.has(status))?.[1];
  return doubt ?? (ok && statuses.has("GOODSIG") ? undefined : GPG_DOUBTS.ERRSIG);
}

/** Throws unless the program has ended by itself, so that no fault of this machine passes for a verdict. */
function run(
  cwd: string,
  program: string,
  args: string[],
  input?: Buffer,
): Promise<{ ok: boolean; stdout: string; stderr: string }> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { PATH: process.env.PATH, LC_ALL: "C" }, timeout: PROGRAM_MS };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (error && typeof error.code !== "number")
        reject(new SourceError(`cannot check a signature with ${program}: ${reasonOf(error)}`));
      else resolve({ ok: !error, stdout, stderr });
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}
