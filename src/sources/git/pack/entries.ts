// The entries of a pack, as gitformat-pack(5) describes them. Each is a header and then a zlib stream.
import { pipeline, Readable } from "node:stream";
import { createInflate, inflateSync, type Zlib } from "node:zlib";
import { type Bytes, PIECE_BYTES, piecesOf, type Take } from "./bytes.js";

export type ObjectType = "commit" | "tree" | "blob" | "tag";

export interface Entry {
  readonly offset: number;
  /** Where its zlib stream starts. */
  readonly start: number;
  /** Of what that stream holds, which for a delta is its instructions. */
  readonly size: number;
  /** The type of a whole object. For a delta, the offset or the id of its base. */
  readonly kind: { readonly type: ObjectType } | { readonly base: number | string };
}

export const HEADER_BYTES = 12;
export const ID_BYTES = 20;
const SIGNATURE = "PACK\0\0\0\x02";
/** Their codes count from 1. */
const TYPES: readonly ObjectType[] = ["commit", "tree", "blob", "tag"];
const OFFSET_DELTA = 6;
const ID_DELTA = 7;
const LONGEST_ENTRY_HEADER = 32;

export function damaged(): Error {
  return new Error("the pack was cut short or damaged");
}

export function packHeader(count: number): Buffer {
  const header = Buffer.alloc(HEADER_BYTES, SIGNATURE);
  header.writeUInt32BE(count, SIGNATURE.length);
  return header;
}

export function countIn(header: Buffer): number {
  if (header.length < HEADER_BYTES || header.toString("latin1", 0, SIGNATURE.length) !== SIGNATURE)
    throw damaged();
  return header.readUInt32BE(SIGNATURE.length);
}

export function entryAt(pack: Bytes, offset: number): Entry {
  const header = pack.slice(offset, offset + LONGEST_ENTRY_HEADER);
  let at = 0;
  const next = (): number => {
    if (at === header.length) throw damaged();
    return header[at++] as number;
  };
  let byte = next();
  const code = (byte >> 4) & 7;
  let size = byte & 15;
  for (let scale = 16; byte & 0x80; scale *= 128) size += ((byte = next()) & 0x7f) * scale;

  if (code === OFFSET_DELTA) {
    let distance = (byte = next()) & 0x7f;
    while (byte & 0x80) distance = (distance + 1) * 128 + ((byte = next()) & 0x7f);
    return { offset, start: offset + at, size, kind: { base: offset - distance } };
  }
  if (code === ID_DELTA) {
    const base = header.toString("hex", at, at + ID_BYTES);
    return { offset, start: offset + at + ID_BYTES, size, kind: { base } };
  }
  const type = TYPES[code - 1];
  if (type === undefined) throw damaged();
  return { offset, start: offset + at, size, kind: { type } };
}

/** @param kind The type of a whole object, or how many bytes before a delta its base starts. */
export function entryHeader(kind: ObjectType | number, size: number): Buffer {
  const code = typeof kind === "number" ? OFFSET_DELTA : TYPES.indexOf(kind) + 1;
  const first = (code << 4) | (size % 16);
  const head = size < 16 ? [first] : [first | 0x80, ...sizeBytes(Math.floor(size / 16))];
  if (typeof kind !== "number") return Buffer.from(head);
  const distance = [kind & 0x7f];
  for (let left = kind >> 7; left > 0; left >>= 7) distance.unshift(0x80 | (--left & 0x7f));
  return Buffer.from([...head, ...distance]);
}

/** Seven bits in each byte, the lowest first. */
export function sizeBytes(size: number): number[] {
  return size < 128 ? [size] : [0x80 | (size % 128), ...sizeBytes(Math.floor(size / 128))];
}

/** Gives the offset at which the entry ends, which nothing but unpacking it can tell. */
export async function inflateEntry(pack: Bytes, entry: Entry, take: Take): Promise<number> {
  const small = entry.size <= PIECE_BYTES ? inflateAtOnce(pack, entry) : undefined;
  if (small?.buffer.length === entry.size) {
    take(small.buffer);
    return entry.start + small.engine.bytesWritten;
  }
  const inflater = createInflate({ chunkSize: PIECE_BYTES });
  // Any error reaches the loop below.
  pipeline(
    Readable.from(piecesOf(pack, entry.start, pack.length), { objectMode: false }),
    inflater,
    () => {},
  );
  let size = 0;
  for await (const chunk of inflater as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > entry.size) break;
    take(chunk);
  }
  if (size !== entry.size) throw damaged();
  return entry.start + inflater.bytesWritten;
}

/** Gives undefined for a stream that is damaged, or far longer than its content. */
function inflateAtOnce(pack: Bytes, { start, size }: Entry): { buffer: Buffer; engine: Zlib } | undefined {
  const room = size + (size >> 3) + 64;
  try {
    const options = { info: true, chunkSize: room, maxOutputLength: room };
    return inflateSync(pack.slice(start, start + room), options) as never;
  } catch {
    return undefined;
  }
}
