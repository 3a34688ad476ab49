// Finds the id of every object in a pack, in bounded memory. isomorphic-git's `indexPack` holds the whole pack
// and each object, and lets nothing else run meanwhile.
import { createHash } from "node:crypto";
import { giveWay } from "../give-way.js";
import { type Bytes, collect, type Take } from "./bytes.js";
import { applyDelta, sizesIn } from "./delta.js";
import {
  countIn,
  damaged,
  type Entry,
  entryAt,
  HEADER_BYTES,
  ID_BYTES,
  inflateEntry,
  type ObjectType,
} from "./entries.js";

type MeasuredEntry = Entry & { readonly end: number };

export interface PackedObject {
  readonly id: string;
  readonly type: ObjectType;
  readonly size: number;
  readonly entry: MeasuredEntry;
  /** If its entry is a delta. */
  readonly baseId?: string;
  /** Gives its content. It works only until the next object is asked for. */
  readonly read: (take: Take) => Promise<unknown>;
}

/** An object that some deltas still wait for. */
interface Base {
  readonly object: PackedObject;
  readonly content: Bytes;
  readonly deltas: MeasuredEntry[];
}

/** Each base comes before its deltas, whatever their order in the pack. */
export async function* objectsIn(pack: Bytes, scratch: string): AsyncGenerator<PackedObject> {
  const { wholes, deltasOn } = await scan(pack);
  const bases: Base[] = [];
  const noteBase = async (object: PackedObject): Promise<void> => {
    const keys = [object.entry.offset, object.id];
    const deltas = keys.flatMap((key) => deltasOn.get(key) ?? []);
    for (const key of keys) deltasOn.delete(key);
    const content = deltas.length > 0 && (await collect(object.size, scratch, object.read));
    if (bases.at(-1)?.deltas.length === 0) bases.pop()?.content.close();
    if (content) bases.push({ object, content, deltas });
    await giveWay();
  };
  try {
    for (const whole of wholes) {
      yield whole;
      await noteBase(whole);
      for (let base = bases.at(-1); base !== undefined; base = bases.at(-1)) {
        const entry = base.deltas.pop() as MeasuredEntry;
        const delta = await collect(entry.size, scratch, (take) => inflateEntry(pack, entry, take));
        try {
          const object = await resolve(entry, delta, base);
          yield object;
          await noteBase(object);
        } finally {
          delta.close();
        }
      }
    }
  } finally {
    for (const { content } of bases) content.close();
  }
  if (deltasOn.size > 0) throw new Error("the pack has a delta whose base it lacks");
}

async function scan(pack: Bytes) {
  const wholes: PackedObject[] = [];
  const deltasOn = new Map<number | string, MeasuredEntry[]>();
  let end = HEADER_BYTES;
  for (let left = countIn(pack.slice(0, HEADER_BYTES)); left > 0; left--) {
    const entry = entryAt(pack, end);
    const { kind, size } = entry;
    const read = (take: Take) => inflateEntry(pack, entry, take);
    if ("type" in kind) {
      const id = await idOf(kind.type, size, async (take) => (end = await read(take)));
      wholes.push({ id, type: kind.type, size, entry: { ...entry, end }, read });
    } else {
      end = await read(() => {});
      const siblings = deltasOn.get(kind.base) ?? [];
      siblings.push({ ...entry, end });
      deltasOn.set(kind.base, siblings);
    }
    await giveWay();
  }
  if (end !== pack.length - ID_BYTES) throw damaged();
  return { wholes, deltasOn };
}

async function resolve(entry: MeasuredEntry, delta: Bytes, base: Base): Promise<PackedObject> {
  const { type, id: baseId } = base.object;
  const { size } = sizesIn(delta);
  const read = (take: Take) => applyDelta(delta, base.content, take);
  return { id: await idOf(type, size, read), type, size, entry, baseId, read };
}

async function idOf(type: ObjectType, size: number, read: PackedObject["read"]): Promise<string> {
  const hash = createHash("sha1").update(`${type} ${size}\0`);
  await read((chunk) => hash.update(chunk));
  return hash.digest("hex");
}
