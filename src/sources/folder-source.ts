import { type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Fault, isFault } from "../compile/files/worktree.js";
import { type FolderConfig, listFolder, readFile, unreadable } from "./folder.js";
import { blobIdOf, type Manifest, makeManifest } from "./manifest.js";
import { SourceError } from "./source-error.js";

interface Hashed {
  readonly stamp: string;
  readonly id: string;
}

/** A file changed twice within one tick of the file system's clock keeps its stamp. Ticks can be this long. */
const SETTLE_MILLISECONDS = 2000;
const FILES_PER_TURN = 500;

/** What the fetcher does for one folder. A scan reads only the files whose `stat` changed since the last. */
export class FolderSource {
  private hashed = new Map<string, Hashed>();

  constructor(
    private readonly folder: string,
    private readonly config: FolderConfig,
    private readonly dataDir: string,
  ) {}

  async scan(): Promise<Manifest | Fault | undefined> {
    const listing = await listFolder(this.folder, this.config, this.dataDir);
    if (listing === undefined || isFault(listing)) return listing;
    const hashed = new Map<string, Hashed>();
    const contents: (string | Fault)[] = [];
    for (const [index, location] of listing.locations.entries()) {
      if (index % FILES_PER_TURN === 0) await nextTurn();
      contents.push(
        typeof location === "string"
          ? this.identify(location, listing.paths[index] as string, hashed)
          : location,
      );
    }
    this.hashed = hashed;
    return makeManifest(listing.paths, contents, undefined, listing.links);
  }

  readBlobs(manifest: Manifest, ids: readonly string[]): Map<string, Uint8Array> {
    const wanted = new Set(ids);
    const blobs = new Map<string, Uint8Array>();
    manifest.ids.forEach((id, index) => {
      if (!wanted.delete(id)) return;
      const path = join(this.folder, manifest.paths[index] as string);
      const content = readFile(path, path, this.config.limits.file_bytes);
      if (isFault(content) || blobIdOf(content) !== id)
        throw new SourceError(`${path} changed while its folder was being read`);
      blobs.set(id, content);
    });
    return blobs;
  }

  private identify(realPath: string, path: string, hashed: Map<string, Hashed>): string | Fault {
    let stats: Stats;
    try {
      stats = statSync(realPath);
    } catch (error) {
      return unreadable(path, error);
    }
    const isSettled = Date.now() - stats.ctimeMs > SETTLE_MILLISECONDS;
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    let known = this.hashed.get(realPath);
    if (known?.stamp !== stamp) {
      const content = readFile(realPath, path, this.config.limits.file_bytes);
      if (isFault(content)) return content;
      known = { stamp, id: blobIdOf(content) };
    }
    if (isSettled) hashed.set(realPath, known);
    return known.id;
  }
}
