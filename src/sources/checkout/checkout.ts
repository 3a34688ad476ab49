import { spawnSync } from "node:child_process";
import { join, relative } from "node:path";
import { CLOSED_FOLDER, type Fault, isFault, type Worktree } from "../../compile/files/worktree.js";
import { UsageError } from "../../values/usage-error.js";
import { type FolderConfig, listFolder, readFile } from "../folder.js";
import { CommitLister } from "../git/commit-tree.js";
import { blobIdOf, makeManifest, manifestWorktree } from "../manifest.js";
import { CheckoutObjects, gitEnvironment } from "./objects.js";
import { checkoutTopOf, realPathOf } from "./top.js";

type Files = Map<string, { readonly content: Uint8Array | Fault; readonly linksTo: string | undefined }>;

/** A git checkout on this machine, read at any revision or as it is on disk. Nothing in it is changed. */
export class Checkout {
  private committable: ReadonlySet<string> | undefined;

  /** @param top A real path. */
  constructor(
    readonly top: string,
    private readonly config: FolderConfig,
  ) {}

  /** The commit that git takes a revision for. */
  find(revision: string): string | undefined {
    return (
      this.git("rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`).trim() ||
      undefined
    );
  }

  /** Empty if none is checked out. */
  branch(): string {
    return this.git("symbolic-ref", "--quiet", "--short", "HEAD").trim();
  }

  holds(folder: string): boolean {
    return checkoutTopOf(folder) === this.top;
  }

  refNames(): string[] {
    return this.git("for-each-ref", "--format=%(refname:short)").split("\n");
  }

  /** Whether it is a clone of the repository that has this URL and this commit. */
  isCloneOf(url: string, commit: string | undefined): boolean {
    if (commit !== undefined && this.find(commit) !== undefined) return true;
    // A shallow clone may lack the commit, and may use ssh where the master uses https.
    const nameOf = (address: string) =>
      address
        .replace(/(\.git)?\/*$/, "")
        .split(/[:/]/)
        .slice(-2)
        .join("/");
    return this.git("remote", "--verbose")
      .split(/\s/)
      .some((word) => nameOf(word) === nameOf(url));
  }

  /** A remote's `root` at a commit. */
  async rootAt(root: string, commit: string): Promise<Worktree | Fault | undefined> {
    const files = await this.committedFiles(root, commit);
    return files instanceof Map ? worktreeOf(files, commit) : files;
  }

  /** A remote's `root` as it would be if everything were committed. */
  async rootOnDisk(root: string): Promise<Worktree | Fault | undefined> {
    const confined = { ...this.config, pillarRoots: new Map(), fileRoots: new Map(), allowPaths: [this.top] };
    const files = await this.diskFiles(join(this.top, root), confined, true);
    return files instanceof Map ? worktreeOf(files) : files;
  }

  /** A folder as `git checkout` would leave it: ignored files, submodules and files linked from outside stay. */
  async folderAt(folder: string, commit: string): Promise<Worktree | Fault | undefined> {
    const committed = await this.committedFiles(relative(this.top, realPathOf(folder)), commit);
    if (committed !== undefined && !(committed instanceof Map)) return committed;
    const staying = await this.diskFiles(folder, this.config, false);
    if (!(staying instanceof Map) || staying.size === 0) return committed && worktreeOf(committed, commit);
    const files = new Map([...(committed ?? []), ...staying]);
    for (const path of committed?.keys() ?? []) {
      const linked = path.endsWith(CLOSED_FOLDER) ? path.slice(0, 1 - CLOSED_FOLDER.length) : undefined;
      if (linked !== undefined && [...staying.keys()].some((other) => other.startsWith(linked)))
        files.delete(path);
    }
    return worktreeOf(files, commit);
  }

  /** Whether a commit has anything in a folder. */
  tracks(folder: string, commit: string): boolean {
    return this.git("ls-tree", commit, "--", relative(this.top, realPathOf(folder)) || ".") !== "";
  }

  private async committedFiles(root: string, commit: string): Promise<Files | Fault | undefined> {
    const tree = this.git("rev-parse", `${commit}^{tree}`).trim();
    const objects = new CheckoutObjects(this.top);
    try {
      const manifest = await new CommitLister(this.config.limits.file_bytes).manifest(
        objects,
        commit,
        tree,
        root,
      );
      if (manifest === undefined || isFault(manifest)) return manifest;
      const files: Files = new Map();
      for (const [index, id] of manifest.ids.entries()) {
        const path = manifest.paths[index] as string;
        files.set(path, {
          content: manifest.faults[id] ?? (await objects.blob(id)),
          linksTo: manifest.links?.[path],
        });
      }
      return files;
    } finally {
      objects.close();
    }
  }

  /** The files in a folder that git would commit, or else those that it would not. */
  private async diskFiles(
    folder: string,
    config: FolderConfig,
    committable: boolean,
  ): Promise<Files | Fault | undefined> {
    const listing = await listFolder(folder, config);
    if (listing === undefined || isFault(listing)) return listing;
    this.committable ??= new Set(
      this.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"),
    );
    const files: Files = new Map();
    for (const [index, location] of listing.locations.entries()) {
      const path = listing.paths[index] as string;
      const isFile = typeof location === "string";
      if (committable === (!isFile || this.committable.has(relative(this.top, location))))
        files.set(path, {
          content: isFile ? readFile(location, path, config.limits.file_bytes) : location,
          linksTo: listing.links[path],
        });
    }
    return files;
  }

  private git(...args: string[]): string {
    const { error, status, stdout, stderr } = spawnSync("git", ["--literal-pathspecs", ...args], {
      cwd: this.top,
      env: gitEnvironment(),
      encoding: "utf8",
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    // `rev-parse --quiet` ends with 1 for a name that it does not know, and in silence for `HEAD@{99}`.
    if (error === undefined && (status === 0 || status === 1 || (args.includes("--quiet") && stderr === "")))
      return stdout;
    throw new UsageError(`git cannot read the checkout ${this.top}: ${error?.message ?? stderr.trim()}`);
  }
}

function worktreeOf(files: Files, commit?: string): Worktree {
  const paths = [...files.keys()].sort();
  const blobs = new Map<string, Uint8Array>();
  const contents = paths.map((path) => {
    const content = files.get(path)?.content as Uint8Array | Fault;
    if (isFault(content)) return content;
    const id = blobIdOf(content);
    blobs.set(id, content);
    return id;
  });
  const links = Object.fromEntries(
    [...files].flatMap(([path, { linksTo }]) => (typeof linksTo === "string" ? [[path, linksTo]] : [])),
  );
  return manifestWorktree(makeManifest(paths, contents, commit, links), (id) => blobs.get(id) as Uint8Array);
}
