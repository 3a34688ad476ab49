import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { giveWay } from "../give-way.js";
import { entryHeader, HEADER_BYTES, type ObjectType, packHeader } from "./entries.js";
import { makeIndex, type Place } from "./pack-index.js";

/** isomorphic-git loads and checks a whole pack to read one object of it, so none is made much larger. */
const FULL_PACK_BYTES = 8 * 2 ** 20;
const FULL_PACK_OBJECTS = 20_000;
/** As git's own default. Reading an object reads each base that it rests on. */
const LONGEST_CHAIN = 50;

export function isFull(bytes: number, objects: number): boolean {
  return bytes >= FULL_PACK_BYTES || objects >= FULL_PACK_OBJECTS;
}

/** Writes objects to as many packs as they fill, each with its index and each whole by itself. */
export class PackWriter {
  readonly names: string[] = [];
  private readonly places = new Map<string, Place & { readonly chain: number }>();
  private entries: Buffer[] = [];
  private size = HEADER_BYTES;

  constructor(private readonly folder: string) {}

  canBeBase(id: string): boolean {
    return (this.places.get(id)?.chain ?? LONGEST_CHAIN) < LONGEST_CHAIN;
  }

  /** @param size Of `deflated`, once it is inflated. */
  async add(
    id: string,
    kind: ObjectType | { readonly baseId: string },
    size: number,
    deflated: Iterable<Buffer>,
  ): Promise<void> {
    const base = typeof kind === "string" ? undefined : this.places.get(kind.baseId);
    const header = entryHeader(base ? this.size - base.offset : (kind as ObjectType), size);
    const entry = Buffer.concat([header, ...deflated]);
    this.places.set(id, { offset: this.size, crc: crc32(entry), chain: base ? base.chain + 1 : 0 });
    this.entries.push(entry);
    this.size += entry.length;
    if (isFull(this.size, this.places.size)) await this.endPack();
  }

  async endPack(): Promise<void> {
    if (this.places.size === 0) return;
    const body = Buffer.concat([packHeader(this.places.size), ...this.entries]);
    const checksum = createHash("sha1").update(body).digest();
    const name = `pack-${checksum.toString("hex")}`;
    await giveWay();
    await Promise.all([
      writeFile(join(this.folder, `${name}.pack`), [body, checksum]),
      writeFile(join(this.folder, `${name}.idx`), makeIndex(this.places, checksum)),
    ]);
    this.names.push(name);
    this.places.clear();
    [this.entries, this.size] = [[], HEADER_BYTES];
  }
}
