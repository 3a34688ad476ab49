import { spawn } from "node:child_process";
import { connect } from "node:net";
import type { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { singleQuoted } from "../../values/shell-word.js";
import { reasonOf } from "../../config/user-file.js";
import type { Address, GitAccess } from "../../config/git-address.js";
import { chunksOf, type Connection, type ConnectOptions, readSettingFile, receive } from "./connection.js";
import { endsWithFlush, FLUSH, packet } from "./protocol.js";

type HostAddress = Extract<Address, { host: string }>;

const ASKPASS = fileURLToPath(new URL("askpass.sh", import.meta.url));
const GIT_DAEMON_PORT = 9418;
const GRACE_MILLISECONDS = 1000;
const STDERR_KEPT = 4096;
const SSH_ADVICE = [
  [
    "Host key verification failed",
    " Check the host's key, then add it to ~/.ssh/known_hosts or to the file in pillarline.git.known_hosts.",
  ],
  ["Permission denied", " Check privkey and passphrase, and that the server knows this key."],
] as const;

export function connectToFolder(path: string, options: ConnectOptions): Promise<Connection> {
  // Inside a git hook, these would point the child at the wrong objects.
  const kept = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/.test(name));
  return runUploadPack("git", ["upload-pack", "--", path], Object.fromEntries(kept), options);
}

export async function connectOverSsh(
  address: HostAddress,
  access: GitAccess,
  options: ConnectOptions,
): Promise<Connection> {
  const { privateKey } = access;
  if (privateKey !== undefined) await readSettingFile(privateKey, "private key");
  // With keys as the only method, the passphrase can never be sent to a server as a password.
  const settings = [
    "StrictHostKeyChecking=yes",
    "PreferredAuthentications=publickey",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "LogLevel=ERROR",
  ];
  if (options.knownHosts !== undefined)
    settings.push(
      `UserKnownHostsFile=${sshPath(options.knownHosts)}`,
      "GlobalKnownHostsFile=/dev/null",
      "UpdateHostKeys=no",
    );
  if (privateKey !== undefined) settings.push(`IdentityFile=${sshPath(privateKey)}`, "IdentitiesOnly=yes");
  if (access.passphrase === undefined) settings.push("BatchMode=yes");
  if (address.port !== "") settings.push(`Port=${address.port}`);

  const command = `git-upload-pack ${singleQuoted(address.path)}`;
  const user = address.user === "" ? [] : ["-l", address.user];
  const args = [
    "-T",
    ...settings.flatMap((setting) => ["-o", setting]),
    ...user,
    "--",
    address.host,
    command,
  ];
  const env = {
    ...process.env,
    GIT_PROTOCOL: undefined,
    SSH_ASKPASS: ASKPASS,
    SSH_ASKPASS_REQUIRE: "force",
    PILLARLINE_SSH_PASSPHRASE: access.passphrase,
  };
  return runUploadPack("ssh", args, env, options).catch((error: unknown) => {
    const reason = reasonOf(error).trim();
    throw new Error(reason + (SSH_ADVICE.find(([symptom]) => reason.includes(symptom))?.[1] ?? ""));
  });
}

export function connectToDaemon(
  { host, port, path }: HostAddress,
  options: ConnectOptions,
): Promise<Connection> {
  const socket = connect({ host, port: Number(port || GIT_DAEMON_PORT), signal: options.signal });
  socket.write(packet(`git-upload-pack ${path}\0host=${host}\0`));
  return converse(socket, socket, options, () => Promise.resolve());
}

/** ssh splits a setting at spaces, and expands `%`. */
function sshPath(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}

function runUploadPack(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  options: ConnectOptions,
): Promise<Connection> {
  options.signal.throwIfAborted();
  const child = spawn(program, args, { env });
  let stderr = "";
  child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-STDERR_KEPT)));
  const failure = new Promise<string | undefined>((resolve) => {
    child.on("error", (error) => resolve(`cannot run ${program}: ${reasonOf(error)}`));
    child.on("close", (code, signal) =>
      resolve(code === 0 ? undefined : stderr || `${program} ended with ${code ?? signal}`),
    );
  });
  options.signal.addEventListener("abort", () => {
    child.stdout.destroy();
    child.stderr.destroy();
    const timer = setTimeout(() => child.kill("SIGKILL"), GRACE_MILLISECONDS);
    void failure.then(() => clearTimeout(timer));
  });
  return converse(child.stdout, child.stdin, options, async () => {
    const reason = await failure;
    if (reason !== undefined) throw new Error(reason);
  });
}

/** `checkExit` throws why the other side hung up, if it said. */
async function converse(
  input: Readable,
  output: Writable,
  options: ConnectOptions,
  checkExit: () => Promise<void>,
): Promise<Connection> {
  // A write fails only when the other side is gone, and reading tells why.
  output.on("error", () => {});
  // A flush says that nothing is wanted, which keeps the server from logging a hang-up at each poll.
  options.signal.addEventListener("abort", () => output.writable && output.end(FLUSH));
  const stream: AsyncIterator<Buffer> = input[Symbol.asyncIterator]();
  const advertisement = await receive(chunksOf(stream, options), endsWithFlush);
  if (!endsWithFlush(advertisement)) await checkExit();
  return {
    advertisement,
    async *request(body) {
      output.end(body);
      yield* chunksOf(stream, options);
      await checkExit();
    },
  };
}
