import { createHash } from "node:crypto";
import * as disk from "node:fs/promises";
import { join } from "node:path";
import git, { type PromiseFsClient } from "isomorphic-git";
import { type CommitObject, parseCommit, parseTag } from "./commit.js";

export interface TreeItem {
  readonly name: string;
  readonly kind: "file" | "folder" | "link" | "submodule";
  readonly id: string;
}

export const PACK_FOLDER = "objects/pack";

const ID_BYTES = 20;
const COUNT_OFFSET = 8;
const NO_LOOSE_OBJECTS = Object.assign(new Error("only packs are stored"), { code: "ENOENT" });

/**
 * Reads objects from a fixed list of packs. Other packs in the folder are not seen, so that what another
 * process is writing or deleting there does not matter.
 */
export class Packs {
  private readonly context: { fs: PromiseFsClient; gitdir: string; cache: object };

  constructor(
    gitdir: string,
    readonly names: readonly string[],
    earlier?: Packs,
  ) {
    // The cache holds each pack and every object read, so it is dropped when any of its packs is.
    const cache = earlier?.names.every((name) => names.includes(name)) ? earlier.context.cache : {};
    this.context = { fs: viewOf(gitdir, names), gitdir, cache };
  }

  async blob(id: string): Promise<Buffer> {
    return (await this.object(id)).content;
  }

  async tree(id: string): Promise<TreeItem[]> {
    return parseTree(id, await this.blob(id));
  }

  /** Follows annotated tags. Gives `undefined` when the object is not a commit. */
  async commit(id: string): Promise<{ id: string; commit: CommitObject } | undefined> {
    const { type, content } = await this.object(id);
    if (type === "tag") return this.commit(parseTag(id, content.toString()));
    return type === "commit" ? { id, commit: parseCommit(id, content.toString()) } : undefined;
  }

  /** The one object whose id starts so, if there is just one. */
  async expand(prefix: string): Promise<string | undefined> {
    try {
      return await git.expandOid({ ...this.context, oid: prefix });
    } catch (error) {
      if (error instanceof git.Errors.NotFoundError || error instanceof git.Errors.AmbiguousError)
        return undefined;
      throw error;
    }
  }

  /** Checked against its id, since a damaged index can lead to another object that is sound in itself. */
  async object(id: string): Promise<{ type: string; content: Buffer }> {
    const { type, object } = await git.readObject({ ...this.context, oid: id, format: "content" });
    const { buffer, byteOffset, length } = object as Uint8Array;
    const content = Buffer.from(buffer, byteOffset, length);
    if (createHash("sha1").update(`${type} ${length}\0`).update(content).digest("hex") !== id)
      throw new Error(`the object ${id} is damaged`);
    return { type, content };
  }
}

/**
 * Writes a pack and its index into the pack folder of an empty `gitdir`, and gives the ids of its objects.
 * A delta may come before its base, and isomorphic-git then leaves it out of the index without a word. It
 * does look for bases in the index that is there already, so each further pass finds more of them.
 */
export async function writePack(gitdir: string, name: string, pack: Buffer): Promise<string[]> {
  const dir = join(gitdir, PACK_FOLDER);
  const filepath = `${name}.pack`;
  await disk.mkdir(dir, { recursive: true });
  await disk.writeFile(join(dir, filepath), pack);
  for (let found = 0; ; ) {
    const { oids } = await git.indexPack({ fs: { promises: disk }, dir, gitdir, filepath });
    // An object that is in the pack twice keeps the count from being reached.
    if (oids.length === pack.readUInt32BE(COUNT_OFFSET) || oids.length === found) return oids;
    found = oids.length;
  }
}

/** Parsed here, since isomorphic-git refuses a whole tree for one name that Windows could misread. */
export function parseTree(id: string, bytes: Buffer): TreeItem[] {
  const items: TreeItem[] = [];
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(0x20, at);
    const end = bytes.indexOf(0, space);
    if (space === -1 || end === -1) throw new Error(`the tree ${id} is malformed`);
    const kind = kindOf(bytes.toString("latin1", at, space));
    at = end + 1 + ID_BYTES;
    items.push({
      name: bytes.toString("utf8", space + 1, end),
      kind,
      id: bytes.toString("hex", end + 1, at),
    });
  }
  return items;
}

function kindOf(mode: string): TreeItem["kind"] {
  if (mode.startsWith("10")) return "file";
  return mode === "120000" ? "link" : mode === "160000" ? "submodule" : "folder";
}

/** For each object, isomorphic-git stats the folder, looks for a loose file and lists the packs. Spare the disk that. */
function viewOf(gitdir: string, names: readonly string[]): PromiseFsClient {
  const indexes = names.map((name) => `${name}.idx`);
  const folder = { isDirectory: () => true, isFile: () => false };
  const packFolder = join(gitdir, PACK_FOLDER);
  return {
    promises: {
      ...disk,
      stat: () => Promise.resolve(folder),
      readdir: (path: string) => Promise.resolve(path === packFolder ? [...indexes] : []),
      readFile: (path?: string) =>
        path?.startsWith(packFolder) ? disk.readFile(path) : Promise.reject(NO_LOOSE_OBJECTS),
    },
  };
}
