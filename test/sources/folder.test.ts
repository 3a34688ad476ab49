import { execFileSync } from "node:child_process";
import { chmodSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderRequest } from "../../src/compile/files/worktree.js";
import { Fetcher } from "../../src/sources/fetcher.js";
import { blobsOf, changesBetween } from "../../src/sources/manifest.js";
import { openSnapshot } from "../../src/sources/snapshot.js";
import { SourceError } from "../../src/sources/source-error.js";
import { WorktreeCache } from "../../src/sources/worktree-cache.js";
import { writeFiles } from "../support/git.js";
import { configOf, contentsOf } from "./scratch.js";

function setUp(files, master = "") {
  const config = configOf(master, files);
  const request = folderRequest(join(config.folder, "p"));
  const fetcher = new Fetcher(config, join(config.folder, "p/data"));
  const scan = async () => (await fetcher.resolve([request])).get(request.key);

  /** The folder as `compile` sees it, once it is known that a render worker sees the same. */
  async function open() {
    const lazy = (await openSnapshot(config, [request])).get(request.key);
    const manifest = await scan();
    const lease = await new WorktreeCache().open(new Map([["p", manifest]]), (ids) =>
      fetcher.readBlobs(request, manifest, ids),
    );
    const inMemory = lease.snapshot.get("p");
    expect(contentsOf(inMemory)).toEqual(contentsOf(lazy));
    expect(lazy.paths().map((path) => lazy.blobId(path))).toEqual(manifest.ids);
    expect(lazy.paths().map((path) => lazy.has(path))).toEqual(
      lazy.paths().map((path) => inMemory.has(path)),
    );
    return lazy;
  }
  return { config, request, fetcher, scan, open, folder: request.path };
}

test("lists hidden files too, sorted, but not .git or a pipe", async () => {
  const { open, folder } = setUp({
    "p/b.sls": "b\n",
    "p/a/z.sls": "z",
    "p/a.sls": "",
    "p/.hidden": "h",
    "p/.git/config": "x",
  });
  execFileSync("mkfifo", [join(folder, "pipe.sls")]);
  const tree = await open();
  expect(tree.paths()).toEqual([".hidden", "a.sls", "a/z.sls", "b.sls"]);
  expect(tree.blobId("b.sls")).toBe(
    execFileSync("git", ["hash-object", join(folder, "b.sls")])
      .toString()
      .trim(),
  );
  expect(["a", "../master", "/b.sls", "a/../b.sls"].filter((path) => tree.has(path))).toEqual([]);
});

test("an absent folder has no entry", async () => {
  const { config, request, scan } = setUp({});
  expect((await openSnapshot(config, [request])).size).toBe(0);
  expect(await scan()).toBeUndefined();
});

test("links inside are followed, and a loop once", async () => {
  const { open } = setUp({
    p: { link: "release" },
    "release/d/a.sls": "a",
    "release/b.sls": { link: "d/a.sls" },
    "release/d/up": { link: ".." },
    "release/gone": { link: "nothing" },
    "release/me": { link: "me" },
  });
  expect(contentsOf(await open())).toEqual({
    "b.sls": "a",
    "d/a.sls": "a",
    "d/up/b.sls": "a",
    "d/up/d/a.sls": "a",
  });
});

test("an SLS that is a link to nothing is listed but not found, until its target appears", async () => {
  const { open, scan, folder } = setUp({ "p/a.sls": { link: "b" } });
  const [tree, broken] = [await open(), await scan()];
  expect([tree.paths(), tree.has("a.sls")]).toEqual([["a.sls"], false]);
  writeFiles(folder, { b: "" });
  expect(changesBetween(broken, await scan())).toContainEqual({ path: "a.sls", kind: "added" });
  expect(changesBetween(await scan(), broken)).toContainEqual({ path: "a.sls", kind: "removed" });
});

const leaving = { "p/file.sls": { link: "../p2/x.sls" }, "p/dir": { link: "../p2" }, "p2/x.sls": "x" };

