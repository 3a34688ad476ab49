import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gitRequest } from "../../src/compile/files/git-plan.js";
import { Fetcher } from "../../src/sources/fetcher.js";
import { blobsOf, changesBetween } from "../../src/sources/manifest.js";
import { fetchGitTrees } from "../../src/sources/snapshot.js";
import { GitRepo } from "../support/git.js";
import { waitFor } from "../support/wait.js";
import { fetchContents, oneRemote, scratch } from "./scratch.js";

function setUp(ref = "master", options = {}, settings = {}) {
  const repo = new GitRepo(join(scratch(), "pillar"));
  const source = oneRemote(`${ref} ${repo.url}`, options, settings);
  const dataDir = scratch();
  const fetcher = new Fetcher(source.config, dataDir);
  const clone = join(dataDir, "git", source.remote.id);
  const pull = async (name = ref, by = fetcher) => {
    const request = gitRequest(source.remote, name);
    await by.fetch(source.remote);
    return (await by.resolve([request])).get(request.key);
  };
  const packFiles = () =>
    readdirSync(join(clone, "objects/pack")).map((name) => join(clone, "objects/pack", name));
  return { ...source, source, repo, dataDir, fetcher, clone, pull, packFiles };
}

describe("refs", () => {
  test("a push gives a manifest that differs by that push", async () => {
    const { repo, pull, fetcher, request } = setUp("master", { root: "p" });
    repo.commit({ "p/a": "1", "p/d/b": "2", README: "" });
    const first = await pull();
    const commit = repo.commit({ "p/d/b": "3", README: "more" });
    const second = await pull();
    expect([second.commit, changesBetween(first, second)]).toEqual([
      commit,
      [{ path: "d/b", kind: "modified" }],
    ]);
    const id = repo.git("rev-parse", "HEAD:p/d/b");
    expect(await fetcher.readBlobs(request, second, [id])).toEqual(new Map([[id, Buffer.from("3")]]));
  });

  test("follows force-pushes, back and sideways", async () => {
    const { repo, pull } = setUp();
    const first = repo.commit({ a: "1" });
    repo.commit({ a: "2" });
    await pull();
    repo.reset("master", first);
    expect((await pull()).commit).toBe(first);
    const rewritten = repo.commit({ a: "3" });
    repo.git("reflog", "expire", "--expire=now", "--all");
    repo.git("gc", "--quiet", "--prune=now");
    expect((await pull()).commit).toBe(rewritten);
  });

  test("a deleted branch is a fault, and its name can become a folder of branches and back", async () => {
    const { repo, pull } = setUp("__env__");
    repo.commit({ a: "1" });
    for (const [branch, next] of [
      ["feat/x", "feat"],
      ["feat", "feat/x"],
    ]) {
      const commit = repo.commit({ a: branch }, { branch });
      expect((await pull(branch)).commit).toBe(commit);
      expect(await pull(next)).toMatchObject({ code: "git-ref-not-found" });
      repo.deleteBranch(branch);
    }
  });

  test("an empty repository, and one whose HEAD names no branch", async () => {
    const { repo, pull } = setUp();
    expect(await pull()).toMatchObject({ code: "git-ref-not-found" });
    const commit = repo.commit({ a: "1" }, { branch: "main" });
    repo.git("symbolic-ref", "HEAD", "refs/heads/gone");
    expect((await pull("main")).commit).toBe(commit);
    expect((await pull()).message).toContain('Did you mean "main"?');
  });

  test("a commit id works in the config, but not as a pillarenv", async () => {
    const { repo, pull } = setUp("__env__");
    const commit = repo.commit({ a: "old" });
    repo.commit({ a: "new" });
    for (const id of [commit, commit.slice(0, 8)])
      expect(await fetchContents(oneRemote(`${id} ${repo.path}`))).toEqual({ a: "old" });
    for (const id of ["f".repeat(40), repo.git("rev-parse", "HEAD:a")])
      expect(await fetchContents(oneRemote(`${id} ${repo.path}`))).toMatchObject({
        code: "git-ref-not-found",
      });
    for (const name of [commit, "HEAD", "master~1", "../../etc", "--upload-pack=x", "__proto__"])
      expect(await pull(name)).toMatchObject({ code: "git-ref-not-found" });
  });

  test("refspecs can bring in pull requests, and leave branches out", async () => {
    const refspecs = [
      "+refs/heads/*:refs/remotes/origin/*",
      "+refs/pull/*/head:refs/remotes/origin/pr/*",
      "^refs/heads/wip*",
    ];
    const { repo, pull } = setUp("__env__", { refspecs });
    repo.commit({ a: "1" });
    const commit = repo.commit({ a: "2" }, { branch: "wip-1" });
    repo.git("update-ref", "refs/pull/7/head", commit);
    expect((await pull("pr/7")).commit).toBe(commit);
    expect(await pull("wip-1")).toMatchObject({ code: "git-ref-not-found" });
  });

  test("describes and opens any revision", async () => {
    const { repo, fetcher, remote, source } = setUp();
    const first = repo.commit({ a: "1" }, { message: "Add a\n\nBecause." });
    repo.git("tag", "--message", "Release", "v1");
    repo.commit({ a: "2" });
    const date = new Date(repo.git("log", "-1", "--format=%aI", first)).toISOString();
    for (const revision of ["v1", "refs/tags/v1", "master~1", "HEAD^", "v1^0", first.slice(0, 7)])
      expect(await fetcher.describeCommit(remote, revision)).toEqual({
        id: first,
        parents: [],
        author: "Ada Operator",
        email: "ada@example.com",
        date,
        subject: "Add a",
      });
    for (const revision of ["master~2", "master^2", "nope", ""])
      expect(await fetcher.describeCommit(remote, revision)).toBeUndefined();
    expect(await fetchContents(source, { revisions: new Map([[source.request.key, "master~"]]) })).toEqual({
      a: "1",
    });
  });

  test.each(["<a@b> 1700000000 +0000", "A<a@b> 1700000000 +0000", "A <a@b>", "A\u2028B <a@b> 1 +0000"])(
    "opens a commit and a tag signed off by %j, as git does",
    async (person) => {
      const { repo, pull } = setUp("__env__");
      repo.commit({ a: "1" });
      const write = (type: string, head: string) => {
        const file = join(scratch(), type);
        writeFileSync(file, `${head}\n\nA message\n`);
        return repo.git("hash-object", "-w", "--literally", "-t", type, file);
      };
      const tree = repo.git("rev-parse", "HEAD^{tree}");
      const commit = write("commit", `tree ${tree}\nauthor ${person}\ncommitter ${person}`);
      repo.git("tag", "v1", write("tag", `object ${commit}\ntype commit\ntag v1\ntagger ${person}`));
      expect(await pull("v1")).toMatchObject({ commit, paths: ["a"] });
    },
  );

  test("a shallow checkout, as CI makes, works as a remote", async () => {
    const { repo } = setUp();
    repo.commit({ a: "1" });
    repo.commit({ a: "2" });
    const shallow = join(scratch(), "shallow");
    repo.git("clone", "--quiet", "--depth=1", repo.url, shallow);
    expect(await fetchContents(oneRemote(`master ${shallow}`))).toEqual({ a: "2" });
  });

  test("fetched trees give another process the same commit, whatever is pushed meanwhile", async () => {
    const { repo, config, request, source } = setUp();
    repo.commit({ a: "1" });
    const git = structuredClone(await fetchGitTrees(config, [request]));
    rmSync(repo.path, { recursive: true });
    expect(await fetchContents(source, { git })).toEqual({ a: "1" });
    expect(await fetchContents(source)).toMatchObject({
      code: "fetch-failed",
      message: expect.stringContaining("does not appear to be a git repository"),
    });
  });
});

