import type { Member } from "../../compile/ext/saltclass/member.js";
import type { ExtPillarResult } from "../../compile/python/ext-pillar-result.js";
import type { Document } from "../../compile/render/document.js";
import type { CompileResult, Minion } from "../../compile/result.js";
import type { PlacedEntry } from "../../compile/sls/top.js";
import { Dict } from "../../values/dict.js";
import type { Span } from "../../values/errors.js";
import type { KeyPath } from "../../values/key-path.js";
import type { Value } from "../../values/value.js";
import type { Origin } from "../../compile/diagnostics.js";
import { differencesBetween } from "../diff/differences.js";
import type { FileSpace } from "../../compile/files/file-space.js";
import { TreeFile, spanInText } from "../../compile/files/tree-file.js";
import type { Snapshot, Worktree } from "../../compile/files/worktree.js";
import { shownPath } from "../../compile/python/code-folders.js";
import type { MergedFile, Tracer } from "../../compile/tracer.js";

export type ContributionKind =
  MergedFile["kind"] | Parameters<Tracer["mergedOther"]>[0] | "saltclass" | "python" | "override" | "unknown";

export interface Location {
  readonly span: Span;
  readonly file: TreeFile | undefined;
}

/** The top-level grains that a step read. `*` stands for all of them. */
export type GrainNames = readonly string[];

/** What one source gave, as it was before any merge. */
export interface Contribution {
  readonly kind: ContributionKind;
  /** Starts at the top of the pillar, whatever keys the source put it under. */
  readonly data: Value;
  readonly locate?: (path: KeyPath) => Location;
  readonly file?: TreeFile;
  readonly origin?: Origin | undefined;
  readonly grains?: GrainNames;
}

export interface Rendered {
  readonly document: Document<unknown>;
  readonly file: TreeFile;
  readonly space: FileSpace;
  readonly grains: GrainNames;
}

export interface Traced {
  readonly minion: Minion;
  readonly result: CompileResult;
  readonly trace: Trace;
}

const NO_GRAINS: GrainNames = [];

/** Records one compile. With the compiler's memo on, a step may be said to read a few more grains than it does. */
export class Trace implements Tracer {
  /** In merge order. */
  readonly contributions: Contribution[] = [];
  readonly targets = new Map<Origin, { placed: PlacedEntry; grains: GrainNames }>();
  /** By the document's content. */
  readonly renders = new Map<unknown, Rendered>();
  /** The top entries that matched, and those that did not. They are kept only with the doubts. */
  readonly hits: PlacedEntry[] = [];
  readonly misses: PlacedEntry[] = [];
  private readonly includeKeys = new Map<Origin, readonly string[]>();
  private grains = NO_GRAINS;
  private lastFile: MergedFile | undefined;

  constructor(
    private readonly snapshot: Snapshot,
    readonly wantsDoubts = false,
  ) {}

  beginStep(): void {
    this.grains = NO_GRAINS;
  }

  grainRead(name = "*"): void {
    if (!this.grains.includes(name)) this.grains = [...this.grains, name];
  }

  rendered(document: Document<unknown>, file: TreeFile, space: FileSpace): void {
    this.renders.set(document.content, { document, file, space, grains: this.grains });
  }

  /** A file that was rendered, imported or included. */
  fileCalled(name: string): TreeFile | undefined {
    for (const { file, space } of this.renders.values()) {
      const found = file.path === name ? file : space.known(name);
      if (found) return found;
    }
    return undefined;
  }

  tested(placed: PlacedEntry, isMatch: boolean): void {
    if (this.wantsDoubts) (isMatch ? this.hits : this.misses).push(placed);
  }

  selected(origin: Origin, placed: PlacedEntry): void {
    this.targets.set(origin, { placed, grains: this.grains });
  }

  included(origin: Origin, under: readonly string[]): void {
    this.includeKeys.set(origin, under);
  }