test("a link that leaves the tree is a fault, for any name behind it", async () => {
  const tree = await setUp({
    ...leaving,
    "p/.git/config": "token",
    "p/git.sls": { link: ".git/config" },
  }).open();
  expect(contentsOf(tree)).toEqual({
    "dir/*.sls": "<outside-tree>",
    "file.sls": "<outside-tree>",
    "git.sls": "<outside-tree>",
  });
  expect(tree.has("dir/any/name.sls")).toBe(true);
  expect(tree.read("dir/x.sls")).toMatchObject({
    code: "outside-tree",
    message: expect.stringContaining("allow_paths"),
  });
  expect(tree.has("dir.sls")).toBe(false);
});

test.each([
  "pillarline: {allow_paths: [p2]}",
  "pillar_roots: {dev: [p2]}",
  "file_roots: {base: [p2]}",
  "pillar_roots: {__env__: [__env__]}",
])("%s opens another folder to links", async (master) => {
  expect(contentsOf(await setUp(leaving, master).open())).toEqual({ "dir/x.sls": "x", "file.sls": "x" });
});

test("a file over the limit is a fault", async () => {
  const { open } = setUp({ "p/fits": "1234", "p/big": "12345" }, "pillarline: {limits: {file_bytes: 4}}");
  expect(contentsOf(await open())).toEqual({ big: "<limit-exceeded>", fits: "1234" });
});

test.skipIf(process.getuid() === 0)(
  "what the user may not read is a fault (root may read anything)",
  async () => {
    const { open, folder, scan } = setUp({ "p/a.sls": "a", "p/d/b.sls": "b", "p/c.sls": "c" });
    onTestFinished(() => [folder, join(folder, "d")].forEach((path) => chmodSync(path, 0o700)));
    for (const name of ["a.sls", "d"]) chmodSync(join(folder, name), 0);
    expect(contentsOf(await open())).toEqual({
      "a.sls": "<file-unreadable>",
      "c.sls": "c",
      "d/*.sls": "<file-unreadable>",
    });
    chmodSync(folder, 0);
    expect(await scan()).toMatchObject({ code: "file-unreadable" });
  },
);

test("a file keeps the content that it had when first read", async () => {
  const { open, folder } = setUp({ "p/a.sls": "old" });
  const tree = await open();
  writeFiles(folder, { "a.sls": "new" });
  expect(contentsOf(tree)).toEqual({ "a.sls": "old" });
});

test("scans tell what changed, and leave out the data folder", async () => {
  const { scan, folder } = setUp({ "p/a": "1", "p/b": "1", "p/c": "1", "elsewhere/x": "" });
  const first = await scan();
  expect(await scan()).toEqual(JSON.parse(JSON.stringify(first)));
  writeFiles(folder, { a: "2", b: null, d: "1", "data/pack": "x" });
  const second = await scan();
  expect(changesBetween(first, second)).toEqual([
    { path: "a", kind: "modified" },
    { path: "d", kind: "added" },
    { path: "b", kind: "removed" },
  ]);
  writeFiles(folder, { out: { link: "../elsewhere" } });
  expect(changesBetween(second, await scan())).toBe("all");
});

test("an edit that keeps the size and the modification time is seen", async () => {
  const { scan, folder } = setUp({ "p/a": "1" });
  const path = join(folder, "a");
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => later.mockRestore());
  utimesSync(path, 1000, 1000);
  const first = await scan();
  for (const { ctimeMs } = statSync(path); statSync(path).ctimeMs === ctimeMs; ) writeFileSync(path, "2");
  utimesSync(path, 1000, 1000);
  expect(changesBetween(first, await scan())).toEqual([{ path: "a", kind: "modified" }]);
});

test("a file that changes between the scan and the read is never passed off as the old one", async () => {
  const { scan, folder, fetcher, request } = setUp({ "p/a": "1" });
  const manifest = await scan();
  writeFiles(folder, { a: "2" });
  await expect(fetcher.readBlobs(request, manifest, blobsOf(manifest))).rejects.toThrow(SourceError);
});
