import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { pipeline } from "node:stream";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Fetcher } from "../../src/sources/fetcher.js";
import { jsonLines, runCli } from "../support/cli.js";
import { GitRepo } from "../support/git.js";
import {
  cannotSignIn,
  makeCertificates,
  makeSshKey,
  serveDaemon,
  serveHttp,
  serveSsh,
} from "../support/git-servers.js";
import { findProgram, lacks } from "../support/programs.js";
import { waitFor } from "../support/wait.js";
import { fetchContents, oneRemote, scratch } from "./scratch.js";

const FILES = { "top.sls": "base: {}" };
const root = mkdtempSync(join(tmpdir(), "pillarline-test-"));
const repo = new GitRepo(join(root, "pillar"));
repo.commit(FILES);
afterAll(() => rmSync(root, { recursive: true }));

const fetchFrom = (url, options = {}, git = {}) =>
  fetchContents(oneRemote(`master ${url}`, options, { git }));
const failure = (text) => ({ code: "fetch-failed", message: expect.stringContaining(text) });

async function http(options = {}, folder = root) {
  const server = await serveHttp(folder, options);
  onTestFinished(server.stop);
  return server;
}

/** Accepts connections and says nothing. `open` counts those that the client has not closed. */
async function silentServer() {
  const sockets = new Set();
  const server = createServer((socket) =>
    sockets.add(
      socket
        .resume()
        .on("error", () => {})
        .on("close", () => sockets.delete(socket)),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { address: `127.0.0.1:${server.address().port}`, open: () => sockets.size };
}

describe.skipIf(lacks("openssl"))("https", () => {
  let caFile, tls;
  beforeAll(() => {
    ({ caFile, tls } = makeCertificates(root));
  });
  const login = { user: "salt", password: "p@ss/wörd" };

  test("with a password and a private CA", async () => {
    const { url } = await http({ tls, login: "salt:p@ss/wörd" });
    expect(await fetchFrom(`${url}/pillar`, login, { ca_file: caFile })).toEqual(FILES);
    const inUrl = url.replace("//", `//salt:${encodeURIComponent(login.password)}@`);
    expect(await fetchFrom(`${inUrl}/pillar`, {}, { ca_file: caFile })).toEqual(FILES);
  });

  test("with a token as the user, which is not written to disk", async () => {
    const { url } = await http({ tls, login: "t0ken:" });
    const dataDir = scratch();
    const source = oneRemote(`master ${url.replace("//", "//t0ken@")}/pillar`, { ssl_verify: false });
    expect(await fetchContents(source, { dataDir })).toEqual(FILES);
    expect(
      readdirSync(dataDir, { recursive: true }).join() +
        readFileSync(join(dataDir, "git", source.remote.id, "state.json"), "utf8"),
    ).not.toContain("t0ken");
  });

  test("an unknown CA, a wrong host name, a wrong password and no password each say so", async () => {
    const { url } = await http({ tls, login: "salt:other" });
    expect(await fetchFrom(`${url}/pillar`, login)).toEqual(failure("certificate"));
    const misnamed = url.replace("127.0.0.1", "localhost");
    expect(await fetchFrom(`${misnamed}/pillar`, login, { ca_file: caFile })).toEqual(failure("altnames"));
    expect(await fetchFrom(`${url}/pillar`, login, { ca_file: "absent.pem" })).toEqual(
      failure("absent.pem: no such file"),
    );
    expect(await fetchFrom(`${url}/pillar`, {}, { ca_file: caFile })).toEqual(
      failure("asks for a user and password"),
    );
    expect((await fetchFrom(`${url}/pillar`, login, { ca_file: caFile })).message).toBe(
      `cannot fetch ${url}/pillar: the server refused the user and password (HTTP 401)`,
    );
  });

  test("through a proxy, which does not weaken the check of the certificate", async () => {
    const { url } = await http({ tls });
    const proxy = createHttpServer().on("connect", (request, socket) => {
      if (request.headers["proxy-authorization"] !== `Basic ${btoa("me:pw")}`)
        return void socket.end("HTTP/1.1 407 No\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      pipeline(socket, connect(Number(new URL(url).port), "127.0.0.1"), socket, () => {});
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const via = (login) => ({ proxy: `http://${login}127.0.0.1:${proxy.address().port}` });
    expect(await fetchFrom(`${url}/pillar`, via("me:pw@"), { ca_file: caFile })).toEqual(FILES);
    expect(await fetchFrom(`${url}/pillar`, via("me:pw@"))).toEqual(failure("certificate"));
    expect(await fetchFrom(`${url}/pillar`, via(""), { ca_file: caFile })).toEqual(failure("HTTP 407"));
  });

  test("a redirect to plain http is refused", async () => {
    const plain = await http();
    const { url } = await http({
      tls,
      intercept: (request, response) => response.writeHead(302, { location: plain.url + request.url }).end(),
    });
    expect(await fetchFrom(`${url}/pillar`, { ssl_verify: false })).toEqual(failure("not https"));
  });
});

describe("http", () => {
  const login = { user: "salt", password: "hush", insecure_auth: true };
  const onPack = (act) => (request, response, body) =>
    request.method === "POST" && (act(response, body) || true);

  test("a second fetch gets only what is new, and a third asks for no pack", async () => {
    const own = new GitRepo(join(scratch(), "pillar"));
    own.commit(
      Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`d${index % 10}/${index}`, `${index}`])),
    );
    const sizes = [];
    const { url } = await http(
      { intercept: onPack((response, body) => sizes.push(body.length) && response.end(body)) },
      join(own.path, ".."),
    );
    const { config, remote } = oneRemote(`master ${url}/pillar`);
    const fetcher = new Fetcher(config, scratch());
    await fetcher.fetch(remote);
    const commit = own.commit({ "d1/1": "changed" });
    await fetcher.fetch(remote);
    expect((await fetcher.fetch(remote)).get("refs/heads/master")).toBe(commit);
    expect(sizes).toHaveLength(2);
    expect(sizes[1]).toBeLessThan(sizes[0] / 4);
  });

  test("compile --jobs fetches and reads its config once, so every minion gets the same commit", async () => {
    const own = new GitRepo(join(scratch(), "pillar"));
    const commit = own.commit({ "top.sls": "base: {'*': [a]}", "a.sls": "a: first" });
    const pushAgain = (request) => {
      if (request.method !== "POST") return;
      own.commit({ "a.sls": "a: later" });
      writeFileSync(join(cwd, "master"), "{}");
    };
    const { url } = await http({ intercept: pushAgain }, join(own.path, ".."));
    const minions = Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`web${index}`, {}]));
    const cwd = scratch({
      master: `ext_pillar: [git: [master ${url}/pillar]]`,
      "minions.json": JSON.stringify(minions),
    });
    const flags = ["--config", "master", "--inventory", "minions.json", "--jobs", "2", "--format", "jsonl"];
    const { stdout } = await runCli(["compile", ...flags], { cwd });
    expect(jsonLines(stdout)).toEqual(
      Object.keys(minions).map((minion) => ({ minion, ok: true, pillar: { a: "first" }, commits: [commit] })),
    );
  });

  test("follows a redirect, and keeps the password from another origin", async () => {
    const seen = [];
    const other = await http({ intercept: (request) => void seen.push(request.headers.authorization) });
    const moves = { old: "/pillar", away: `${other.url}/pillar` };
    const intercept = (request, response) => {
      const [, name, rest] = /^\/(\w+)(.*)/.exec(request.url);
      return moves[name] && response.writeHead(301, { location: moves[name] + rest }).end();
    };
    const { url } = await http({ login: "salt:hush", intercept });
    expect(await fetchFrom(`${url}/old`, login)).toEqual(FILES);
    expect(await fetchFrom(`${url}/away`, login)).toEqual(FILES);
    expect(seen).toEqual([undefined, undefined]);
  });

  test.each([
    ["a pack that ends early", onPack((response, body) => response.end(body.subarray(0, 100))), "cut short"],
    [
      "a connection cut in the pack",
      onPack((response, body) => response.write(body.subarray(0, 100), () => response.destroy())),
      "cannot fetch",
    ],
    [
      "a changed byte in the pack",
      onPack((response, body) =>
        response.end(body.fill(7, body.indexOf("PACK") + 47, body.indexOf("PACK") + 48)),
      ),
      "damaged",
    ],
    [
      "a list of refs that ends early",
      (_request, response, body) => response.end(body.subarray(0, -4)),
      "cut short",
    ],
    [
      "a list that ends before its first ref",
      (_request, response, body) => response.end(body.subarray(0, 34)),
      "cut short",
    ],
    [
      "an error that echoes the password",
      onPack((response) => response.end("0013ERR bad\nhush\x1b[m")),
      "the server said: bad ***",
    ],
    ["a server error", (_request, response) => response.writeHead(503).end(), "HTTP 503"],
    [
      "a web page",
      (_request, response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>"),
      "smart HTTP",
    ],
  ])("%s fails, and the next fetch recovers", async (_name, intercept, text) => {
    const { url, options } = await http({ intercept });
    const source = oneRemote(`master ${url}/pillar`, login);
    const dataDir = scratch();
    expect(await fetchContents(source, { dataDir })).toEqual(failure(text));
    options.intercept = undefined;
    expect(await fetchContents(source, { dataDir })).toEqual(FILES);
  });

  test("a missing repository and a stopped server", async () => {
    const { url, stop } = await http();
    expect(await fetchFrom(`${url}/absent`)).toEqual(failure("no such repository"));
    stop();
    expect(await fetchFrom(`${url}/pillar`)).toEqual(failure("connection refused"));
  });

  test("a pack that never ends meets the deadline", async () => {
    const { url } = await http({ intercept: onPack((response) => response.write("0005\x02")) });
    expect(await fetchFrom(`${url}/pillar`, {}, { deadline_seconds: 0.3 })).toEqual(
      failure("deadline_seconds"),
    );
  });
});

