// What a clone holds, and when it asks the remote for more.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { gitRequest } from "../../src/compile/files/git-plan.js";
import { Fetcher } from "../../src/sources/fetcher.js";
import { Clone } from "../../src/sources/git/clone.js";
import { GIT_ENV, GitRepo } from "../support/git.js";
import {
  cannotSignIn,
  makeCertificates,
  makeSshKey,
  serveDaemon,
  serveHttp,
  serveSsh,
} from "../support/git-servers.js";
import { lacks } from "../support/programs.js";
import { waitFor } from "../support/wait.js";
import { fetchContents, oneRemote, scratch } from "./scratch.js";

function stopping<T extends { stop(): unknown }>(server: T): T {
  onTestFinished(async () => {
    await server.stop();
  });
  return server;
}

/** Each serves the repository `pillar` in a folder, and gives its URL, the remote's options and our git settings. */
const TRANSPORTS = {
  file: async (root) => [`file://${root}/pillar`],
  git: async (root) => [`${stopping(await serveDaemon(root)).url}/pillar`],
  async https(root) {
    const { tls, caFile } = makeCertificates(root);
    return [`${stopping(await serveHttp(root, { tls })).url}/pillar`, {}, { ca_file: caFile }];
  },
  async ssh(root) {
    const privkey = join(root, "key");
    const { url, knownHosts } = stopping(await serveSsh(root, [makeSshKey(privkey)]));
    return [`${url}${root}/pillar`, { privkey }, { known_hosts: knownHosts }];
  },
};

/** Three commits, of which each adds a line to `a`. */
async function setUp(serve, fetcherOptions = {}) {
  const root = scratch();
  const repo = new GitRepo(join(root, "pillar"));
  const commits = ["1\n", "1\n2\n", "1\n2\n3\n"].map((a) => repo.commit({ a }));
  const [url, options, git = {}] = await serve(root);
  const { config, remote } = oneRemote(`__env__ ${url}`, options, { git });
  const dataDir = scratch();
  const fetcher = new Fetcher(config, dataDir, fetcherOptions);
  const request = gitRequest(remote, "master");
  return {
    repo,
    commits,
    fetcher,
    remote,
    pull: async (ref = "master") => {
      const wanted = gitRequest(remote, ref);
      await fetcher.fetch(remote);
      return (await fetcher.resolve([wanted])).get(wanted.key).commit;
    },
    held: async (ids) => {
      const { packs } = await new Clone(join(dataDir, "git", remote.id), 1000).load();
      return ids.map((id) => packs.has(id));
    },
    authorOf: async (commit, line) =>
      (await fetcher.authorOf([request], { treeId: request.key, commit, file: "a", line }))?.id,
    between: (from, to) => fetcher.withHistory(remote, [from, to], (history) => history.between(from, to)),
  };
}

async function overHttp(fetcherOptions = {}) {
  const asked: string[] = [];
  const options = { onAsked: (text) => asked.push(text), intercept: undefined };
  const serve = async (root) => [`${stopping(await serveHttp(root, options)).url}/pillar`];
  return { ...(await setUp(serve, fetcherOptions)), asked, options };
}

describe.each(Object.keys(TRANSPORTS))("over %s", (name) => {
  const skip =
    (name === "https" && lacks("openssl")) || (name === "ssh" && (lacks("sshd", "ssh") || cannotSignIn()));

  test.skipIf(skip)("the tips come first, then each push, and history when a blame needs it", async () => {
    const { repo, commits, pull, held, authorOf } = await setUp(TRANSPORTS[name]);
    expect(await pull()).toBe(commits[2]);
    const pushed = ["1\n2\n3\n4\n", "1\n2\n3\n4\n5\n"].map((a) => repo.commit({ a }));
    expect(await pull()).toBe(pushed[1]);
    expect(await authorOf(pushed[1], 4)).toBe(pushed[0]);
    expect(await held(commits)).toEqual([false, false, true]);
    for (const [n, commit] of commits.entries()) expect(await authorOf(pushed[1], n + 1)).toBe(commit);
    expect(repo.commit({ b: "1" })).toBe(await pull());
  });

  test.skipIf(skip)("a tag, a branch and a force-push may each start before the clone does", async () => {
    const { repo, commits, pull, authorOf } = await setUp(TRANSPORTS[name]);
    const last = repo.commit({ b: "1" });
    await pull();
    repo.git("tag", "--message", "Release", "v1", commits[0]);
    expect(await pull("v1")).toBe(commits[0]);
    repo.reset("side", commits[1]);
    expect(await pull("side")).toBe(commits[1]);
    repo.reset("master", commits[2]);
    const amended = repo.commit({ b: "2" });
    repo.deleteBranch("side");
    repo.git("reflog", "expire", "--expire=now", "--all");
    repo.git("gc", "--quiet", "--prune=now");
    expect([await pull(), await pull("side")]).toEqual([amended, undefined]);
    expect([await authorOf(amended, 2), await authorOf(last, 3)]).toEqual(commits.slice(1));
  });
});

