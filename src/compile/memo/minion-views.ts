import { spanOfCall } from "../../jinja/runtime/call-site.js";
import { OPTIONS_SINCE_3008 } from "../../salt/options-3008.js";
import { freeze, withEntries } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import type { ReadLog, ViewName } from "../read-log.js";
import type { Minion } from "../result.js";
import { type Fingerprint, type Key, NAMES, WatchedDict, WHOLE } from "./watched-dict.js";

const EMPTY = freeze(new Dict());

/** One minion's data as the roots, a remote or an ext_pillar sees it. What a template changes, later ones see. */
export class MinionViews {
  private readonly views = new Map<ViewName, WatchedDict>();
  private readonly contents = new Map<ViewName, () => Dict>();
  private extPillar: { readonly rootsPillar: Dict; readonly isFirst: boolean } | undefined;

  /** @param opts The options, before the minion's id and grains are added. */
  constructor(
    private readonly minion: Minion,
    private readonly reads: ReadLog,
    private readonly opts: Dict,
  ) {}

  minionId(): string {
    this.reads.notePersonalRead();
    return this.minion.id;
  }

  view(name: ViewName): WatchedDict {
    let view = this.twinOf(name) ?? this.views.get(name);
    if (view === undefined) {
      view = this.freshView(name);
      this.views.set(name, view);
    }
    return view;
  }

  /** Has none of the changes that templates have made. */
  freshView(name: ViewName): WatchedDict {
    return new WatchedDict(
      () => this.load(name),
      (key) => this.noteRead(name, key),
      (key) => this.holderOf(name, key),
    );
  }

  /** Sets what the `pillar` or `stack` of later renders holds. */
  show(name: ViewName, content: () => Dict): void {
    this.contents.set(name, content);
    this.views.delete(name);
  }

  /** Salt 3008 shows an ext_pillar's functions `rootsPillar`, which for the first is its own `pillar`. */
  enterExtPillar(rootsPillar: Dict, isFirst: boolean): void {
    this.extPillar = { rootsPillar, isFirst };
  }

  /** What SLS files saw as `pillar`, with their changes, unless that came from the ext_pillars. */
  pillarOfTemplates(): Dict {
    if (this.contents.has("pillar")) return EMPTY;
    return this.changedContent("pillar") ?? this.pillarOption();
  }

  changedContent(name: ViewName): Dict | undefined {
    return this.views.get(name)?.changedContent();
  }

  /** Counts as a read of the key. */
  fingerprint(name: ViewName, key: Key): Fingerprint {
    this.noteInputs(name, key);
    return this.view(name).fingerprint(key);
  }

  /** By any template so far. */
  get isChanged(): boolean {
    for (const view of this.views.values()) if (view.isChanged) return true;
    return false;
  }

  /** Call after each render. Says whether it changed any view. */
  settle(): boolean {
    let changed = false;
    for (const view of this.views.values()) changed = view.settle() || changed;
    return changed;
  }

  private noteRead(view: ViewName, key: Key): void {
    this.noteInputs(view, key);
    if (this.reads.doubts && this.isAlwaysEmpty(view)) {
      const span = spanOfCall();
      if (span) this.reads.doubts.push({ kind: "default-only", span });
    }
    if (holdsId(view, key)) this.reads.notePersonalRead();
    else this.reads.noteViewRead(view, key, this);
  }

  private noteInputs(view: ViewName, key: Key): void {
    // Only a hint depends on the names, which is not worth compiling again for when a grain comes or goes.
    if (key === NAMES) return;
    if (view === "grains" || view === "functionGrains") {
      if (key !== "id") this.reads.noteGrainRead(key === WHOLE ? undefined : key);
    } else if (isOpts(view)) {
      if (key === WHOLE || key === "grains") this.reads.noteGrainRead();
      if (key === WHOLE || key === "pillarenv") this.reads.noteRequestNameRead("pillarenv");
      // A remote's is its own environment.
      if ((key === WHOLE || key === "saltenv") && !this.opts.has("__git_pillar"))
        this.reads.noteRequestNameRead("saltenv");
    } else if (this.showsPillarSoFar(view)) this.reads.noteIncomingRead(key === WHOLE ? undefined : key);
  }

  private isAlwaysEmpty(view: ViewName): boolean {
    if ((view !== "pillar" && view !== "functionPillar") || this.showsPillarSoFar(view)) return false;
    const isChanged = this.views.get("pillar")?.isChanged || this.views.get("functionPillar")?.isChanged;
    return !isChanged && this.pillarOption().size === 0;
  }

  private showsPillarSoFar(view: ViewName): boolean {
    if (view === "functionPillar" && this.extPillar) return true;
    return (view === "pillar" || view === "functionPillar") && this.contents.has("pillar");
  }

  /** The templates' view, where Salt gives functions the very same dict. */
  private twinOf(name: ViewName): WatchedDict | undefined {
    const { extPillar } = this;
    if (name === "functionPillar" && this.contents.has("pillar")) {
      const isShared = extPillar === undefined || (extPillar.isFirst && this.reads.readSaltVersion() >= 3008);
      return isShared ? this.view("pillar") : undefined;
    }
    if (extPillar || (name !== "functionGrains" && name !== "functionPillar")) return undefined;
    // Salt 3008 shares these too, which shows only once a template has changed one.
    const twin = this.views.get(name === "functionPillar" ? "pillar" : "grains");
    if (!twin?.isChanged || this.views.get(name)?.isChanged || this.reads.readSaltVersion() < 3008)
      return undefined;
    // The reads are noted under the twin's name, which another minion's functions may not share.
    this.reads.notePersonalRead();
    return twin;
  }

  /** Answers for one key where the releases agree on it, and spares a copy of the options. */
  private holderOf(name: ViewName, key: string): Dict | undefined {
    if (isOpts(name)) {
      if (holdsId(name, key)) return this.identity();
      return OPTIONS_SINCE_3008.has(key) && !this.opts.has(key) ? undefined : this.opts;
    }
    const later = name === "functionPillar" ? this.extPillar?.rootsPillar : undefined;
    return later === undefined || later.has(key) ? undefined : this.pillarOption();
  }

  private identity(): Dict {
    const { id } = this.minion;
    return Dict.of({ grains: this.load("grains"), id, minion_id: id });
  }

  /** Until there is a pillar to show, Salt shows the master's `pillar` option. */
  private pillarOption(): Dict {
    const option = this.opts.get("pillar");
    return option instanceof Dict ? option : EMPTY;
  }

  private load(name: ViewName): Dict {
    const { id, grains } = this.minion;
    if (name === "grains" || name === "functionGrains") {
      return grains.get("id") === id ? grains : withEntries(grains, { id });
    }
    if (isOpts(name)) {
      const added = this.reads.readSaltVersion() >= 3008 ? OPTIONS_SINCE_3008.entries() : [];
      return Dict.from([...added, ...this.opts.entries(), ...this.identity().entries()]);
    }
    const later = name === "functionPillar" ? this.extPillar?.rootsPillar : undefined;
    if (later?.size && this.reads.readSaltVersion() >= 3008) return later;
    return this.contents.get(name)?.() ?? this.pillarOption();
  }
}

function isOpts(view: ViewName): boolean {
  return view === "opts" || view === "functionOpts";
}

function holdsId(view: ViewName, key: Key): boolean {
  if (isOpts(view)) return key === WHOLE || key === "id" || key === "minion_id" || key === "grains";
  return (view === "grains" || view === "functionGrains") && (key === WHOLE || key === "id");
}