test("git://", async () => {
  const { url, stop } = await serveDaemon(root);
  onTestFinished(stop);
  expect(await fetchFrom(`${url}/pillar`)).toEqual(FILES);
  expect(await fetchFrom(`${url}/absent`)).toEqual(failure("not exported"));
});

describe.each(["http", "git", "ssh"])("a silent %s server", (scheme) => {
  const skip = scheme === "ssh" && lacks("ssh");

  test.skipIf(skip)("meets the time-out", async () => {
    const { address } = await silentServer();
    expect(await fetchFrom(`${scheme}://${address}/pillar`, {}, { timeout_seconds: 0.2 })).toEqual(
      failure("timeout_seconds"),
    );
  });

  test.skipIf(skip)("is hung up on when the fetch is cancelled", async () => {
    const { address, open } = await silentServer();
    const controller = new AbortController();
    const result = fetchContents(oneRemote(`master ${scheme}://${address}/pillar`), {
      signal: controller.signal,
    });
    await waitFor("a connection", open);
    controller.abort();
    expect(await result).toEqual(failure("cancelled"));
    await waitFor("the connection to close", () => open() === 0);
  });
});

describe.skipIf(lacks("sshd", "ssh") || cannotSignIn())("ssh", () => {
  const locked = { privkey: join(root, "locked 100%"), passphrase: "open $(sesame) 'now'" };
  const plain = { privkey: join(root, "plain") };
  let sshd;
  beforeAll(async () => {
    sshd = await serveSsh(root, [makeSshKey(locked.privkey, locked.passphrase), makeSshKey(plain.privkey)]);
  });
  afterAll(() => sshd?.stop());
  const overSsh = (options, path = repo.path, known_hosts = sshd.knownHosts) =>
    fetchFrom(sshd.url + path, options, { known_hosts });

  test("with a key and its passphrase", async () => {
    expect(await overSsh(locked)).toEqual(FILES);
  });

  test("a path with a quote and spaces stays one path", async () => {
    const odd = new GitRepo(join(root, "it's; $(a) repo"));
    odd.commit({ a: "1" });
    expect(await overSsh(plain, odd.path)).toEqual({ a: "1" });
  });

  test("an scp-style URL, with the passphrase off the command line", async () => {
    // Such a URL has no port, so this stands in for a Port line in the user's ssh config.
    const bin = scratch();
    writeFileSync(
      join(bin, "ssh"),
      `#!/bin/sh\necho "$@" > ${bin}/args\nexec ${findProgram("ssh")} -p ${sshd.port} "$@"\n`,
      { mode: 0o755 },
    );
    vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(
      await fetchFrom(`${userInfo().username}@127.0.0.1:${repo.path}`, locked, {
        known_hosts: sshd.knownHosts,
      }),
    ).toEqual(FILES);
    expect(readFileSync(join(bin, "args"), "utf8")).not.toContain("sesame");
  });

  test("a wrong or absent passphrase, an absent key and a missing repository each fail", async () => {
    expect(await overSsh({ ...locked, passphrase: "wrong" })).toEqual(failure("Permission denied"));
    expect(await overSsh({ privkey: locked.privkey })).toEqual(failure("passphrase"));
    expect(await overSsh({ privkey: join(root, "absent") })).toEqual(failure("absent: no such file"));
    expect(await overSsh(plain, "/absent")).toEqual(failure("does not appear to be a git repository"));
  });

  test("an unknown or changed host key is refused", async () => {
    const folder = scratch({ empty: "" });
    writeFileSync(join(folder, "changed"), `[127.0.0.1]:${sshd.port} ${makeSshKey(join(folder, "other"))}`);
    for (const name of ["empty", "changed"])
      expect(await overSsh(plain, repo.path, join(folder, name))).toEqual(
        failure("Host key verification failed"),
      );
  });
});
