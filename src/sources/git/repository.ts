import { isDeepStrictEqual, stripVTControlCharacters } from "node:util";
import { SourceError } from "../source-error.js";
import { reasonOf } from "../../config/user-file.js";
import type { GitAccess } from "../../config/git-address.js";
import { Clone, type CloneState } from "./clone.js";
import { download, type TransportSettings } from "./download.js";
import { Packs } from "./packs.js";
import type { View } from "./revisions.js";

export interface FetchOptions {
  readonly signal?: AbortSignal | undefined;
}

/** Each push adds a pack. A fetch that finds nothing new has time to start again with one. */
const PACKS_WHEN_IDLE = 32;
const MOST_PACKS = 128;
const LONGEST_REASON = 600;

/** One remote and its clone. Fetches run one at a time; reads never wait for them. */
export class Repository {
  private readonly clone: Clone;
  private view: View | undefined = undefined;
  private lastFetch: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly url: string,
    private readonly access: GitAccess,
    folder: string,
    private readonly settings: TransportSettings,
    private readonly warn: (message: string) => void,
  ) {
    this.clone = new Clone(folder);
  }

  fetch(options: FetchOptions): Promise<View> {
    return this.inTurn(async () => {
      const before = await this.clone.load();
      const after = await this.extend(before, options);
      const isIdle = after.packs.length === before?.packs.length;
      const isCluttered = after.packs.length > (isIdle ? PACKS_WHEN_IDLE : MOST_PACKS);
      if (!isCluttered) return this.show(after);
      // It needs room for a second clone. Without that, the first is still right.
      return this.startAgain(after, options).catch((error: unknown) => {
        this.warn(this.failure("compact the clone of", error).message);
        return this.show(after);
      });
    });
  }

  /**
   * Runs `work` on the clone as last fetched. If it fails, the packs may have been replaced by another
   * process, which a fetch picks up, or be damaged, which takes a new clone.
   */
  async read<T>(work: (view: View) => Promise<T>, options: FetchOptions): Promise<T> {
    const afresh = (): Promise<View> =>
      this.inTurn(async () => this.startAgain(await this.clone.load(), options));
    let failure: unknown;
    for (const open of [() => this.current(options), () => this.fetch(options), afresh]) {
      const view = await open();
      try {
        return await work(view);
      } catch (error) {
        failure = error;
      }
    }
    throw this.failure("read", failure);
  }

  /** Takes up the clone as it is on disk, with no word to the remote. */
  async reload(): Promise<void> {
    const before = this.view;
    const stored = await this.clone.load().catch(() => undefined);
    if (stored && this.view === before && String(stored.packs) !== String(before?.packs.names))
      this.show(stored);
  }

  private async current(options: FetchOptions): Promise<View> {
    // A clone that does not load fails the fetch in the same way, which reports it.
    const stored = this.view === undefined ? await this.clone.load().catch(() => undefined) : undefined;
    return this.view ?? (stored === undefined ? this.fetch(options) : this.show(stored));
  }

  private async extend(before: CloneState | undefined, options: FetchOptions): Promise<CloneState> {
    const { refs, pack } = await download(
      this.access,
      new Set(before?.refs.values()),
      this.settings,
      options.signal,
    );
    const added = pack === undefined ? [] : [(await this.clone.addPack(pack)).name];
    const after = { refs, packs: [...new Set([...(before?.packs ?? []), ...added])] };
    if (!isDeepStrictEqual(after, before)) await this.clone.save(after, before);
    return after;
  }

  private async startAgain(before: CloneState | undefined, options: FetchOptions): Promise<View> {
    const { refs, pack } = await download(this.access, new Set(), this.settings, options.signal);
    const after = { refs, packs: pack === undefined ? [] : [(await this.clone.addPack(pack)).name] };
    await this.clone.save(after, before);
    this.view = undefined;
    return this.show(after);
  }

  private show(state: CloneState): View {
    this.view = { refs: state.refs, packs: new Packs(this.clone.folder, state.packs, this.view?.packs) };
    return this.view;
  }

  private inTurn(fetch: () => Promise<View>): Promise<View> {
    const result = this.lastFetch.then(fetch).catch((error: unknown) => {
      throw this.failure("fetch", error);
    });
    this.lastFetch = result.catch(() => undefined);
    return result;
  }

  /** The reason may be a server's own words, so it is made one short line, with no secret echoed in it. */
  private failure(action: string, error: unknown): SourceError {
    const { login, passphrase } = this.access;
    let reason = stripVTControlCharacters(reasonOf(error));
    for (const secret of [login?.password || login?.user, passphrase])
      if (secret) reason = reason.replaceAll(secret, "***");
    reason = reason
      .replace(/@{3,}/g, "")
      .replace(/[\x00-\x20\x7f]+/g, " ")
      .trim()
      .slice(-LONGEST_REASON);
    return new SourceError(`cannot ${action} ${this.url}: ${reason}`);
  }
}