describe("trees", () => {
  test("links, submodules and large files", async () => {
    const { repo, source } = setUp("master", { root: "current" }, { limits: { file_bytes: 4 } });
    repo.commit({
      current: { link: "p/" },
      "shared/x": "x",
      "p/big": "12345",
      "p/d": { link: "../shared" },
      "p/through": { link: "d/../shared/x" },
      "p/loop": { link: "loop" },
      "p/absolute.sls": { link: "/etc/hostname" },
      "p/out": { link: "../.." },
    });
    repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},p/module`);
    repo.git("commit", "--quiet", "--message", "Add a submodule");
    expect(await fetchContents(source)).toEqual({
      "absolute.sls": "<outside-tree>",
      big: "<limit-exceeded>",
      "d/x": "x",
      out: "<outside-tree>",
      "out/*.sls": "<outside-tree>",
      through: "x",
    });
  });

  test("a Git LFS pointer never passes for its file", async () => {
    const { repo, source } = setUp();
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"ab".repeat(32)}\nsize 1704\n`;
    repo.commit({ "key.pem": pointer, notes: `A pointer reads:\n${pointer}` });
    expect(await fetchContents(source)).toEqual({
      "key.pem": "<file-unreadable>",
      notes: `A pointer reads:\n${pointer}`,
    });
  });

  test.each([
    ["absent", "git-root-not-found"],
    ["file", "git-root-not-found"],
    ["out", "outside-tree"],
  ])("the root %s is a fault", async (root, code) => {
    const { repo, pull } = setUp("master", { root });
    repo.commit({ file: "", out: { link: "/" } });
    expect(await pull()).toMatchObject({ code });
  });
});

