import { stripVTControlCharacters } from "node:util";
import { SourceError } from "../source-error.js";
import { isAbsent, reasonOf } from "../../config/user-file.js";
import type { GitAccess } from "../../config/git-address.js";
import type { Clone, CloneState } from "./clone.js";
import { download, type Extent, type TransportSettings } from "./download.js";
import { packsToMerge } from "./pack/tidy.js";
import { ObjectTooLarge } from "./too-large.js";
import { Turns } from "./turns.js";
import { HistoryNeeded, type View } from "./view.js";

export interface FetchOptions {
  readonly signal?: AbortSignal | undefined;
}

export interface ReadOptions extends FetchOptions {
  /** How long after it began a fetch of history is waited for. It goes on after that. */
  readonly historyWaitMs?: number | undefined;
}

const LONGEST_REASON = 600;
/** So that a remote which is silent costs one time-out, and not one for each line that is blamed. */
const FAILURE_STANDS_MS = 2000;

/** By folder, so that the fetchers of one process download a clone's history once. */
const deepenings = new Turns();

/** One remote and its clone. Fetches run one at a time, and wait for no read, history or merging of packs. */
export class Repository {
  private view: View | undefined = undefined;
  private readonly fetches = new Turns();
  private deepening: { readonly began: number; readonly view: Promise<View> } | undefined = undefined;
  private isTidying = false;

  constructor(
    private readonly url: string,
    private readonly access: GitAccess,
    private readonly clone: Clone,
    private readonly settings: TransportSettings,
    private readonly warn: (message: string) => void,
  ) {}

  fetch(options: FetchOptions): Promise<View> {
    return this.inTurn(async () => {
      const before = await this.clone.load();
      const { refs, added } = await this.download(before, before?.refs.size ? "new" : "tips", options);
      const after = await this.clone.extend(added, refs);
      if (after === undefined)
        return before ? this.startAgain(options) : this.show(await this.clone.replace(added, refs));
      void this.tidy(after, options);
      return this.show(after);
    });
  }

  /**
   * Runs `work` on the clone as last fetched, and once more with the history if it throws `HistoryNeeded`. If it
   * fails, the packs may have been replaced by another process, or be damaged, which takes a new clone.
   */
  async read<T>(work: (view: View) => Promise<T>, options: ReadOptions): Promise<T> {
    const openers = [
      () => this.current(options),
      () => this.reload().then(() => this.current(options)),
      () => this.fetch(options),
      () => this.inTurn(() => this.startAgain(options)),
    ];
    let failure: unknown;
    for (const open of openers) {
      const view = await open();
      try {
        return await work(view).catch(async (error: unknown) => {
          if (!(error instanceof HistoryNeeded)) throw error;
          return work(await this.withHistory(options));
        });
      } catch (error) {
        if (error instanceof SourceError) throw error;
        failure = error;
        if (error instanceof ObjectTooLarge) break;
      }
    }
    throw this.failure("read", failure);
  }

  /** Takes up the packs that are on disk, with no word to the remote. */
  async reload(): Promise<void> {
    const before = this.view;
    // A clone that does not load fails a fetch in the same way, which reports it.
    const stored = await this.clone.load().catch(() => undefined);
    if (stored && this.view === before) this.show({ ...stored, refs: before?.refs ?? stored.refs });
  }

  private async current(options: FetchOptions): Promise<View> {
    if (this.view === undefined) await this.reload();
    return this.view ?? this.fetch(options);
  }

  private async startAgain(options: FetchOptions): Promise<View> {
    const { refs, added } = await this.download(undefined, "tips", options);
    return this.show(await this.clone.replace(added, refs));
  }

  private async withHistory({ signal, historyWaitMs }: ReadOptions): Promise<View> {
    const { began, view } = (this.deepening ??= {
      began: performance.now(),
      view: this.startDeepening({ signal }),
    });
    if (historyWaitMs === undefined) return view;
    return new Promise((resolve, reject) => {
      const late = new SourceError(`the history of ${this.url} is still being fetched`);
      const timer = setTimeout(reject, Math.max(began + historyWaitMs - performance.now(), 0), late);
      void view.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private async startDeepening(options: FetchOptions): Promise<View> {
    const forget = () => (this.deepening = undefined);
    try {
      const view = await deepenings.take(this.clone.folder, () => this.deepen(options));
      forget();
      return view;
    } catch (error) {
      setTimeout(forget, FAILURE_STANDS_MS).unref();
      throw error instanceof SourceError ? error : this.failure("fetch the history of", error);
    }
  }

  /** The refs stay as they are, since a fetch may have found newer ones meanwhile. */
  private async deepen(options: FetchOptions): Promise<View> {
    let state = (await this.clone.load()) ?? (await this.fetch(options).then(() => this.clone.load()));
    if (state?.shallow.size)
      state = await this.clone.extend((await this.download(state, "history", options)).added);
    if (state === undefined) throw new Error("the clone was deleted during the fetch");
    await this.reload();
    // A remote may itself be shallow, and then there is no more to be had.
    return { refs: this.view?.refs ?? state.refs, packs: state.packs, mayHaveMoreHistory: false };
  }

  /** Nothing waits for it: the packs that it merges stay in use until it is done. */
  private async tidy(state: CloneState, options: FetchOptions): Promise<void> {
    const packs = packsToMerge(state.packs.all);
    if (this.isTidying || packs.length === 0) return;
    this.isTidying = true;
    try {
      await this.clone.merge(packs).catch(async (error: NodeJS.ErrnoException) => {
        // Unless the disk has failed, a pack is damaged.
        if (error.syscall !== undefined) throw error;
        await this.inTurn(() => this.startAgain(options));
      });
      await this.reload();
    } catch (error) {
      // Another process may have merged them first.
      if (!isAbsent(error)) this.warn(this.failure("compact the clone of", error).message);
    } finally {
      this.isTidying = false;
    }
  }

  private download(state: CloneState | undefined, extent: Extent, { signal }: FetchOptions) {
    const held = {
      tips: [...new Set(state?.refs.values())],
      shallow: [...(state?.shallow.keys() ?? [])],
      has: (id: string) => state !== undefined && (state.packs.has(id) || state.packs.skipped.has(id)),
    };
    return this.clone.receive((packPath) =>
      download(this.access, { held, extent, packPath }, this.settings, signal),
    );
  }

  private show({ refs, packs, shallow }: CloneState): View {
    return (this.view = { refs, packs, mayHaveMoreHistory: shallow.size > 0 });
  }

  private inTurn(fetch: () => Promise<View>): Promise<View> {
    return this.fetches.take(this.url, fetch).catch((error: unknown) => {
      throw this.failure("fetch", error);
    });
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
