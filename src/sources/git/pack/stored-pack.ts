import * as disk from "node:fs/promises";
import { join } from "node:path";
import git, { type PromiseFsClient } from "isomorphic-git";
import { undefinedIfAbsent } from "../../../config/user-file.js";
import { countOf, isListed, isSoundIndex } from "./pack-index.js";
import { isFull } from "./writer.js";

export const PACK_FOLDER = "objects/pack";

/** isomorphic-git's cache keeps every object that it has read. */
const MOST_CACHED_BYTES = 64 * 2 ** 20;
const NO_LOOSE_OBJECTS = Object.assign(new Error("only packs are stored"), { code: "ENOENT" });

/** One pack of a clone, read by isomorphic-git. It sees no other, so what another process does there does not matter. */
export class StoredPack {
  readonly path: string;
  readonly count: number;
  readonly isFull: boolean;
  private readonly context: { fs: PromiseFsClient; gitdir: string; cache: object };
  private cachedBytes = 0;

  /** Gives `undefined` if a file of it is absent, or its index is damaged. */
  static async open(gitdir: string, name: string): Promise<StoredPack | undefined> {
    const path = join(gitdir, PACK_FOLDER, name);
    const [index, stats] = await Promise.all([
      disk.readFile(`${path}.idx`).catch(undefinedIfAbsent),
      disk.stat(`${path}.pack`).catch(undefinedIfAbsent),
    ]);
    return index && stats && isSoundIndex(index)
      ? new StoredPack(gitdir, name, index, stats.size)
      : undefined;
  }

  private constructor(
    gitdir: string,
    readonly name: string,
    private readonly index: Buffer,
    bytes: number,
  ) {
    this.path = join(gitdir, PACK_FOLDER, `${name}.pack`);
    this.count = countOf(index);
    this.isFull = isFull(bytes, this.count);
    // For each object, isomorphic-git stats the folder, looks for a loose file and lists the packs. Spare the disk that.
    const folder = { isDirectory: () => true, isFile: () => false };
    const promises = {
      ...disk,
      stat: () => Promise.resolve(folder),
      readdir: (path: string) => Promise.resolve(path.endsWith(PACK_FOLDER) ? [`${name}.idx`] : []),
      readFile: (path?: string) => {
        if (path?.endsWith(".idx")) return Promise.resolve(index);
        return path?.endsWith(".pack") ? disk.readFile(this.path) : Promise.reject(NO_LOOSE_OBJECTS);
      },
    };
    this.context = { fs: { promises }, gitdir, cache: {} };
  }

  has(id: Buffer): boolean {
    return isListed(this.index, id);
  }

  async read(id: string): Promise<{ type: string; content: Buffer }> {
    if (this.cachedBytes > MOST_CACHED_BYTES) [this.context.cache, this.cachedBytes] = [{}, 0];
    const { type, object } = await git.readObject({ ...this.context, oid: id, format: "content" });
    const { buffer, byteOffset, length } = object as Uint8Array;
    this.cachedBytes += length;
    return { type, content: Buffer.from(buffer, byteOffset, length) };
  }

  async idsStartingWith(prefix: string): Promise<string[]> {
    try {
      return [await git.expandOid({ ...this.context, oid: prefix })];
    } catch (error) {
      if (error instanceof git.Errors.AmbiguousError) return error.data.matches;
      if (error instanceof git.Errors.NotFoundError) return [];
      throw error;
    }
  }
}
