// Copies objects from some packs into new ones, and leaves out those that are too large to unpack.
import { openSync } from "node:fs";
import { promisify } from "node:util";
import { deflate, deflateSync } from "node:zlib";
import { parseCommit } from "../commit.js";
import { type Bytes, concatenate, FileBytes, PIECE_BYTES, piecesOf } from "./bytes.js";
import { makeDelta } from "./delta.js";
import { objectsIn, type PackedObject } from "./objects.js";
import { PackWriter } from "./writer.js";

export interface Repacked {
  readonly names: readonly string[];
  /** The size of each object that was left out. */
  readonly skipped: ReadonlyMap<string, number>;
  /** The parents of each commit that came without all of them. */
  readonly shallow: ReadonlyMap<string, readonly string[]>;
}

/** For a commit, a tree or a tag. A folder of a million files fits. */
const MOST_STRUCTURE_BYTES = 64 * 2 ** 20;
const LEAST_FOR_DELTA = 512;
const MOST_FOR_DELTA = 4 * 2 ** 20;
const MOST_REMEMBERED_BYTES = 32 * 2 ** 20;
const LIKENESS_BYTES = 16;

/** The first of `sources` stay the quickest to read. The new packs are left in `scratch`. */
export async function repack(
  sources: readonly string[],
  scratch: string,
  mostBlobBytes: number,
): Promise<Repacked> {
  const writer = new PackWriter(scratch);
  // Within one pack the server has made the deltas already.
  const versions = sources.length > 1 ? new Versions() : undefined;
  const kept = new Set<string>();
  const skipped = new Map<string, number>();
  const parents = new Map<string, readonly string[]>();
  for (const source of sources) {
    const pack = new FileBytes(openSync(source, "r"));
    try {
      for await (const object of objectsIn(pack, scratch)) {
        const { id, type, size } = object;
        if (size > Math.max(mostBlobBytes, type === "blob" ? 0 : MOST_STRUCTURE_BYTES)) skipped.set(id, size);
        if (skipped.has(id) || kept.has(id)) continue;
        kept.add(id);
        if (type === "commit")
          parents.set(id, parseCommit(id, String(await concatenate(object.read))).parent);
        await write(writer, pack, object, await versions?.next(object));
      }
    } finally {
      pack.close();
    }
  }
  await writer.endPack();
  const shallow = new Map([...parents].filter(([, ids]) => !ids.every((id) => kept.has(id))));
  return { names: writer.names, skipped, shallow };
}

async function write(
  writer: PackWriter,
  pack: Bytes,
  { id, type, size, entry, baseId, read }: PackedObject,
  versions: readonly [earlier: Version, own: Version] | undefined,
): Promise<void> {
  const asItCame = piecesOf(pack, entry.start, entry.end);
  if (baseId !== undefined && writer.canBeBase(baseId))
    return writer.add(id, { baseId }, entry.size, asItCame);
  if (versions && writer.canBeBase(versions[0].id)) {
    const delta = makeDelta(versions[0].content, versions[1].content);
    if (delta) return writer.add(id, { baseId: versions[0].id }, delta.length, [await compress(delta)]);
  }
  return writer.add(
    id,
    type,
    size,
    baseId === undefined ? asItCame : [await compress(await concatenate(read))],
  );
}

async function compress(content: Buffer): Promise<Buffer> {
  return content.length < PIECE_BYTES / 16 ? deflateSync(content) : promisify(deflate)(content);
}

interface Version {
  readonly id: string;
  readonly content: Buffer;
}

/**
 * Each push brings the whole of every folder and file that it changes, so without deltas a clone would grow by
 * that much each time. Objects that start alike are taken for versions of one another: a wrong guess only costs room.
 */
class Versions {
  private readonly latest = new Map<string, Version>();
  private bytes = 0;

  async next({ id, type, size, read }: PackedObject): Promise<[earlier: Version, own: Version] | undefined> {
    if (size < LEAST_FOR_DELTA || size > MOST_FOR_DELTA) return undefined;
    const own = { id, content: await concatenate(read) };
    const likeness = type + own.content.toString("latin1", 0, LIKENESS_BYTES);
    const earlier = this.latest.get(likeness);
    this.bytes += size - (earlier?.content.length ?? 0);
    if (this.bytes > MOST_REMEMBERED_BYTES) {
      this.latest.clear();
      this.bytes = size;
    }
    this.latest.set(likeness, own);
    return earlier && [earlier, own];
  }
}
