// Which commit wrote a line, and what the commits of a push have changed.
import { diffArrays } from "diff";
import type { Packs } from "./packs.js";
import { undefinedIfTooLarge } from "./too-large.js";
import { askForHistory, type View } from "./view.js";

/** Past this many commits the answer is that it is not known. */
const MOST_COMMITS = 2000;
const MOST_IN_A_PUSH = 200;
const DIFF_MS = 200;
const NO_CONTENT = /^\s*(?:#(?!!).*|\{#.*#\}\s*)?$/;

/** Some commits, each with its parents. */
type Parents = ReadonlyMap<string, readonly string[]>;

const linesOf = (content: Buffer): string[] => content.toString("latin1").split(/\r\n?|\n/);

/** It asks for the history only when the answer lies before the commits that the clone has. */
export class GitHistory {
  private readonly packs: Packs;

  constructor(private readonly view: View) {
    this.packs = view.packs;
  }

  /**
   * As `git blame`, with no search for renames. Lines count from 1.
   * @param among Gives undefined as soon as it is none of these.
   */
  async authorOf(
    commit: string,
    path: string,
    line: number,
    among?: readonly string[],
  ): Promise<string | undefined> {
    let [at, blob, index] = [commit, await this.idAt(commit, path), line - 1];
    search: for (let left = MOST_COMMITS; blob !== undefined && left > 0; left--) {
      if (among && !among.includes(at)) return undefined;
      const parents = await this.parentsOf(at);
      if (!parents.every((parent) => this.packs.has(parent))) return askForHistory(this.view);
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
    const known = await this.ancestorsOf(from, new Map(), MOST_COMMITS / 4);
    const added = await this.ancestorsOf(to, known, MOST_IN_A_PUSH);
    if (added.size >= MOST_IN_A_PUSH) return undefined;
    if (this.shallowIn(added).length > 0) return askForHistory(this.view);
    // `from` may have any commit behind a shallow one, but for those that came after it.
    for (const shallow of this.shallowIn(known)) {
      const later = descendantsOf(shallow, new Map([...known, ...added]));
      if (![...added.keys()].every((id) => later.has(id))) return askForHistory(this.view);
    }
    return [...added.keys()];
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
    const contentOf = async (id: string) => {
      const blob = await this.packs.blob(id).catch(undefinedIfTooLarge);
      return blob
        ? linesOf(blob)
            .filter((line) => !NO_CONTENT.test(line))
            .join("\n")
        : id;
    };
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

  /** Those that the clone has, nearest first. */
  private async ancestorsOf(commit: string, except: Parents, most: number): Promise<Parents> {
    const found = new Map(except.has(commit) ? [] : [[commit, await this.parentsOf(commit)]]);
    for (const parents of found.values()) {
      if (found.size >= most) break;
      for (const id of parents)
        if (!except.has(id) && !found.has(id) && this.packs.has(id)) found.set(id, await this.parentsOf(id));
    }
    return found;
  }

  private shallowIn(commits: Parents): string[] {
    return [...commits].flatMap(([id, parents]) =>
      parents.every((parent) => this.packs.has(parent)) ? [] : id,
    );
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

function descendantsOf(commit: string, commits: Parents): Set<string> {
  const found = new Set([commit]);
  for (const id of found) for (const [child, parents] of commits) if (parents.includes(id)) found.add(child);
  return found;
}
