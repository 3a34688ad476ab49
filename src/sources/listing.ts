import { CLOSED_FOLDER, type Fault } from "../compile/files/worktree.js";
import { BROKEN_LINK } from "./manifest.js";

/** One name in a folder, with any symbolic link followed. A `location` means something only to its source, and
 * a file's `realPath` is in the terms of the folders' locations. */
export type Entry =
  | {
      readonly name: string;
      readonly kind: "file" | "folder";
      readonly location: string;
      readonly realPath?: string;
    }
  | {
      readonly name: string;
      readonly kind: "bad-file" | "bad-folder";
      readonly fault: (path: string) => Fault;
    };

/** Sorted paths, and for each one its file's location or a fault. */
export interface Listing {
  readonly paths: readonly string[];
  readonly locations: readonly (string | Fault)[];
  readonly links: Readonly<Record<string, string>>;
}

export function brokenLink(name: string): Entry[] {
  return name.endsWith(".sls") ? [{ name, kind: "bad-file", fault: () => BROKEN_LINK }] : [];
}

/** A few links, or git trees that share subtrees, can stand for any number of files. */
const MOST_ENTRIES = 1_000_000;

/**
 * Lists every file below `root`. A link back to a folder above it is followed once, so that `alias -> .`
 * works, and no loop is followed a second time.
 */
export async function listFiles(
  root: string,
  entriesOf: (folder: string) => Promise<readonly Entry[]> | readonly Entry[],
): Promise<Listing | Fault> {
  const files: [path: string, location: string | Fault][] = [];
  const links: [path: string, own: string][] = [];
  let seen = 0;

  async function visit(
    folder: string,
    prefix: string,
    above: readonly string[],
    hasLooped: boolean,
  ): Promise<void> {
    const chain = [...above, folder];
    for (const entry of await entriesOf(folder)) {
      if (++seen > MOST_ENTRIES) return;
      const path = prefix + entry.name;
      if ("fault" in entry)
        files.push([entry.kind === "bad-file" ? path : path + CLOSED_FOLDER, entry.fault(path)]);
      else if (entry.kind === "file") {
        const { location, realPath = location } = entry;
        files.push([path, location]);
        if (realPath !== `${root}/${path}` && realPath.startsWith(`${root}/`))
          links.push([path, realPath.slice(root.length + 1)]);
      } else {
        const loops = chain.includes(entry.location);
        if (!loops || !hasLooped)
          await visit(entry.location, `${path}/`, loops ? [] : chain, hasLooped || loops);
      }
    }
  }

  await visit(root, "", [], false);
  if (seen > MOST_ENTRIES)
    return {
      code: "limit-exceeded",
      message: `the tree has over ${MOST_ENTRIES} files and folders, with links followed`,
    };
  files.sort((one, other) => (one[0] < other[0] ? -1 : 1));
  return {
    paths: files.map((file) => file[0]),
    locations: files.map((file) => file[1]),
    links: Object.fromEntries(links),
  };
}