describe("history", () => {
  test("is fetched once, however many ask, and a missing commit does not fetch it again", async () => {
    const { commits, pull, fetcher, remote, asked } = await overHttp();
    await pull();
    const found = await Promise.all(
      ["master~2", commits[1].slice(0, 7)].map((name) => fetcher.describeCommit(remote, name)),
    );
    expect(found.map(({ id }) => id)).toEqual(commits.slice(0, 2));
    expect(await fetcher.describeCommit(remote, "f".repeat(40))).toBeUndefined();
    expect(asked.map((text) => /deepen (\d+)/.exec(text)[1])).toEqual(["1", "2147483647"]);
  });

  test("holds up no push, and arrives though its caller has stopped waiting", async () => {
    const { repo, commits, pull, held, authorOf, asked, options } = await overHttp({ historyWaitMs: 0 });
    await pull();
    let answer;
    options.intercept = (request, response, body) =>
      request.method === "POST" && asked.at(-1).includes("deepen") && (answer = () => response.end(body));
    expect(await authorOf(commits[2], 1)).toBeUndefined();
    await waitFor("the request for history", () => answer);
    const pushed = repo.commit({ b: "1" });
    expect(await pull()).toBe(pushed);
    answer();
    expect(await waitFor("the history", () => authorOf(pushed, 1))).toBe(commits[0]);
    expect(await held([...commits, pushed])).toEqual([true, true, true, true]);
    expect(await pull()).toBe(pushed);
    expect(asked).toHaveLength(3);
  });

  test("that cannot be had is an error or no author, and never a wrong one", async () => {
    const { repo, commits, pull, fetcher, remote, authorOf } = await setUp(TRANSPORTS.file);
    await pull();
    renameSync(repo.path, `${repo.path}.away`);
    expect(await authorOf(commits[2], 1)).toBeUndefined();
    await expect(fetcher.describeCommit(remote, commits[0])).rejects.toThrow("cannot fetch the history of");
    expect((await fetcher.describeCommit(remote, "master")).parents).toEqual([commits[1]]);
    renameSync(`${repo.path}.away`, repo.path);
    expect(await waitFor("the history", () => authorOf(commits[2], 1))).toBe(commits[0]);
  });

  test("ends where that of a shallow remote does", async () => {
    const { commits, pull, fetcher, remote, authorOf } = await setUp(async (root) => {
      execFileSync("git", ["clone", "--quiet", "--depth=2", `file://${root}/pillar`, `${root}/ci`], {
        env: GIT_ENV,
      });
      return [`${root}/ci`];
    });
    await pull();
    expect([await authorOf(commits[2], 3), await authorOf(commits[2], 1)]).toEqual([commits[2], undefined]);
    expect(await fetcher.describeCommit(remote, "master~2")).toBeUndefined();
  });

  test("is not needed for the commits of a merge that began after the clone", async () => {
    const { repo, commits, pull, held, between } = await setUp(TRANSPORTS.file);
    await pull();
    const side = repo.commit({ b: "1" }, { branch: "side" });
    const from = repo.commit({ c: "1" });
    await pull();
    repo.git("merge", "--quiet", "--no-edit", "side");
    const to = await pull();
    expect(await between(from, to)).toEqual([to, side]);
    expect(await held(commits)).toEqual([false, false, true]);
  });

  test("tells which commits a force-push has added", async () => {
    const { repo, commits, pull, between } = await setUp(TRANSPORTS.file);
    await pull();
    repo.reset("master", commits[0]);
    const rewritten = repo.commit({ b: "1" });
    await pull();
    expect(await between(commits[2], rewritten)).toEqual([rewritten]);
  });

  test("does not come with a force-push, if it is long", async () => {
    const { repo, commits, pull, held, authorOf } = await setUp(TRANSPORTS.file);
    const stream = Array.from(
      { length: 1700 },
      (_, n) =>
        `commit refs/heads/master\ncommitter A <a@b> 1 +0000\ndata 0\n${n ? "" : `from ${commits[2]}\n`}M 644 inline n\ndata <<E\n${n}\nE\n`,
    );
    execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.path, env: GIT_ENV, input: stream.join("") });
    await pull();
    repo.git("reset", "--quiet", "--hard", "HEAD~1");
    const amended = repo.commit({ b: "1" });
    expect(await pull()).toBe(amended);
    expect(await held(commits)).toEqual([false, false, false]);
    expect(await authorOf(amended, 2)).toBe(commits[1]);
  });
});

