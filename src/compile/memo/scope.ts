import { freeze, withEntries } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import type { MinionRun } from "../minion-run.js";
import { type Fingerprint, type Key, NAMES, WatchedDict, WHOLE } from "./watched-dict.js";

/** Functions have views of their own, so a template that changes `grains` does not change `grains.get`. */
export type ViewName =
  "grains" | "functionGrains" | "opts" | "functionOpts" | "pillar" | "functionPillar" | "stack";

export interface Probe {
  readonly view: ViewName;
  readonly key: Key;
  readonly fingerprint: Fingerprint;
}

/** What one render read of its scope. */
export interface Probes {
  readonly list: Probe[];
  /** The result suits this minion alone. */
  personal: boolean;
}

const EMPTY = freeze(new Dict());

/** The data of one minion as the files of one source see it. Changes that a template makes last for the scope. */
export class MinionScope {
  probes: Probes | undefined;
  private readonly views = new Map<ViewName, WatchedDict>();
  private readonly contents = new Map<ViewName, () => Dict>();

  /** @param opts The source's options, before the minion's id and grains are added. */
  constructor(
    readonly run: MinionRun,
    private readonly opts: Dict,
  ) {}

  minionId(): string {
    if (this.probes) this.probes.personal = true;
    return this.run.minion.id;
  }

  view(name: ViewName): WatchedDict {
    let view = this.views.get(name);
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
      isOpts(name) ? (key) => (holdsId(name, key) ? undefined : this.opts) : undefined,
    );
  }

  /** Sets what the `pillar` or `stack` of later renders holds. */
  show(name: ViewName, content: () => Dict): void {
    this.contents.set(name, content);
    this.views.delete(name);
  }

  changedContent(name: ViewName): Dict | undefined {
    return this.views.get(name)?.changedContent();
  }

  /** Counts as a read of the key. */
  fingerprint(name: ViewName, key: Key): Fingerprint {
    this.noteGrains(name, key);
    return this.view(name).fingerprint(key);
  }

  /** Call after each render. Says whether it changed any view. */
  settle(): boolean {
    let changed = false;
    for (const view of this.views.values()) changed = view.settle() || changed;
    return changed;
  }

  private noteRead(view: ViewName, key: Key): void {
    this.noteGrains(view, key);
    const { probes } = this;
    if (probes === undefined || probes.personal) return;
    if (holdsId(view, key) || probes.list.length >= MOST_PROBES) probes.personal = true;
    else if (!probes.list.some((probe) => probe.key === key && probe.view === view)) {
      probes.list.push({ view, key, fingerprint: this.view(view).fingerprint(key) });
    }
  }

  private noteGrains(view: ViewName, key: Key): void {
    // Only a hint depends on the names, which is not worth compiling again for when a grain comes or goes.
    if (key === NAMES) return;
    if (view === "grains" || view === "functionGrains") {
      if (key !== "id") this.run.noteGrainRead(key === WHOLE ? undefined : key);
    } else if (isOpts(view) && (key === WHOLE || key === "grains")) {
      this.run.noteGrainRead();
    }
  }

  private load(name: ViewName): Dict {
    const { id, grains } = this.run.minion;
    if (name === "grains" || name === "functionGrains") {
      return grains.get("id") === id ? grains : withEntries(grains, { id });
    }
    if (isOpts(name)) return withEntries(this.opts, { grains: this.load("grains"), id, minion_id: id });
    // Until there is a pillar to show, Salt shows the master's `pillar` option.
    const content = this.contents.get(name)?.() ?? this.opts.get("pillar");
    return content instanceof Dict ? content : EMPTY;
  }
}

/** Past this many, checking the reads would cost about as much as rendering again. */
const MOST_PROBES = 200;

function isOpts(view: ViewName): boolean {
  return view === "opts" || view === "functionOpts";
}

function holdsId(view: ViewName, key: Key): boolean {
  if (isOpts(view)) return key === WHOLE || key === "id" || key === "minion_id" || key === "grains";
  return (view === "grains" || view === "functionGrains") && (key === WHOLE || key === "id");
}
