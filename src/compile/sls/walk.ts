import { deepCopy, freeze } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { RenderError, type Span } from "../../values/errors.js";
import { LimitError, meter } from "../../values/meter.js";
import { withSuggestion } from "../../values/suggest.js";
import { diagnoseEntry, type Origin } from "../diagnostics.js";
import type { FileSpace } from "../files/file-space.js";
import { Layer, type Merger } from "../merge.js";
import type { RenderContext } from "../render-context.js";
import type { Document } from "../render/document.js";
import type { DocumentReader } from "../render/reader.js";
import { type Defaults, type Include, interpretSls, NO_DEFAULTS, type SlsContent } from "./content.js";
import type { SlsNames } from "./names.js";

export interface IncludeMerging {
  readonly merger: Merger;
  /** `pillar_includes_override_sls`. */
  readonly includesOverride: boolean;
}

interface Visit {
  /** Absent when the file failed. */
  content: SlsContent | undefined;
  readonly defaults: Defaults;
  /** Its includes are still being followed. */
  open: boolean;
}

class IncludeEntry implements Origin {
  constructor(
    private readonly document: Document<SlsContent>,
    private readonly index: number,
    readonly space: FileSpace,
    readonly parent: Origin,
  ) {}

  span(): Span {
    return this.document.locate(["include", this.index]);
  }
}

/** Follows one minion's SLS files and their includes within one environment. */
export class IncludeWalk {
  private readonly visits = new Map<string, Visit>();
  /** For a minion's own copy of a file with aliases, the shared data, until the copy is merged into. */
  private readonly copiedFrom = new Map<Dict, Dict>();
  private sawAliases = false;
  private depth = 0;

  /** @param optional Names that some top entry with `ignore_missing` lists. */
  constructor(
    private readonly reader: DocumentReader,
    private readonly merging: IncludeMerging,
    private readonly context: RenderContext,
    private readonly names: SlsNames,
    private readonly optional: ReadonlySet<string>,
  ) {}

  /** The data of an SLS, merged with what it includes. The caller takes it over. */
  expand(name: string, origin: Origin, defaults = NO_DEFAULTS, earlier?: SlsContent): Dict | undefined {
    const file = this.names.file(name, this.context.compilation.reads.files.lookUps);
    if (file === undefined) return this.reportMissing(name, origin);
    const job = { file, sls: name, variables: defaults.variables };
    const document = this.reader.renderSls(job, defaults.key, this.context, interpretSls, origin);
    const visit = { content: document?.content, defaults, open: true };
    this.visits.set(name, visit);
    if (document === undefined) return undefined;

    const { content } = document;
    const alone = content.includes.length === 0 || (earlier && sameIncludes(earlier, content));
    const data = alone ? this.own(content, origin) : this.withIncludes(name, document, defaults, origin);
    visit.open = false;
    return data;
  }

  private withIncludes(
    name: string,
    document: Document<SlsContent>,
    inherited: Defaults,
    parent: Origin,
  ): Dict {
    const { includesOverride } = this.merging;
    const { space, compilation } = this.context;
    let merged = includesOverride ? this.own(document.content, parent) : undefined;
    let defaults = inherited;
    this.depth++;
    const { includes } = document.content;
    for (let index = 0; index < includes.length; index++) {
      const include = includes[index] as Include;
      const origin = new IncludeEntry(document, index, space, parent);
      this.context.compilation.tracer?.included(origin, include.under);
      defaults = include.defaults ?? defaults;
      const matches = this.names.included(include.name, name, compilation.reads.files.lookUps);
      for (let place = 0; place < matches.length && !this.isIdleRepeat(matches, place); place++) {
        const data = this.included(matches[place] as string, include, defaults, origin);
        if (data === undefined || data.size === 0) continue;
        const placed = include.under.reduceRight(under, data);
        merged = merged ? this.merge(merged, placed) : placed;
      }
    }
    this.depth--;
    if (includesOverride) return merged as Dict;
    return merged
      ? this.merge(merged, this.own(document.content, parent))
      : this.own(document.content, parent);
  }

  /** A plain name matches twice running. Merging it again changes nothing in the usual case. */
  private isIdleRepeat(matches: readonly string[], place: number): boolean {
    const { merger, includesOverride } = this.merging;
    if (matches.length !== 2 || place !== 1 || matches[0] !== matches[1]) return false;
    return merger.strategy === "recurse" && !includesOverride && !this.sawAliases;
  }

  private merge(base: Dict, over: Dict): Dict {
    const { merger } = this.merging;
    if (merger.strategy === "overwrite") {
      const shared = this.copiedFrom.get(base) ?? base;
      this.copiedFrom.delete(base);
      if (shared.frozen) this.spillInto(shared, over);
    }
    return merger.merge(base, over);
  }

  /** Salt's `overwrite` also writes into the earlier file's own data, which a later include of that file gets. */
  private spillInto(base: Dict, over: Dict): void {
    for (const visit of this.visits.values()) {
      if (visit.content?.own.data !== base) continue;
      const changed = base.copy();
      over.forEach((value, key) => base.has(key) && changed.set(key, deepCopy(value)));
      const { asWritten = visit.content } = visit.content;
      visit.content = { ...visit.content, asWritten, own: new Layer(freeze(changed)) };
    }
  }

  /** A file seen before comes without its includes, as in Salt. Unlike Salt, it takes this entry's own defaults. */
  private included(name: string, include: Include, defaults: Defaults, origin: Origin): Dict | undefined {
    meter.step();
    const visit = this.visits.get(name);
    const hasNewDefaults = include.defaults?.variables && include.defaults.key !== visit?.defaults.key;
    if (visit !== undefined && (visit.open || !hasNewDefaults))
      return visit.content && this.own(visit.content, origin);
    if (this.depth <= meter.limits.include_depth) return this.expand(name, origin, defaults, visit?.content);
    this.context.compilation.fail(
      diagnoseEntry(new LimitError("include_depth", "the chain of includes"), origin),
    );
    return undefined;
  }

  private own(content: SlsContent, origin: Origin): Dict {
    const { own, asWritten = content } = content;
    this.context.compilation.tracer?.mergedFile({
      kind: "sls",
      content: asWritten,
      data: asWritten.own.data,
      origin,
    });
    this.sawAliases ||= own.hasAliases;
    const data = own.forMinion();
    if (own.hasAliases) this.copiedFrom.set(data, own.data);
    return data;
  }

  private reportMissing(name: string, origin: Origin): undefined {
    if (this.optional.has(name)) {
      this.context.compilation.selection.noteSkipped(this.context.env, name);
      return;
    }
    const stem = name.replaceAll(".", "/");
    const hasDottedFile = this.names.all().includes(name);
    const why = hasDottedFile
      ? "each dot in an SLS name stands for a folder, so its file cannot have a dot in its name"
      : `there is no '${stem}.sls' or '${stem}/init.sls'`;
    const error = new RenderError(
      "sls-not-found",
      `the SLS '${name}' is not in the environment '${this.context.env}': ${why}`,
    );
    this.context.compilation.fail(diagnoseEntry(withSuggestion(error, name, this.names.all()), origin));
  }
}

function under(data: Dict, key: string): Dict {
  return Dict.from([[key, data]]);
}

function sameIncludes(left: SlsContent, right: SlsContent): boolean {
  const describe = ({ includes }: SlsContent) =>
    JSON.stringify(includes.map(({ name, under, defaults }) => [name, under, defaults?.key]));
  return describe(left) === describe(right);
}
