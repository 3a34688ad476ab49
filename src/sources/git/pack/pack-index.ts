// A pack's `.idx` file, in version 2.
import { hash } from "node:crypto";
import { ID_BYTES } from "./entries.js";

export interface Place {
  readonly offset: number;
  readonly crc: number;
}

const SIGNATURE = Buffer.from("ff744f6300000002", "hex");
const IDS_START = SIGNATURE.length + 256 * 4;

export function makeIndex(places: ReadonlyMap<string, Place>, packChecksum: Buffer): Buffer {
  const ids = [...places.keys()].sort();
  const crcsStart = IDS_START + ids.length * ID_BYTES;
  const offsetsStart = crcsStart + ids.length * 4;
  const tables = Buffer.alloc(offsetsStart + ids.length * 4);
  SIGNATURE.copy(tables);
  for (const [n, id] of ids.entries()) {
    const { crc, offset } = places.get(id) as Place;
    tables.write(id, IDS_START + n * ID_BYTES, "hex");
    tables.writeUInt32BE(crc, crcsStart + n * 4);
    tables.writeUInt32BE(offset, offsetsStart + n * 4);
  }
  // How many ids start with each byte or a lower one.
  for (let byte = 0, n = 0; byte < 256; byte++) {
    while (n < ids.length && tables[IDS_START + n * ID_BYTES] === byte) n++;
    tables.writeUInt32BE(n, SIGNATURE.length + byte * 4);
  }
  const body = Buffer.concat([tables, packChecksum]);
  return Buffer.concat([body, hash("sha1", body, "buffer")]);
}

export function isSoundIndex(index: Buffer): boolean {
  return hash("sha1", index.subarray(0, -ID_BYTES), "buffer").equals(index.subarray(-ID_BYTES));
}

export function countOf(index: Buffer): number {
  return index.readUInt32BE(IDS_START - 4);
}

export function isListed(index: Buffer, id: Buffer): boolean {
  for (let [low, high] = [0, countOf(index)]; low < high; ) {
    const middle = (low + high) >> 1;
    const order = id.compare(index, IDS_START + middle * ID_BYTES, IDS_START + (middle + 1) * ID_BYTES);
    if (order === 0) return true;
    if (order < 0) high = middle;
    else low = middle + 1;
  }
  return false;
}
