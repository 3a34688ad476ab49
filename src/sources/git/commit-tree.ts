import { type Fault, isFault } from "../../compile/files/worktree.js";
import { brokenLink, type Entry, listFiles } from "../listing.js";
import { type Manifest, makeManifest, tooLarge } from "../manifest.js";
import type { Packs } from "./packs.js";
import { undefinedIfTooLarge } from "./too-large.js";
import type { TreeItem } from "./tree.js";

const MOST_LINKS = 40;
const MOST_REMEMBERED = 300_000;
/** Git never writes these, but a crafted tree can hold them. */
const UNSAFE_NAME = /^(|\.|\.\.|\.git)$|\//;
/** What Git LFS commits in place of a file. Its specification keeps one under 1024 bytes. */
const LFS_POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(.*\r?\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*$/;
const LFS_POINTER_BYTES = 1024;

/** What keeps a blob from being used, if anything does. */
type Flaw = "too-large" | "lfs-pointer" | "none";

/** Where a path leads: to a folder (by its real path), a file (by its blob id), outside, or nowhere. */
type Destination =
  | { readonly kind: "folder" | "file"; readonly location: string; readonly realPath?: string }
  | "outside"
  | undefined;

type Objects = Pick<Packs, "blob" | "tree">;

/** Makes manifests of commits. It remembers trees and checked blobs by id, so a push costs what it changed. */
export class CommitLister {
  private readonly trees = new Map<string, readonly TreeItem[]>();
  private readonly flaws = new Map<string, Flaw>();
  private remembered = 0;

  constructor(private readonly fileBytes: number) {}

  /** Gives `undefined` when `root` is not a folder. Every blob in the manifest has been read once. */
  async manifest(
    packs: Objects,
    commit: string,
    tree: string,
    root: string,
  ): Promise<Manifest | Fault | undefined> {
    if (this.remembered > MOST_REMEMBERED) this.forget();
    const walker = new TreeWalker(
      tree,
      (id) => this.tree(packs, id),
      (id) => packs.blob(id),
    );
    const start = await walker.follow("", root);
    if (start === "outside") return leavesRepository(root);
    if (start?.kind !== "folder") return undefined;
    const listing = await listFiles(start.location, (folder) => walker.entriesOf(folder));
    if (isFault(listing)) return listing;

    const contents = [...listing.locations];
    for (const [index, id] of listing.locations.entries()) {
      if (typeof id !== "string") continue;
      const flaw = this.flaws.get(id) ?? (await this.check(packs, id));
      const path = listing.paths[index] as string;
      if (flaw === "too-large") contents[index] = tooLarge(path, this.fileBytes);
      if (flaw === "lfs-pointer") contents[index] = keptInLfs(path);
    }
    return makeManifest(listing.paths, contents, commit, listing.links);
  }

  private forget(): void {
    this.trees.clear();
    if (this.flaws.size > MOST_REMEMBERED) this.flaws.clear();
    this.remembered = 0;
  }

  private async tree(packs: Objects, id: string): Promise<readonly TreeItem[]> {
    let items = this.trees.get(id);
    if (items === undefined) {
      items = (await packs.tree(id)).filter(({ name }) => !UNSAFE_NAME.test(name));
      this.trees.set(id, items);
      this.remembered += items.length;
    }
    return items;
  }

  private async check(packs: Objects, id: string): Promise<Flaw> {
    const blob = await packs.blob(id).catch(undefinedIfTooLarge);
    const isPointer = blob && blob.length < LFS_POINTER_BYTES && LFS_POINTER.test(blob.toString("latin1"));
    const flaw = !blob || blob.length > this.fileBytes ? "too-large" : isPointer ? "lfs-pointer" : "none";
    this.flaws.set(id, flaw);
    return flaw;
  }
}

/** Sees one commit as its checkout would look: links are followed, and a submodule is an empty folder. */
class TreeWalker {
  /** By real path, for every folder met so far. A folder is always met after its parent. */
  private readonly treeIds: Map<string, string>;
  private readonly byName = new Map<string, Map<string, TreeItem>>();

  constructor(
    rootTree: string,
    private readonly readTree: (id: string) => Promise<readonly TreeItem[]>,
    private readonly readBlob: (id: string) => Promise<Buffer>,
  ) {
    this.treeIds = new Map([["", rootTree]]);
  }

  async entriesOf(folder: string): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (const item of await this.itemsOf(folder)) {
      const { name } = item;
      const found = item.kind === "link" ? await this.follow(folder, name) : this.enter(folder, item);
      if (found === "outside") entries.push(...outsideLink(name));
      else if (found === undefined) entries.push(...brokenLink(name));
      else entries.push({ name, ...found });
    }
    return entries;
  }

  async follow(from: string, path: string): Promise<Destination> {
    let here: Destination = { kind: "folder", location: from };
    const ahead = path.split("/");
    for (let links = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      if (here?.kind !== "folder") return undefined;
      const folder: string = here.location;
      if (name === "" || name === ".") continue;
      if (name === "..") {
        if (folder === "") return "outside";
        here = { kind: "folder", location: folder.slice(0, folder.lastIndexOf("/")) };
        continue;
      }
      const item = await this.find(folder, name);
      if (item?.kind !== "link") {
        here = item && this.enter(folder, item);
        continue;
      }
      if (++links > MOST_LINKS) return undefined;
      const location = (await this.readBlob(item.id)).toString("utf8", 0, 4096);
      if (location.startsWith("/")) return "outside";
      ahead.unshift(...location.split("/"));
    }
    return here;
  }

  private enter(folder: string, item: TreeItem): Exclude<Destination, "outside" | undefined> {
    const location = `${folder}/${item.name}`;
    if (item.kind === "file") return { kind: "file", location: item.id, realPath: location };
    if (item.kind === "folder") this.treeIds.set(location, item.id);
    return { kind: "folder", location };
  }

  private async itemsOf(folder: string): Promise<readonly TreeItem[]> {
    const id = this.treeIds.get(folder);
    return id === undefined ? [] : this.readTree(id);
  }

  private async find(folder: string, name: string): Promise<TreeItem | undefined> {
    let items = this.byName.get(folder);
    if (items === undefined) {
      items = new Map((await this.itemsOf(folder)).map((item) => [item.name, item]));
      this.byName.set(folder, items);
    }
    return items.get(name);
  }
}

/** What lies outside is never looked at, so the link may be a file or, unless it is an SLS, a folder. */
function outsideLink(name: string): Entry[] {
  const file: Entry = { name, kind: "bad-file", fault: leavesRepository };
  return name.endsWith(".sls") ? [file] : [file, { ...file, kind: "bad-folder" }];
}

function leavesRepository(path: string): Fault {
  return { code: "outside-tree", message: `${path} is a link that leads out of the repository` };
}

function keptInLfs(path: string): Fault {
  return {
    code: "file-unreadable",
    message: `${path} is kept in Git LFS, which is not supported: commit the file itself`,
  };
}
