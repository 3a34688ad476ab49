import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { isAbsent, mayExist, reasonOf, undefinedIfAbsent } from "../../config/user-file.js";
import { type Repacked, repack } from "./pack/repack.js";
import { PACK_FOLDER, StoredPack } from "./pack/stored-pack.js";
import { Packs } from "./packs.js";
import { Turns } from "./turns.js";

/** Refs, and packs. Each commit in those has all its files, and all its parents unless it is `shallow`. */
export interface CloneState {
  readonly refs: ReadonlyMap<string, string>;
  readonly packs: Packs;
  /** The parents of each commit that lacks one. */
  readonly shallow: ReadonlyMap<string, readonly string[]>;
}

const FORMAT = 2;
const STATE_FILE = "state.json";
/** A file that no state names may belong to a fetch under way in another process, unless it is this old. */
const ABANDONED_MILLISECONDS = 15 * 60 * 1000;
/** No link is longer, and one must be read whatever the limit on files. */
const LONGEST_LINK = 4096;
const NOTHING: Repacked = { names: [], skipped: new Map(), shallow: new Map() };

const objectId = z.string().regex(/^[0-9a-f]{40}$/);
const versioned = z.object({ format: z.number() });
const stored = z.object({
  refs: z.array(z.tuple([z.string(), objectId])),
  packs: z.array(z.string().regex(/^pack-[0-9a-f]{40}$/)),
  shallow: z.array(z.tuple([objectId, z.array(z.string())])).default([]),
  skipped: z.array(z.tuple([objectId, z.number()])).default([]),
});

/** By folder, since a process has several fetchers. */
const changes = new Turns();

/**
 * A bare clone on disk: packs, and one file that names the refs and the packs. Every file appears whole,
 * by a rename, and the state comes last. So there is no lock, and a process may die at any point.
 */
export class Clone {
  private readonly packFolder: string;
  private readonly mostBlobBytes: number;
  private opened: readonly StoredPack[] = [];

  constructor(
    readonly folder: string,
    fileBytes: number,
  ) {
    this.packFolder = join(folder, PACK_FOLDER);
    this.mostBlobBytes = Math.max(fileBytes, LONGEST_LINK);
  }

  /** Gives `undefined` when there is no clone, or a damaged one. */
  load(): Promise<CloneState | undefined> {
    return changes.take(this.folder, () => this.read());
  }

  /** `download` may ask for a path and write a pack there, and says whether it has. No state names the result yet. */
  receive<T extends { readonly hasPack: boolean }>(
    download: (makePath: () => Promise<string>) => Promise<T>,
  ): Promise<T & { readonly added: Repacked }> {
    return this.inScratch(async (scratch) => {
      const makePath = async () => join(await scratch(), "download");
      const result = await download(makePath);
      return {
        ...result,
        added: result.hasPack ? await this.store([await makePath()], await scratch()) : NOTHING,
      };
    });
  }

  /**
   * Adds to the state as it is now, which another fetcher may have changed during the download. Gives `undefined`
   * if the clone has gone since.
   * @param refs Without them, the refs stay.
   */
  extend(added: Repacked, refs?: CloneState["refs"]): Promise<CloneState | undefined> {
    return changes.take(this.folder, async () => {
      const now = await this.read();
      if (now === undefined) return undefined;
      const after = await this.joined(refs ?? now.refs, added, now);
      return printState(after) === printState(now) ? now : this.save(after, now);
    });
  }

  /** Keeps nothing that was there. */
  replace(added: Repacked, refs: CloneState["refs"]): Promise<CloneState> {
    return changes.take(this.folder, async () => {
      const now = await this.read();
      // A new pack may have the name of a damaged one.
      this.opened = [];
      return this.save(await this.joined(refs, added, undefined), now);
    });
  }

  /** Puts the objects of some packs, which are given oldest first, into fewer. */
  async merge(packs: readonly StoredPack[]): Promise<void> {
    const paths = packs.map(({ path }) => path).reverse();
    const merged = await this.inScratch(async (scratch) => this.store(paths, await scratch()));
    const names = packs.map(({ name }) => name);
    await changes.take(this.folder, async () => {
      const now = await this.read();
      if (now && names.every((name) => now.packs.names.includes(name)))
        await this.save(await this.joined(now.refs, merged, now, names), now);
    });
  }

