import type { Dict } from "../values/dict.js";
import type { Value } from "../values/value.js";
import type { Origin } from "./diagnostics.js";
import type { Member } from "./ext/saltclass/member.js";
import type { FileSpace } from "./files/file-space.js";
import type { TreeFile } from "./files/tree-file.js";
import type { ExtPillarResult } from "./python/ext-pillar-result.js";
import type { Document } from "./render/document.js";
import type { PlacedEntry } from "./sls/top.js";

/** Data from a file, on its way into the pillar. */
export interface MergedFile {
  readonly kind: "sls" | "stack" | "file_tree";
  /** The content of a document that `rendered` was told of. */
  readonly content: unknown;
  readonly data: Value;
  readonly origin?: Origin;
  /** The keys that the data goes under, besides those of its includes. */
  readonly under?: readonly Value[];
}

/** Hears how one minion's pillar is put together, for `explain` and checks. Each `merged…` call comes in merge order. */
export interface Tracer {
  /** It must be the same for every compile of one `Compiler`, whose memo keeps them. */
  readonly wantsDoubts: boolean;
  /** A render or the test of a target starts. The grains read from now on are its own. */
  beginStep(): void;
  /** With no name, every grain was read. */
  grainRead(name: string | undefined): void;
  rendered(document: Document<unknown>, file: TreeFile, space: FileSpace): void;
  tested(entry: PlacedEntry, isMatch: boolean): void;
  selected(origin: Origin, by: PlacedEntry): void;
  included(origin: Origin, under: readonly string[]): void;
  mergedFile(file: MergedFile): void;
  mergedClasses(members: readonly Member[], summary: Dict): void;
  /** `pillar` is what the module was given. */
  mergedPython(pillar: Dict, result: ExtPillarResult): void;
  /** Data that is in no file. */
  mergedOther(kind: "nodegroups" | "extra_minion_data" | "pillar_opts", data: Dict): void;
}
