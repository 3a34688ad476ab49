import { meter } from "../../values/meter.js";
import type { Probe, Probed } from "../read-log.js";
import type { MinionContext } from "../render-context.js";
import type { Diagnostic } from "../result.js";
import { type Describer, Leaf } from "./shared-render.js";
import type { Fingerprint, Key } from "./watched-dict.js";

/** A render reads in a fixed order until two values differ, so its past results form a decision tree. */
type Node<T> = Fork<T> | Leaf<T>;

interface Fork<T> {
  readonly view: Probed;
  readonly key: Key;
  readonly branches: Map<Fingerprint, Node<T>>;
}

const FREE_TRIES = 64;
const TRIES_PER_SAMPLE = 16;
const FREE_PLACES = 48;
const PLACES_PER_HIT = 2;
/** Misses slowly make room too, in case the minions that share a result come late. */
const MISSES_PER_PLACE = 64;

/** Decides whether to keep another result, so that a file that differs for every minion holds few of them. */
export class Admission {
  private kept = 0;
  private hits = 0;
  private misses = 0;
  private tries = 0;

  noteHit(): void {
    this.hits++;
  }

  /** After many tries and no hit, only a sample of look-ups is worth its cost. */
  isWorthTrying(): boolean {
    return this.hits > 0 || ++this.tries < FREE_TRIES || this.tries % TRIES_PER_SAMPLE === 0;
  }

  admits(): boolean {
    const places = FREE_PLACES + this.hits * PLACES_PER_HIT + this.misses++ / MISSES_PER_PLACE;
    if (this.kept >= places) return false;
    this.kept++;
    return true;
  }
}

/** The results of rendering one file under one name, filed by what each render read. */
export class RenderMemo<T> {
  private root: Node<T> | undefined;
  private readonly admission = new Admission();

  constructor(private readonly describer: Describer<T>) {}

  /** Gives a past result that read the same values, and logs its reads as this minion's. */
  recall({ compilation, views }: MinionContext): T | undefined {
    let node = this.root;
    while (node?.view !== undefined) {
      const { view, key }: Fork<T> = node;
      node = node.branches.get(
        view === "answers" ? compilation.reads.answerFingerprint(key) : views.fingerprint(view, key),
      );
    }
    // Rendering again finds the line at which this minion runs out of steps.
    if (node === undefined || meter.steps + node.steps > meter.limits.steps) return undefined;
    if (!compilation.reads.replay(node.reads)) return undefined;
    compilation.reads.files.noteRender(node);
    this.admission.noteHit();
    for (const warning of node.warnings) compilation.warn(warning);
    // A minion must meet the step limit whether or not another rendered the file first.
    meter.step(node.steps);
    return node.result;
  }

  /** Renders, and keeps the result if another minion could use it. `onKeep` is told when it does. */
  record({ compilation, views }: MinionContext, render: () => T, onKeep: (leaf: Leaf<T>) => void): T {
    const { reads } = compilation;
    const stepsBefore = meter.steps;
    const mark = reads.mark();
    const probes = reads.beginRender();
    const warnings = (compilation.capturedWarnings = [] as Diagnostic[]);
    let result: T;
    try {
      result = render();
    } finally {
      reads.probes = compilation.capturedWarnings = undefined;
    }
    const steps = meter.steps - stepsBefore;
    const changedViews = views.settle();
    if (changedViews || probes.personal || reads.isVolatileSince(mark)) return result;
    const leaf = new Leaf(result, reads.since(mark), warnings, steps, probes.list, this.describer);
    reads.files.noteRender(leaf, mark.files);
    if (this.admission.admits()) {
      this.insert(probes.list, leaf);
      onKeep(leaf);
    }
    return result;
  }

  private insert(probes: readonly Probe[], leaf: Leaf<T>): void {
    let node = this.root;
    let attach = (child: Node<T>): void => void (this.root = child);
    for (const { view, key, fingerprint } of probes) {
      const fork = node ?? { view, key, branches: new Map<Fingerprint, Node<T>>() };
      // A cache below the render can spare it a read that an earlier one made. Then neither is safe to file.
      if (fork.view !== view || fork.key !== key) return;
      attach(fork);
      attach = (child) => void fork.branches.set(fingerprint, child);
      node = fork.branches.get(fingerprint);
    }
    if (node === undefined) attach(leaf);
  }
}
