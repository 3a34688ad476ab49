// A read is a string that names something a compile looked at in a tree. Only this file knows its form.

export interface PathChange {
  readonly path: string;
  readonly kind: "added" | "removed" | "modified";
  /** It is reached through another link, which a check can tell though the content is the same. */
  readonly isRelinked?: true;
}

export interface FileChange extends PathChange {
  /** The key of the tree's request. */
  readonly tree: string;
}

const SEPARATOR = "\0";
const LISTING = `listing${SEPARATOR}`;

/** The content of one path, or its absence. */
export function fileRead(tree: string, path: string): string {
  return `file${SEPARATOR}${tree}${SEPARATOR}${path}`;
}

/** The path that a `fileRead` names. */
export function fileOfRead(read: string): Pick<FileChange, "tree" | "path"> | undefined {
  const [kind, tree = "", path = ""] = read.split(SEPARATOR);
  return kind === "file" ? { tree, path } : undefined;
}

/** Which folders hold a file of this name. */
export function nameRead(tree: string, name: string): string {
  return ["name", tree, name].join(SEPARATOR);
}

/** Which paths start with `prefix` and end with `suffix`. A `.` and a `/` count as equal, as in SLS names. */
export function listingRead(tree: string, prefix: string, suffix = ""): string {
  return LISTING + [tree, dotted(prefix), dotted(suffix)].join(SEPARATOR);
}

export function isListingRead(read: string): boolean {
  return read.startsWith(LISTING);
}

/** Every read that a change touches, other than listings. */
export function exactReadsOf({ tree, path, kind }: FileChange): string[] {
  const content = fileRead(tree, path);
  return kind === "modified" ? [content] : [content, nameRead(tree, path.slice(path.lastIndexOf("/") + 1))];
}

export function readsAffectedBy(changes: readonly FileChange[]): (read: string) => boolean {
  const exact = new Set(changes.flatMap(exactReadsOf));
  const moved = changes
    .filter(({ kind }) => kind !== "modified")
    .map(({ tree, path }) => ({ tree, path: dotted(path) }));
  return (read) => {
    if (!isListingRead(read)) return exact.has(read);
    const [, tree, prefix = "", suffix = ""] = read.split(SEPARATOR);
    return moved.some(
      (file) => file.tree === tree && file.path.startsWith(prefix) && file.path.endsWith(suffix),
    );
  };
}

function dotted(path: string): string {
  return path.replaceAll("/", ".");
}