  mergedFile(merged: MergedFile): void {
    const { kind, content, data, origin } = merged;
    // Salt merges a plain include twice running, which is one source to a reader.
    const isRepeat = kind === "sls" && this.lastFile?.content === content && this.lastFile?.origin === origin;
    this.lastFile = merged;
    if (isRepeat || (kind === "sls" && (data as Dict).size === 0)) return;
    const under = [...(merged.under ?? [])];
    for (let entry = origin; entry; entry = entry.parent)
      under.unshift(...(this.includeKeys.get(entry) ?? []));
    const render = this.renders.get(content) as Rendered;
    const locate = (path: KeyPath) => locateIn(render, path.slice(under.length));
    const { file, grains } = render;
    this.contributions.push({ kind, data: nest(under, data), locate, file, origin, grains });
  }

  mergedClasses(members: readonly Member[], summary: Dict): void {
    const renderOf = ({ document }: Member) => this.renders.get(document.content) as Rendered;
    for (const member of members) {
      const render = renderOf(member);
      this.contributions.push({
        kind: "saltclass",
        data: member.document.content.pillars,
        locate: (path) => locateIn(render, ["pillars", ...path]),
        file: render.file,
        origin: member.origin,
        grains: render.grains,
      });
    }
    const data = Dict.of({ __saltclass__: summary });
    const node = members.at(-1);
    const locate = (path: KeyPath): Location => {
      const { space, file } = renderOf(node as Member);
      const span = spanInSummary(members, path) ?? file.start;
      return { span, file: space.known(span.file) };
    };
    this.contributions.push({ kind: "saltclass", data, ...(node && { locate }) });
  }

  mergedPython(pillar: Dict, { module, pillar: changed, data }: ExtPillarResult): void {
    const { tree } = module.folder;
    const file = new TreeFile(shownPath(module), this.snapshot.get(tree.key) as Worktree, module.path, tree);
    const locate = () => ({ span: definitionOf("ext_pillar", file), file });
    for (const difference of differencesBetween(pillar, changed)) {
      if (difference.kind !== "added" && difference.kind !== "changed") continue;
      this.contributions.push({ kind: "python", data: branchOf(changed, difference.path), locate });
    }
    this.contributions.push({ kind: "python", data, locate });
  }

  mergedOther(kind: ContributionKind, data: Dict): void {
    this.contributions.push({ kind, data });
  }
}

function nest(keys: KeyPath, data: Value): Value {
  return keys.reduceRight<Value>((inner, key) => Dict.from([[key, inner]]), data);
}

/** Only the keys that lead along a path. A list is kept whole. */
function branchOf(value: Value, [key, ...rest]: KeyPath): Value {
  if (key === undefined || !(value instanceof Dict)) return value;
  return Dict.from([[key, branchOf(value.get(key) ?? null, rest)]]);
}

function locateIn({ document, file, space }: Rendered, path: KeyPath): Location {
  const isPython = /^#!\s*py\b/.test(file.line(1) ?? "");
  const span = isPython ? definitionOf("run", file) : document.locate(path);
  return { span, file: span.file === file.path ? file : space.known(span.file) };
}

/** Python's data has no lines, so the function that returned it stands for all of it. */
function definitionOf(name: string, file: TreeFile): Span {
  // A module may declare another encoding, which `text` would refuse.
  const text = Buffer.from(file.bytes()).toString("latin1");
  return spanInText(file.path, text, text.search(new RegExp(`^def\\s+${name}\\b`, "m")));
}

/** The line behind a value under `__saltclass__`. */
function spanInSummary(members: readonly Member[], [, field, index]: KeyPath): Span | undefined {
  if (field === "environment") {
    const author = members.findLast(({ document }) => document.content.environment !== undefined);
    return author?.document.locate([field]);
  }
  if (typeof index !== "number") return undefined;
  if (field === "classes") return members[index]?.origin?.span();
  const states = members.flatMap(({ document }) =>
    document.content.states.map((_state, own) => () => document.locate(["states", own])),
  );
  return states[index]?.();
}