  private async read(isAgain = false): Promise<CloneState | undefined> {
    const json: unknown = await readFile(join(this.folder, STATE_FILE), "utf8")
      .then(JSON.parse)
      .catch((error: unknown) => {
        if (error instanceof SyntaxError || isAbsent(error)) return undefined;
        throw new Error(`cannot read the clone in ${this.folder}: ${reasonOf(error)}`);
      });
    const format = versioned.safeParse(json).data?.format ?? FORMAT;
    if (format > FORMAT)
      throw new Error(`${this.folder} was written by a newer pillarline (format ${format})`);
    const state = stored.safeParse(json).data;
    if (state === undefined) return undefined;
    const isThere = state.packs.flatMap(filesOf).every((file) => mayExist(join(this.packFolder, file)));
    const packs = isThere && (await this.open(state.packs, new Map(state.skipped)));
    if (packs) return { refs: new Map(state.refs), packs, shallow: new Map(state.shallow) };
    // Another process may have just merged them, and then the state is new too.
    return isAgain ? undefined : this.read(true);
  }

  private async open(names: readonly string[], skipped: Packs["skipped"]): Promise<Packs | undefined> {
    const known = new Map(this.opened.map((pack) => [pack.name, pack]));
    const packs = await Promise.all(
      names.map(async (name) => known.get(name) ?? StoredPack.open(this.folder, name)),
    );
    this.opened = packs.filter((pack) => pack !== undefined);
    return this.opened.length === names.length
      ? new Packs(this.opened, skipped, this.mostBlobBytes)
      : undefined;
  }

  private async store(sources: readonly string[], scratch: string): Promise<Repacked> {
    const repacked = await repack(sources, scratch, this.mostBlobBytes);
    for (const file of repacked.names.flatMap(filesOf))
      await rename(join(scratch, file), join(this.packFolder, file));
    return repacked;
  }

  private async joined(
    refs: CloneState["refs"],
    added: Repacked,
    state: CloneState | undefined,
    without: readonly string[] = [],
  ): Promise<CloneState> {
    const kept = state?.packs.names.filter((name) => !without.includes(name)) ?? [];
    const skipped = new Map([...(state?.packs.skipped ?? []), ...added.skipped]);
    const packs = await this.open([...new Set([...kept, ...added.names])], skipped);
    if (packs === undefined) throw new Error("the clone was deleted during the fetch");
    const candidates = [...(state?.shallow ?? []), ...added.shallow];
    return {
      refs,
      packs,
      shallow: new Map(candidates.filter(([, parents]) => !parents.every((id) => packs.has(id)))),
    };
  }

  /** Makes `state` the current one, and deletes the packs that only `replaced` needed. */
  private async save(state: CloneState, replaced: CloneState | undefined): Promise<CloneState> {
    await this.inScratch(async (scratch) => {
      const draft = join(await scratch(), STATE_FILE);
      await writeFile(draft, printState(state));
      await rename(draft, join(this.folder, STATE_FILE));
    });
    const needed = new Set(state.packs.names.flatMap(filesOf));
    const superseded = new Set(replaced?.packs.names.flatMap(filesOf));
    for (const file of await readdir(this.packFolder)) {
      const path = join(this.packFolder, file);
      if (!needed.has(file) && (superseded.has(file) || (await isAbandoned(path))))
        await rm(path, { recursive: true, force: true });
    }
    return state;
  }

  /** The folder is made when it is first asked for, so that a poll writes nothing and works on a full disk. */
  private async inScratch<T>(work: (scratch: () => Promise<string>) => Promise<T>): Promise<T> {
    let made: Promise<string> | undefined;
    try {
      return await work(() => (made ??= this.makeScratch()));
    } finally {
      if (made) await rm(await made, { recursive: true, force: true });
    }
  }

  private async makeScratch(): Promise<string> {
    const scratch = join(this.packFolder, `incoming-${randomUUID()}`);
    // Pillar files hold secrets.
    const make = () => mkdir(scratch, { recursive: true, mode: 0o700 });
    await make().catch(async (error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOTDIR") throw error;
      // A file has taken the place of a folder, so nothing below it is worth keeping.
      for (const folder of [dirname(this.folder), this.folder, dirname(this.packFolder), this.packFolder])
        if (statSync(folder, { throwIfNoEntry: false })?.isFile()) await rm(folder);
      await make();
    });
    return scratch;
  }
}

function printState({ refs, packs, shallow }: CloneState): string {
  return JSON.stringify({
    format: FORMAT,
    refs: [...refs],
    packs: packs.names,
    shallow: [...shallow],
    skipped: [...packs.skipped],
  });
}

function filesOf(pack: string): string[] {
  return [`${pack}.pack`, `${pack}.idx`];
}

async function isAbandoned(path: string): Promise<boolean> {
  const stats = await stat(path).catch(undefinedIfAbsent);
  return stats !== undefined && Date.now() - stats.mtimeMs > ABANDONED_MILLISECONDS;
}
