import { equals } from "../../values/compare.js";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { meter } from "../../values/meter.js";
import { withSuggestion } from "../../values/suggest.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { diagnoseEntry, type Origin } from "../diagnostics.js";
import type { SourceFile } from "../files/source-file.js";
import type { MinionRun } from "../minion-run.js";
import type { Document } from "../render/documents.js";
import type { RenderSite } from "../site.js";
import type { Workshop } from "../workshop.js";
import type { SlsNames } from "./names.js";
import { interpretTop, type TopContent, type TopEntry } from "./top-content.js";

/** A rendered top file. */
export class Top {
  constructor(
    readonly path: string,
    readonly document: Document<TopContent>,
    readonly site: RenderSite,
    readonly includedBy: Origin | undefined,
  ) {}

  originOf(path: readonly Value[]): Origin {
    return { span: () => this.document.locate(path), space: this.site.space, parent: this.includedBy };
  }
}

export interface PlacedEntry {
  readonly entry: TopEntry;
  readonly top: Top;
}

/** An environment's top file and those that it includes, less any that failed. */
export function readTops(workshop: Workshop, file: SourceFile, site: RenderSite, names: SlsNames): Top[] {
  const read = (source: SourceFile, origin?: Origin): Top[] => {
    const document = workshop.renderSls({ file: source, sls: "" }, "", site, interpretTop, origin);
    return document ? [new Top(source.path, document, site, origin)] : [];
  };
  const { run } = site.scope;
  const tops = read(file);
  const includes = tops[0]?.document.content.includes ?? [];
  const seen = new Set<string>();
  for (const [index, name] of includes.entries()) {
    meter.tick();
    if (seen.has(name)) continue;
    seen.add(name);
    const origin = (tops[0] as Top).originOf(["include", index]);
    const included = names.file(name, run);
    if (included !== undefined) tops.push(...read(included, origin));
    else {
      const error = new RenderError(
        "top-include-not-found",
        `the included top file '${name}' does not exist`,
      );
      run.failUnlessTolerated(diagnoseEntry(withSuggestion(error, name, names.all()), origin));
    }
  }
  for (const top of tops) {
    if (top.includedBy === undefined || top.document.content.includes.length === 0) continue;
    const error = new RenderError("invalid-top", "Salt ignores the includes of an included top file");
    run.warn(diagnoseEntry(error, top.originOf(["include"])));
  }
  return tops;
}

/** The targets of each environment in the order that they apply. A repeated target keeps its first place and its last list. */
export function mergeTops(tops: readonly Top[], run: MinionRun): Map<string, PlacedEntry[]> {
  const sections = new Map<string, PlacedEntry[]>();
  for (const top of tops) {
    for (const [env, entries] of top.document.content.sections) {
      const placed = entries.map((entry) => ({ entry, top }));
      const earlier = sections.get(env);
      if (earlier !== undefined) addEntries(earlier, placed, run);
      else if (placed.length > 0) sections.set(env, placed);
    }
  }
  for (const entries of sections.values()) {
    if (entries.some(({ entry }) => entry.order !== 0)) entries.sort((a, b) => a.entry.order - b.entry.order);
  }
  return sections;
}

function addEntries(entries: PlacedEntry[], additions: readonly PlacedEntry[], run: MinionRun): void {
  const places = Dict.from(entries.map(({ entry }, index) => [entry.target, index]));
  for (const addition of additions) {
    const { entry, top } = addition;
    const place = (places.get(entry.target) as number | undefined) ?? entries.length;
    const replaced = entries[place]?.entry;
    entries[place] = addition;
    if (replaced === undefined || (top.includedBy === undefined && equals(replaced.items, entry.items)))
      continue;
    const message = `the target '${toText(entry.target)}' replaces the same target in an earlier top file`;
    run.warn(
      diagnoseEntry(new RenderError("repeated-target", message), top.originOf([entry.section, entry.target])),
    );
  }
}

/** Salt skips these wherever they are missing, even if the target that allows it does not match. */
export function optionalNames(tops: readonly Top[], env: string): Set<string> {
  const names = new Set<string>();
  for (const { document } of tops) {
    for (const { ignoreMissing, items } of document.content.sections.get(env) ?? []) {
      if (ignoreMissing) for (const item of items as Value[]) if (typeof item === "string") names.add(item);
    }
  }
  return names;
}
