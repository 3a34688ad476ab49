import { equals } from "../../values/compare.js";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { meter } from "../../values/meter.js";
import { withSuggestion } from "../../values/suggest.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { diagnoseEntry, type Origin } from "../diagnostics.js";
import type { TreeFile } from "../files/tree-file.js";
import type { Compilation } from "../compilation.js";
import type { RenderContext } from "../render-context.js";
import type { DocumentReader } from "../render/reader.js";
import type { SlsNames } from "./names.js";
import { interpretTop } from "./top-content.js";
import { type PlacedEntry, Top } from "./top.js";

/** An environment's top file and those that it includes, less any that failed. */
export function readTops(
  reader: DocumentReader,
  file: TreeFile,
  context: RenderContext,
  names: SlsNames,
): Top[] {
  const read = (topFile: TreeFile, origin?: Origin): Top[] => {
    const document = reader.renderSls({ file: topFile, sls: "" }, "", context, interpretTop, origin);
    return document ? [new Top(topFile.path, document, context.env, context.space, origin)] : [];
  };
  const { compilation } = context;
  const tops = read(file);
  const includes = tops[0]?.document.content.includes ?? [];
  const seen = new Set<string>();
  for (const [index, name] of includes.entries()) {
    meter.tick();
    if (seen.has(name)) continue;
    seen.add(name);
    const origin = (tops[0] as Top).originOf(["include", index]);
    const included = names.file(name, compilation.reads.files.lookUps);
    if (included !== undefined) tops.push(...read(included, origin));
    else {
      const error = new RenderError(
        "top-include-not-found",
        `the included top file '${name}' does not exist`,
      );
      compilation.failUnlessTolerated(diagnoseEntry(withSuggestion(error, name, names.all()), origin));
    }
  }
  for (const top of tops) {
    if (top.includedBy === undefined || top.document.content.includes.length === 0) continue;
    const error = new RenderError("invalid-top", "Salt ignores the includes of an included top file");
    compilation.warn(diagnoseEntry(error, top.originOf(["include"])));
  }
  return tops;
}

/** The targets of each environment in the order that they apply. A repeated target keeps its first place and its last list. */
export function mergeTops(tops: readonly Top[], compilation: Compilation): Map<string, PlacedEntry[]> {
  const sections = new Map<string, PlacedEntry[]>();
  for (const top of tops) {
    for (const [env, entries] of top.document.content.sections) {
      const placed = entries.map((entry) => ({ entry, top }));
      const earlier = sections.get(env);
      if (earlier !== undefined) addEntries(earlier, placed, compilation);
      else if (placed.length > 0) sections.set(env, placed);
    }
  }
  for (const entries of sections.values()) {
    if (entries.some(({ entry }) => entry.order !== 0)) entries.sort((a, b) => a.entry.order - b.entry.order);
  }
  return sections;
}

function addEntries(
  entries: PlacedEntry[],
  additions: readonly PlacedEntry[],
  compilation: Compilation,
): void {
  const places = Dict.from(entries.map(({ entry }, index) => [entry.target, index]));
  for (const addition of additions) {
    const { entry, top } = addition;
    const place = (places.get(entry.target) as number | undefined) ?? entries.length;
    const replaced = entries[place]?.entry;
    entries[place] = addition;
    if (replaced === undefined || (top.includedBy === undefined && equals(replaced.items, entry.items)))
      continue;
    const message = `the target '${toText(entry.target)}' replaces the same target in an earlier top file`;
    compilation.warn(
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
