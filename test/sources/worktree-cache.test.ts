import { expect, test } from "vitest";
import { blobIdOf, makeManifest } from "../../src/sources/manifest.js";
import { WorktreeCache } from "../../src/sources/worktree-cache.js";
import { contentsOf } from "./scratch.js";

function setUp() {
  const cache = new WorktreeCache();
  const loaded: string[] = [];
  const open = (key: string, files: Record<string, string>, damage = (text) => text) => {
    const texts = new Map(Object.values(files).map((text) => [blobIdOf(Buffer.from(text)), text]));
    const manifest = makeManifest(
      Object.keys(files),
      Object.values(files).map((text) => blobIdOf(Buffer.from(text))),
    );
    return cache.open(new Map([[key, manifest]]), async (ids) => {
      loaded.push(...ids.map((id) => texts.get(id)));
      return ids.map((id) => [id, Buffer.from(damage(texts.get(id)))]);
    });
  };
  return { cache, loaded, open };
}

test("loads only the blobs that it lacks, across commits and branches", async () => {
  const { open, loaded } = setUp();
  (await open("base", { a: "1", b: "2", c: "2" })).release();
  (await open("base", { a: "1", b: "3", c: "2" })).release();
  const { snapshot } = await open("dev", { a: "3", b: "4" });
  expect(loaded).toEqual(["1", "2", "3", "4"]);
  expect(contentsOf(snapshot.get("dev"))).toEqual({ a: "3", b: "4" });
});

test("a leased worktree outlives any number of pushes, and then memory levels off", async () => {
  const { cache, open } = setUp();
  const first = await open("base", { a: "first", b: "shared" });
  for (let push = 0; push < 300; push++) (await open("base", { a: `push ${push}`, b: "shared" })).release();
  expect(contentsOf(first.snapshot.get("base"))).toEqual({ a: "first", b: "shared" });
  first.release();
  first.release();
  expect(cache.blobCount).toBe(2);
});

test("branches that are no longer asked for are dropped", async () => {
  const { cache, open } = setUp();
  for (let branch = 0; branch < 300; branch++) (await open(`branch ${branch}`, { a: `${branch}` })).release();
  expect(cache.blobCount).toBe(64);
});

test("two batches may open the same tree at once", async () => {
  const { open } = setUp();
  const [one, other] = await Promise.all([open("base", { a: "1" }), open("base", { a: "1" })]);
  one.release();
  await open("base", { a: "2" });
  expect(contentsOf(other.snapshot.get("base"))).toEqual({ a: "1" });
});

test("a damaged blob is refused, and nothing of that tree is kept", async () => {
  const { cache, open } = setUp();
  await expect(open("base", { a: "1", b: "2" }, (text) => text.replace("2", "x"))).rejects.toThrow(
    "missing or damaged",
  );
  expect(cache.blobCount).toBe(0);
});