describe("the clone", () => {
  const flipByte = (path) => {
    const bytes = readFileSync(path);
    bytes[bytes.length >> 1] ^= 0xff;
    writeFileSync(path, bytes);
  };

  test.each([
    ["a cut pack", ".pack", (path) => truncateSync(path, 40)],
    ["a changed byte", ".pack", flipByte],
    ["a lost pack", ".pack", rmSync],
    ["an empty index", ".idx", truncateSync],
    ["an index of zeros", ".idx", (path) => writeFileSync(path, readFileSync(path).fill(0, 1032))],
    ["a cut state file", "state.json", (path) => truncateSync(path, 10)],
  ])("heals after %s", async (_name, suffix, damage) => {
    const { repo, source, dataDir, clone, pull, packFiles } = setUp();
    repo.commit({ a: "1", b: "1" });
    await pull();
    damage([...packFiles(), join(clone, "state.json")].find((path) => path.endsWith(suffix)));
    repo.commit({ a: "2" });
    expect(await fetchContents(source, { dataDir })).toEqual({ a: "2", b: "1" });
  });

  test("heals when the data folder is deleted under a running fetcher", async () => {
    const { repo, dataDir, pull } = setUp();
    repo.commit({ a: "1" });
    await pull();
    rmSync(dataDir, { recursive: true });
    const commit = repo.commit({ b: "2" });
    expect(await pull()).toMatchObject({ commit, paths: ["a", "b"] });
  });

  test("can be read after a restart while the remote is down, and only by its owner", async () => {
    const { repo, config, request, remote, dataDir, clone, pull } = setUp();
    const commit = repo.commit({ a: "1" });
    await pull();
    rmSync(repo.path, { recursive: true });
    const restarted = new Fetcher(config, dataDir);
    await expect(restarted.fetch(remote)).rejects.toThrow(`cannot fetch ${repo.url}`);
    expect((await restarted.resolve([request])).get(request.key).commit).toBe(commit);
    expect(statSync(clone).mode & 0o077).toBe(0);
  });

  test("one from a newer release is refused", async () => {
    const { clone, pull } = setUp();
    await pull();
    writeFileSync(join(clone, "state.json"), '{"format": 3}');
    await expect(pull()).rejects.toThrow("written by a newer pillarline");
  });

  test("what a killed fetch left behind is swept away", async () => {
    const { repo, clone, pull } = setUp();
    const [old, recent] = ["incoming-old", "incoming-recent"].map((name) =>
      join(clone, "objects/pack", name),
    );
    for (const path of [old, recent]) mkdirSync(path, { recursive: true });
    utimesSync(old, 0, 0);
    repo.commit({ a: "1" });
    await pull();
    expect([existsSync(old), existsSync(recent)]).toEqual([false, true]);
  });

  async function pushMany({ repo, pull }, files = (push: number) => ({ a: `${push}` })) {
    for (let push = 0; push < 32; push++) {
      repo.commit(files(push));
      await pull();
    }
    repo.commit(files(32));
  }

  test("a clone that cannot be compacted is still served, and the cause is told", async () => {
    const site = setUp();
    await pushMany(site);
    const unreadable = site.packFiles().find((path) => path.endsWith(".pack"));
    rmSync(unreadable);
    mkdirSync(unreadable);
    const warnings = [];
    const fetcher = new Fetcher(site.config, site.dataDir, { warn: (message) => warnings.push(message) });
    expect((await site.pull("master", fetcher)).commit).toBe(site.repo.git("rev-parse", "HEAD"));
    await waitFor("a warning", () => warnings.length);
    expect(warnings).toEqual([expect.stringMatching(/^cannot compact the clone of file:\S+: \S/)]);
  });

  test("a damaged pack that nothing reads does not keep the others from being compacted", async () => {
    const site = setUp();
    await pushMany(site);
    truncateSync(
      site.packFiles().find((path) => path.endsWith(".pack")),
      40,
    );
    await site.pull();
    await waitFor("one pack", () => site.packFiles().length === 2);
    expect((await site.fetcher.describeCommit(site.remote, "master~32")).parents).toEqual([]);
  });

  test("packs are merged with no word to the remote, and keep each version as a delta", async () => {
    const site = setUp();
    const { repo, config, dataDir, fetcher, remote, request, packFiles } = site;
    const noise = randomBytes(20_000).toString("hex");
    await pushMany(site, (push) => ({ a: `${noise}${push}` }));
    await new Fetcher(config, dataDir).fetch(remote);
    rmSync(repo.path, { recursive: true });
    await waitFor("one pack", () => packFiles().length === 2);
    const pack = packFiles().find((path) => path.endsWith(".pack"));
    expect(statSync(pack).size).toBeLessThan(noise.length);
    execFileSync("git", ["verify-pack", pack], { cwd: dataDir });
    // This one still has the names of the packs that are gone.
    for (const back of [0, 15, 31]) {
      const revisions = new Map([[request.key, `master~${back}`]]);
      const manifest = (await fetcher.resolve([request], { revisions })).get(request.key);
      const blobs = await fetcher.readBlobs(request, manifest, manifest.ids);
      expect(String([...blobs.values()])).toBe(`${noise}${31 - back}`);
    }
  });

  test("a full clone in format 1 opens with its history while the remote is down, and takes a push", async () => {
    const { repo, clone, fetcher, remote, request, pull } = setUp();
    const first = repo.commit({ a: "1\n" });
    const commit = repo.commit({ a: "1\n2\n" });
    mkdirSync(join(clone, "objects/pack"), { recursive: true });
    const pack = `pack-${repo.git("pack-objects", "--all", "--quiet", join(clone, "objects/pack/pack"))}`;
    const state = { format: 1, refs: [["refs/heads/master", commit]], packs: [pack] };
    writeFileSync(join(clone, "state.json"), JSON.stringify(state));
    renameSync(repo.path, `${repo.path}.away`);
    expect((await fetcher.resolve([request])).get(request.key).commit).toBe(commit);
    const line = { treeId: request.key, commit, file: "a", line: 1 };
    expect((await fetcher.authorOf([request], line)).id).toBe(first);
    renameSync(`${repo.path}.away`, repo.path);
    expect(repo.commit({ b: "3" })).toBe((await pull()).commit);
    rmSync(repo.path, { recursive: true });
    expect((await fetcher.describeCommit(remote, "master~2")).id).toBe(first);
  });

  test("fetchers that share a data folder each get the head", async () => {
    const { repo, config, dataDir, request, pull, packFiles } = setUp();
    const fetchers = [1, 2, 3, 4].map(() => new Fetcher(config, dataDir));
    for (let push = 0; push < 6; push++) {
      const commit = repo.commit({ [`file${push}`]: `${push}` });
      const readers = fetchers.slice(push % 3).map(async (fetcher) => {
        const manifest = await pull("master", fetcher);
        return [manifest.commit, (await fetcher.readBlobs(request, manifest, blobsOf(manifest))).size];
      });
      for (const result of await Promise.all(readers)) expect(result).toEqual([commit, push + 1]);
    }
    expect(packFiles().filter((path) => !/\.(pack|idx)$/.test(path))).toEqual([]);
  });
});