describe("a server that will not be shallow", () => {
  const withoutOffer = (request, response, body) =>
    request.method === "GET" && response.end(body.toString().replace(" shallow ", " agent=x "));
  const refusing = (asked) => (request, response) =>
    request.method === "POST" &&
    /deepen|\dshallow /.test(asked.at(-1)) &&
    response.end("0017ERR no shallow here");

  test.each([
    ["does not offer it", () => withoutOffer],
    ["offers it and refuses", refusing],
  ])("and %s gives a whole clone, whether or not there was a shallow one", async (_name, intercept) => {
    for (const wasShallow of [false, true]) {
      const { repo, commits, pull, held, asked, options } = await overHttp();
      if (wasShallow) await pull();
      options.intercept = intercept(asked);
      for (const b of ["1", "2"]) expect(repo.commit({ b })).toBe(await pull());
      expect(await held(commits)).toEqual([true, true, true]);
      expect(asked.at(-1)).toContain("have ");
    }
  });

  test("is not suspected for one failed push", async () => {
    const { repo, commits, pull, held, options } = await overHttp();
    await pull();
    const pushed = repo.commit({ b: "1" });
    options.intercept = (request, response) => request.method === "POST" && response.writeHead(503).end();
    await expect(pull()).rejects.toThrow("HTTP 503");
    options.intercept = undefined;
    expect([await pull(), await held(commits)]).toEqual([pushed, [false, false, true]]);
  });
});

describe("a file over file_bytes", () => {
  const sizeOf = (folder) =>
    readdirSync(folder, { recursive: true }).reduce(
      (sum, name) => sum + statSync(join(folder, name)).size,
      0,
    );

  test("is not kept, fails only those who read it, and is fetched once the limit is raised", async () => {
    const repo = new GitRepo(join(scratch(), "pillar"));
    const large = randomBytes(1e6).toString("hex");
    repo.commit({ outside: randomBytes(2e6), "p/large": large, "p/small": "1" });
    const dataDir = scratch();
    const under = (file_bytes) =>
      fetchContents(oneRemote(`master ${repo.url}`, { root: "p" }, { limits: { file_bytes } }), { dataDir });
    expect(await under(1e5)).toEqual({ large: "<limit-exceeded>", small: "1" });
    repo.commit({ "p/small": "2" });
    expect(await under(1e5)).toEqual({ large: "<limit-exceeded>", small: "2" });
    expect(sizeOf(dataDir)).toBeLessThan(1e5);
    expect(await under(2e6)).toEqual({ large, small: "2" });
  });

  test("does not come again with each push, and may have a tag or be changed by a commit", async () => {
    const { repo, pull, fetcher, remote, options } = await overHttp();
    repo.commit({ large: Buffer.alloc(2 ** 24 + 1, "a") });
    repo.git("tag", "blob", "HEAD:large");
    expect(await pull("blob")).toBeUndefined();
    const sizes = [];
    options.intercept = (_request, _response, body) => void sizes.push(body.length);
    repo.commit({ b: "1" });
    await pull();
    expect(Math.max(...sizes)).toBeLessThan(2000);
    const changed = repo.commit({ large: Buffer.alloc(2 ** 24 + 1, "b") });
    await pull();
    rmSync(repo.path, { recursive: true });
    expect(
      await fetcher.withHistory(remote, [changed], (history) => history.pathsChangedBy(changed)),
    ).toEqual(["large"]);
  });
});
