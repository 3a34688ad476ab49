import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { Clone } from "../../src/sources/git/clone.js";
import { Packs } from "../../src/sources/git/packs.js";
import { blobIdOf } from "../../src/sources/manifest.js";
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

const chain = [entry(BLOB, Buffer.from("a")), delta("a", "b"), delta("ab", "c"), delta("abc", "d")];

test.each([
  ["each base before its delta", chain],
  ["each base after its delta", chain.toReversed()],
  ["an object twice", [chain[2], chain[0], chain[3], chain[1], chain[0]]],
])("every object can be read from a pack with %s", async (_name, entries) => {
  const clone = new Clone(scratch());
  const { name, ids } = await clone.addPack(packOf(entries));
  const texts = ["a", "ab", "abc", "abcd"];
  expect(ids).toEqual(texts.map(idOf).sort());
  const packs = new Packs(clone.folder, [name]);
  for (const text of texts) expect((await packs.blob(idOf(text))).toString()).toBe(text);
});
