// Which commit wrote a line, and what the commits of a push have changed.
import { diffArrays } from "diff";
import type { Packs } from "./packs.js";

/** Past this many commits the answer is that it is not known. */
const MOST_COMMITS = 2000;
const MOST_IN_A_PUSH = 200;
const DIFF_MS = 200;
const NO_CONTENT = /^\s*(?:#(?!!).*|\{#.*#\}\s*)?$/;

const linesOf = (content: Buffer): string[] => content.toString("latin1").split(/\r\n?|\n/);

export class GitHistory {
  constructor(private readonly packs: Packs) {}

  /** As `git blame`, with no search for renames. Lines count from 1. */
  async authorOf(commit: string, path: string, line: number): Promise<string | undefined> {
    let [at, blob, index] = [commit, await this.idAt(commit, path), line - 1];
    search: for (let left = MOST_COMMITS; blob !== undefined && left > 0; left--) {
      const parents = await this.parentsOf(at);
      const blobs = await Promise.all(parents.map((parent) => this.idAt(parent, path)));
      if (blobs.includes(blob)) {
        at = parents[blobs.indexOf(blob)] as string;
        continue;
      }
      for (const [n, older] of blobs.entries()) {
        const there = older === undefined ? -1 : await this.indexIn(older, blob, index);
        if (there === undefined) return undefined;
        if (there === -1) continue;
        [at, blob, index] = [parents[n] as string, older, there];
        continue search;
      }
      return at;
    }
    return undefined;
  }

  /** Those that `to` has and `from` does not, newest first. Undefined if they are too many. */
  async between(from: string, to: string): Promise<string[] | undefined> {
    if (String(await this.parentsOf(to)) === from) return [to];
    const known = await this.ancestorsOf(from, new Set(), MOST_COMMITS / 4);
    const added = await this.ancestorsOf(to, known, MOST_IN_A_PUSH);
    return added.size < MOST_IN_A_PUSH ? [...added] : undefined;
  }

  /** The paths in which a commit changes more than comments. A merge has none: they are its parents' doing. */
  async pathsChangedBy(commit: string): Promise<string[]> {
    const parents = await this.parentsOf(commit);
    const [before, after] = await Promise.all(
      [parents[0], commit].map(async (id) => id && this.idAt(id, "")),
    );
    return parents.length > 1 ? [] : this.differences(before, after, "");
  }

  private async differences(
    before: string | undefined,
    after: string | undefined,
    folder: string,
  ): Promise<string[]> {
    const list = async (id: string | undefined) =>
      new Map((id ? await this.packs.tree(id) : []).map((item) => [item.name, item]));
    const sides = [await list(before), await list(after)];
    const paths: string[] = [];
    for (const name of new Set(sides.flatMap((side) => [...side.keys()]))) {
      const items = sides.map((side) => side.get(name));
      if (items[0]?.id === items[1]?.id) continue;
      const [older, newer] = items.map((item) => (item?.kind === "folder" ? item.id : undefined));
      if (older ?? newer) paths.push(...(await this.differences(older, newer, `${folder}${name}/`)));
      else if (
        !items.every((item) => item?.kind === "file") ||
        !(await this.differOnlyInComments(items.map((item) => item?.id as string)))
      )
        paths.push(folder + name);
    }
    return paths;
  }

  private async differOnlyInComments(blobs: readonly string[]): Promise<boolean> {
    const contentOf = async (id: string) =>
      linesOf(await this.packs.blob(id))
        .filter((line) => !NO_CONTENT.test(line))
        .join("\n");
    return new Set(await Promise.all(blobs.map(contentOf))).size === 1;
  }

  /** -1 if the older blob lacks the line, and undefined if they are too unlike to tell. */
  private async indexIn(older: string, newer: string, index: number): Promise<number | undefined> {
    const [before, after] = [linesOf(await this.packs.blob(older)), linesOf(await this.packs.blob(newer))];
    let [inOlder, inNewer] = [0, 0];
    for (const { added, removed, count } of diffArrays(before, after, { timeout: DIFF_MS }) ?? []) {
      if (!removed && index < inNewer + count) return added ? -1 : inOlder + index - inNewer;
      if (!added) inOlder += count;
      if (!removed) inNewer += count;
    }
    return undefined;
  }

  private async ancestorsOf(commit: string, except: ReadonlySet<string>, most: number): Promise<Set<string>> {
    const found = new Set(except.has(commit) ? [] : [commit]);
    for (const id of found) {
      if (found.size >= most) break;
      for (const parent of await this.parentsOf(id)) if (!except.has(parent)) found.add(parent);
    }
    return found;
  }

  private async parentsOf(commit: string): Promise<readonly string[]> {
    return (await this.packs.commit(commit))?.commit.parent ?? [];
  }

  /** Of a plain file or a folder. */
  private async idAt(commit: string, path: string): Promise<string | undefined> {
    let id = (await this.packs.commit(commit))?.commit.tree;
    const names = path.split("/").filter(Boolean);
    for (const [n, name] of names.entries()) {
      const kind = n === names.length - 1 ? "file" : "folder";
      id = id && (await this.packs.tree(id)).find((item) => item.name === name && item.kind === kind)?.id;
    }
    return id;
  }
}
