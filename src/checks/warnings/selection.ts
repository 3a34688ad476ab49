// Warnings about who gets which files.
import { PGP_BEGIN } from "../../compile/decrypt/messages.js";
import type { Origin } from "../../compile/diagnostics.js";
import { fileRead } from "../../compile/files/reads.js";
import { TreeFile } from "../../compile/files/tree-file.js";
import { isFault, type Snapshot } from "../../compile/files/worktree.js";
import type { Selection } from "../../compile/selection.js";
import type { PlacedEntry } from "../../compile/sls/top.js";
import type { TopEntry } from "../../compile/sls/top-content.js";
import { Dict } from "../../values/dict.js";
import { RenderError } from "../../values/errors.js";
import { globMatcher } from "../../values/fnmatch.js";
import { toText } from "../../values/text.js";
import type { Traced } from "../../inspect/explain/trace.js";
import type { Check, Notice } from "../check.js";
import { Remembered, warningAt } from "./warning.js";

/** The id of a minion that no target is written for. */
const STRANGER = "\u0001";
const HAS_CONTENT = /^[ \t]*[^#\s]/m;
const OF_A_GRAIN = /\{\{[^}]*\bgrains\b(?!\.id\b|\[['"]id['"]\]|\.get(?:['"]\])?\(['"]id['"])/;

export class SelectionWarnings {
  private readonly remembered = new Remembered();
  private readonly hasSecrets = new WeakMap<TreeFile, boolean>();
  private readonly unmatched = new Map<string, PlacedEntry>();
  private readonly matched = new Set<string>();
  /** Those whose outcome is already in one of the two above. */
  private readonly noted = { unmatched: new WeakSet<TopEntry>(), matched: new WeakSet<TopEntry>() };
  /** The SLS files that nobody has read so far, by their read. */
  private readonly unread = new Map<string, TreeFile>();
  private isComplete = true;

  constructor(
    selection: Selection,
    snapshot: Snapshot,
    private readonly checks: readonly Check[],
  ) {
    for (const request of selection.treesInUse()) {
      const tree = snapshot.get(request.key);
      if (tree === undefined || isFault(tree)) continue;
      // Other tools keep their files in folders whose names start with a dot.
      for (const path of tree.paths().filter((name) => name.endsWith(".sls") && !/(^|\/)\./.test(name)))
        this.unread.set(fileRead(request.key, path), new TreeFile(path, tree, path, request));
    }
  }

  of(traced: Traced): Notice[] {
    const { result, trace } = traced;
    this.isComplete &&= result.ok;
    if (this.unread.size > 0) for (const read of result.reads.files) this.unread.delete(read);
    for (const placed of trace.hits) this.note(placed, "matched");
    for (const placed of trace.misses) this.note(placed, "unmatched");
    const found: Notice[] = [];
    for (const { file, origin } of trace.contributions) {
      const warning = file && origin && this.holdsSecrets(file) && this.secretByGrain(file, origin, traced);
      if (warning) found.push(warning);
    }
    return found;
  }

  /** Call it after the whole fleet. */
  ofFleet(): Notice[] {
    const entries = [...this.unmatched].flatMap(([key, placed]) => (this.matched.has(key) ? [] : placed));
    const targets = entries.flatMap(({ entry, top }) => {
      const origin = top.originOf([entry.section, entry.target]);
      const span = origin.span();
      const file = origin.space.known(span.file);
      // A target that a template writes may be another for each minion.
      if (file?.line(span.line)?.includes("{{")) return [];
      return (
        warningAt("unmatched-target", "this target matches no minion of the inventory", span, file) ?? []
      );
    });
    if (!this.isComplete) return targets;

    // Such a file has been told of already, through its target.
    const named = entries.flatMap(({ entry: { items } }) => (Array.isArray(items) ? items : []));
    const tests = named
      .filter((item) => typeof item === "string")
      .map((name) => globMatcher(name.replaceAll("/", ".")));
    const files = [...this.unread.values()].flatMap((file) => {
      const name = file.path.replace(/(\/init)?\.sls$/, "").replaceAll("/", ".");
      if (tests.some((matches) => matches(name)) || !HAS_CONTENT.test(textOf(file))) return [];
      // The comment can be on the second line, since the first may name the renderers.
      const at = (line: number) =>
        warningAt(
          "unread-sls",
          "no minion of the inventory reads this file",
          { file: file.path, line },
          file,
        );
      return (at(2) && at(1)) ?? [];
    });
    return [...targets, ...files];
  }

  private note(placed: PlacedEntry, outcome: "matched" | "unmatched"): void {
    const { entry, top } = placed;
    if (this.noted[outcome].has(entry)) return;
    this.noted[outcome].add(entry);
    const key = `${top.path}\0${toText(entry.section)}\0${entry.matcher}\0${toText(entry.target)}`;
    if (outcome === "matched") this.matched.add(key);
    else if (!this.unmatched.has(key)) this.unmatched.set(key, placed);
  }

  private holdsSecrets(file: TreeFile): boolean {
    let holds = this.hasSecrets.get(file);
    if (holds !== undefined) return holds;
    const isGuarded = this.checks.some(
      ({ fields }) => fields.file && globMatcher(fields.file)(file.pathInTree),
    );
    this.hasSecrets.set(file, (holds = !isGuarded && textOf(file).includes(PGP_BEGIN)));
    return holds;
  }

  private secretByGrain(secrets: TreeFile, first: Origin, { minion, trace }: Traced): Notice | undefined {
    const message = `any minion can get the secrets in ${secrets.path} by setting a grain; target it by id, or add an "only" check`;
    const warn = (origin: Origin, isAtFault: (line: string) => boolean) => {
      const span = origin.span();
      const file = origin.space.known(span.file);
      const work = () =>
        isAtFault(file?.line(span.line) ?? "")
          ? warningAt("secret-by-grain", message, span, file)
          : undefined;
      return this.remembered.get(file, `${span.line} ${secrets.path}`, work);
    };
    const chain: Origin[] = [];
    for (let origin: Origin | undefined = first; origin; origin = origin.parent) chain.push(origin);
    const selected = chain.map((origin) => trace.targets.get(origin)).find(Boolean);
    if (selected === undefined) return undefined;
    const { entry, top } = selected.placed;
    const stranger = { minionId: () => STRANGER, grains: minion.grains, pillar: new Dict(), warn() {} };
    if (!entry.predicate?.(stranger)) return undefined;
    if (selected.grains.length > 0) return warn(top.originOf([entry.section, entry.target]), () => true);
    return chain.map((origin) => warn(origin, (line) => OF_A_GRAIN.test(line))).find(Boolean);
  }
}

/** Empty for a file that is no text. */
function textOf(file: TreeFile): string {
  try {
    return file.text();
  } catch (error) {
    if (error instanceof RenderError) return "";
    throw error;
  }
}
