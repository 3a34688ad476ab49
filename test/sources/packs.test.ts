import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { Clone } from "../../src/sources/git/clone.js";
import { blobIdOf } from "../../src/sources/manifest.js";
import { GitRepo } from "../support/git.js";
import { scratch } from "./scratch.js";

const [BLOB, REF_DELTA] = [3, 7];
const idOf = (text: string) => blobIdOf(Buffer.from(text));

/** For fewer than 16 bytes, whose size fits beside the type. */
function entry(type: number, data: Buffer, baseId = ""): Buffer {
  return Buffer.concat([Buffer.of((type << 4) | data.length), Buffer.from(baseId, "hex"), deflateSync(data)]);
}

/** Copies the whole of `base`, then adds one letter. */
function delta(base: string, letter: string): Buffer {
  const steps = Buffer.of(base.length, base.length + 1, 0x90, base.length, 1, letter.charCodeAt(0));
  return entry(REF_DELTA, steps, idOf(base));
}

function packOf(entries: Buffer[]): Buffer {
  const body = Buffer.concat([
    Buffer.from("PACK"),
    Buffer.of(0, 0, 0, 2, 0, 0, 0, entries.length),
    ...entries,
  ]);
  return Buffer.concat([body, createHash("sha1").update(body).digest()]);
}

async function store(pack: Buffer, fileBytes = 2 ** 24) {
  const clone = new Clone(scratch(), fileBytes);
  const { added } = await clone.receive(async (path) => {
    writeFileSync(await path(), pack);
    return { hasPack: true };
  });
  return (await clone.replace(added, new Map())).packs;
}

const chain = [entry(BLOB, Buffer.from("a")), delta("a", "b"), delta("ab", "c"), delta("abc", "d")];

test.each([
  ["each base before its delta", chain],
  ["each base after its delta", chain.toReversed()],
  ["an object twice", [chain[2], chain[0], chain[3], chain[1], chain[0]]],
])("every object can be read from a pack with %s", async (_name, entries) => {
  const packs = await store(packOf(entries));
  const texts = ["a", "ab", "abc", "abcd"];
  expect(packs.all.map(({ count }) => count)).toEqual([texts.length]);
  for (const text of texts) expect((await packs.blob(idOf(text))).toString()).toBe(text);
});

test.each([
  ["a delta with no base", chain.slice(1), "whose base it lacks"],
  ["an entry of no known type", [entry(5, Buffer.from("a"))], "damaged"],
  ["an entry that is longer than it says", [Buffer.concat([Buffer.of(0x31), deflateSync("ab")])], "damaged"],
  [
    "a delta that copies past its base",
    [chain[0], entry(REF_DELTA, Buffer.of(1, 2, 0x90, 2), idOf("a"))],
    "damaged",
  ],
  [
    "a delta that gives less than it says",
    [chain[0], entry(REF_DELTA, Buffer.of(1, 2, 0x90, 1), idOf("a"))],
    "damaged",
  ],
  ["more entries than it says", [Buffer.concat(chain)], "damaged"],
])("a pack with %s is refused", async (_name, entries, reason) => {
  await expect(store(packOf(entries))).rejects.toThrow(reason);
});

test.each([
  ["by offset", ["--delta-base-offset"]],
  ["by id", []],
])(
  "git's deltas %s: objects over the limit are left out, and git agrees with the rest",
  async (_name, flags) => {
    const repo = new GitRepo(join(scratch(), "pillar"));
    const [large, limit] = [randomBytes(3e6), 2e6];
    // Each is a delta of a larger one, some on either side of the limit.
    for (const size of [3e6, 2.9e6, limit + 1, limit, 1.5e6, 2e5])
      repo.commit({ large: large.subarray(0, size) });
    for (let n = 0; n < 6; n++) repo.commit({ [`other${n}`]: randomBytes(1.5e6), empty: "" });
    const base = join(scratch(), "all");
    const path = `${base}-${repo.git("pack-objects", "--all", "--quiet", ...flags, base)}.pack`;
    const listed = (pack) =>
      [...repo.git("verify-pack", "--verbose", pack).matchAll(/^(\w{40}) .*/gm)].map(([line]) =>
        line.split(/ +/),
      );
    const sizeOf = (id) => Number(repo.git("cat-file", "-s", id));
    expect(listed(path).some(([id, , , , , , of]) => of && sizeOf(id) <= limit && sizeOf(of) > limit)).toBe(
      true,
    );

    const packs = await store(readFileSync(path), limit);
    expect([...packs.skipped.values()].sort((one, other) => one - other)).toEqual([limit + 1, 2.9e6, 3e6]);
    expect(packs.all.length).toBeGreaterThan(1);
    const kept = packs.all.flatMap((pack) => listed(pack.path).map(([id]) => id));
    expect([...kept, ...packs.skipped.keys()].sort()).toEqual(
      listed(path)
        .map(([id]) => id)
        .sort(),
    );
    for (const id of kept) expect((await packs.blob(id)).length).toBe(sizeOf(id));
    for (const { path } of packs.all) {
      execFileSync("git", ["index-pack", "-o", `${base}.idx`, path], { cwd: repo.path });
      expect(readFileSync(`${base}.idx`).equals(readFileSync(path.replace(/pack$/, "idx")))).toBe(true);
    }
  },
);
