import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, createServer as createTcpServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { freePort } from "../../src/pipeline/private-redis/free-port.js";
import { start } from "./cli.js";
import { GIT_ENV } from "./git.js";
import { findProgram } from "./programs.js";
import { waitFor } from "./wait.js";

export interface HttpOptions {
  tls?: { key: Buffer; cert: Buffer };
  /** `user:password`. Without it, anyone may read. */
  login?: string;
  /** Sees each request with the body that git would answer. It returns true if it has answered instead. */
  intercept?: (request: IncomingMessage, response: ServerResponse, body: Buffer) => unknown;
  /** Hears what each request for a pack says, before `intercept` sees it. */
  onAsked?: (text: string) => void;
}

/** `git http-backend` on loopback, for the repos in `root`. The options may be changed while it runs. */
export async function serveHttp(root: string, options: HttpOptions = {}) {
  async function answer(request: IncomingMessage, response: ServerResponse) {
    if (
      options.login &&
      request.headers.authorization !== `Basic ${Buffer.from(options.login).toString("base64")}`
    ) {
      response.writeHead(401, { "www-authenticate": "Basic" }).end();
      return;
    }
    const asked = await buffer(request).catch(() => Buffer.alloc(0));
    const output = await runBackend(root, request, asked);
    if (asked.length > 0) options.onAsked?.(asked.toString());
    const split = output.indexOf("\r\n\r\n");
    for (const line of output.toString("latin1", 0, split).split("\r\n")) {
      const [name, value] = line.split(": ");
      if (name === "Status") response.statusCode = Number.parseInt(value);
      else response.setHeader(name, value);
    }
    const body = output.subarray(split + 4);
    if (!options.intercept?.(request, response, body)) response.end(body);
  }
  const server = options.tls ? createHttpsServer(options.tls, answer) : createHttpServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `${options.tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    options,
    stop: () => server.close().closeAllConnections(),
  };
}

function runBackend(root: string, request: IncomingMessage, asked: Buffer): Promise<Buffer> {
  const [path, query = ""] = request.url!.split("?");
  const cgi = {
    PATH_INFO: path,
    QUERY_STRING: query,
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers["content-type"],
  };
  const env = { ...GIT_ENV, ...cgi, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: "1" };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  backend.stdin.on("error", () => {}).end(asked);
  return buffer(backend.stdout);
}

/** `git daemon` on loopback, for the repos in `root`. */
export async function serveDaemon(root: string) {
  const server = createTcpServer({ pauseOnConnect: true }, (socket) => {
    const args = ["daemon", "--inetd", "--export-all", "--log-destination=none", `--base-path=${root}`];
    spawn("git", args, { env: GIT_ENV, stdio: [socket, socket, "ignore"] }).on("exit", () =>
      socket.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `git://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => void server.close(),
  };
}

/** A private authority, and a certificate for 127.0.0.1 that it signed. */
export function makeCertificates(folder: string) {
  const issue = (name: string, ...more: string[]) => {
    const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`, "-subj", `/CN=${name}`];
    execFileSync(
      "openssl",
      ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", ...files, ...more],
      { cwd: folder, stdio: "pipe" },
    );
  };
  issue("ca");
  issue("server", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1");
  const read = (name: string) => readFileSync(join(folder, name));
  return { caFile: join(folder, "ca.pem"), tls: { key: read("server.key"), cert: read("server.pem") } };
}

/** Writes a private key at `path`, and gives the public one. */
export function makeSshKey(path: string, passphrase = ""): string {
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path]);
  return readFileSync(`${path}.pub`, "utf8");
}

/** For `skipIf`: sshd runs commands in the user's shell, and an account such as `nobody` has none. */
export function cannotSignIn(): boolean {
  const { username, shell } = userInfo();
  if (!/(nologin|false)$/.test(shell ?? "")) return false;
  process.stderr.write(`Skipping the tests that need sshd: the user ${username} has no shell.\n`);
  return true;
}

/** `sshd` on loopback. It lets in the running user with any of `publicKeys`. */
export async function serveSsh(folder: string, publicKeys: string[]) {
  const port = await freePort();
  const knownHosts = join(folder, "known hosts");
  writeFileSync(knownHosts, `[127.0.0.1]:${port} ${makeSshKey(join(folder, "host_key"))}`);
  writeFileSync(join(folder, "authorized_keys"), publicKeys.join(""));
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${folder}/host_key`,
    `AuthorizedKeysFile ${folder}/authorized_keys`,
    "PasswordAuthentication no",
    "StrictModes no",
    "PidFile none",
    // salt-ssh copies itself with scp.
    "Subsystem sftp internal-sftp",
  ];
  writeFileSync(join(folder, "sshd_config"), settings.join("\n"));
  // Run as root, Linux's sshd needs this folder, which its service would have made.
  if (process.platform === "linux" && userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });

  const sshd = start(findProgram("sshd")!, ["-D", "-e", "-f", join(folder, "sshd_config")]);
  await waitFor(
    "sshd to start",
    () => sshd.output.stderr.includes("listening") || sshd.child.exitCode !== null,
  );
  if (sshd.child.exitCode !== null) throw new Error(`sshd did not start: ${sshd.output.stderr}`);
  return { url: `ssh://${userInfo().username}@127.0.0.1:${port}`, port, knownHosts, stop: () => sshd.stop() };
}
