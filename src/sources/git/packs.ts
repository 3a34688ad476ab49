import { createHash } from "node:crypto";
import { type CommitObject, parseCommit, parseTag } from "./commit.js";
import { giveWay } from "./give-way.js";
import type { StoredPack } from "./pack/stored-pack.js";
import { ObjectTooLarge, undefinedIfTooLarge } from "./too-large.js";
import { parseTree, type TreeItem } from "./tree.js";

const ID_LENGTH = 40;

/** Reads objects from a fixed list of packs. */
export class Packs {
  readonly names: readonly string[];

  /** @param skipped The size of each object that was left out of them. */
  constructor(
    readonly all: readonly StoredPack[],
    readonly skipped: ReadonlyMap<string, number>,
    private readonly mostBlobBytes: number,
  ) {
    this.names = all.map(({ name }) => name);
  }

  has(id: string): boolean {
    return this.packOf(id) !== undefined;
  }

  async blob(id: string): Promise<Buffer> {
    return (await this.object(id)).content;
  }

  async tree(id: string): Promise<TreeItem[]> {
    return parseTree(id, await this.blob(id));
  }

  /** Follows annotated tags. Gives `undefined` when the object is not a commit. */
  async commit(id: string): Promise<{ id: string; commit: CommitObject } | undefined> {
    const object = await this.object(id).catch(undefinedIfTooLarge);
    if (object === undefined) return undefined;
    const { type, content } = object;
    if (type === "tag") return this.commit(parseTag(id, content.toString()));
    return type === "commit" ? { id, commit: parseCommit(id, content.toString()) } : undefined;
  }

  async idsStartingWith(prefix: string): Promise<string[]> {
    if (prefix.length === ID_LENGTH) return this.has(prefix) ? [prefix] : [];
    const ids = new Set<string>();
    for (const pack of this.all) {
      await giveWay();
      for (const id of await pack.idsStartingWith(prefix)) ids.add(id);
    }
    return [...ids];
  }

  /** Checked against its id, since a damaged index can lead to another object that is sound in itself. */
  async object(id: string): Promise<{ type: string; content: Buffer }> {
    await giveWay();
    const pack = this.packOf(id);
    if (pack === undefined) {
      // One that was left out under a lower limit is simply missing, which takes a new clone.
      const size = this.skipped.get(id) ?? 0;
      throw size > this.mostBlobBytes
        ? new ObjectTooLarge(id, size)
        : new Error(`the object ${id} is missing`);
    }
    const { type, content } = await pack.read(id);
    if (createHash("sha1").update(`${type} ${content.length}\0`).update(content).digest("hex") !== id)
      throw new Error(`the object ${id} is damaged`);
    return { type, content };
  }

  private packOf(id: string): StoredPack | undefined {
    const bytes = Buffer.from(id, "hex");
    return this.all.find((pack) => pack.has(bytes));
  }
}
