import { posix } from "node:path";
import { freeze } from "../../../values/copy.js";
import { Dict } from "../../../values/dict.js";
import { RenderError } from "../../../values/errors.js";
import { hasWildcard } from "../../../values/fnmatch.js";
import { isTruthy } from "../../../values/inspect.js";
import { LimitError, meter } from "../../../values/meter.js";
import { withSuggestion } from "../../../values/suggest.js";
import type { Value } from "../../../values/value.js";
import { diagnoseEntry, type Origin } from "../../diagnostics.js";
import type { TreeFile } from "../../files/tree-file.js";
import { FaultAtPath, notAMapping, plainYaml, textDraft } from "../../render/draft.js";
import type { PlainJinja } from "../../render/plain-jinja.js";
import type { RenderContext } from "../../render-context.js";
import type { DocumentReader } from "../../render/reader.js";
import type { Definition, Member } from "./member.js";
import { mergeClasses } from "./merge.js";

/** Finds a minion's node file and every class that it leads to. */
export class Hierarchy {
  /** Parents before their children, and the node last. */
  readonly members: Member[] = [];
  private readonly found: Dict[];
  private readonly seen = new Set<string>();

  constructor(
    private readonly reader: DocumentReader,
    private readonly jinja: PlainJinja,
    private readonly context: RenderContext,
    pillar: Dict,
  ) {
    this.found = [pillar];
    const { compilation } = context;
    const paths = context.space
      .named(`${compilation.minion.id}.yml`, compilation.reads)
      .filter((path) => path.startsWith("nodes/"));
    const path = paths.at(-1);
    if (path === undefined) {
      context.space.failIfClosed((folder) => `${folder}/`.startsWith("nodes/"), compilation.reads);
      return;
    }
    if (paths.length > 1) {
      const message = `the minion has several node files, and the last is used: ${paths.join(", ")}`;
      compilation.warn({ code: "ext-pillar-failed", message, file: path, line: 1 });
    }
    this.add(undefined, context.space.find(path, compilation.reads.files.lookUps) as TreeFile, undefined, 0);
  }

  private add(name: string | undefined, file: TreeFile, origin: Origin | undefined, depth: number): void {
    const { context, found } = this;
    const { compilation, views, space } = context;
    views.show("pillar", () => mergeClasses(found.map((value, rank) => ({ value, rank }))));
    const render = () =>
      textDraft(
        this.jinja.render(file, context, posix.dirname(file.path), { __pillar__: views.view("pillar") }),
        plainYaml,
      );
    const interpret = name === undefined ? interpretNode : interpretClass;
    const document = this.reader.read(file, "saltclass", context, render, interpret, origin);
    if (document === undefined) return;

    const rank = found.push(document.content.pillars);
    for (const [index, pattern] of document.content.classes.entries()) {
      const entry = { span: () => document.locate(["classes", index]), space, parent: origin };
      if (depth >= meter.limits.include_depth) {
        compilation.fail(diagnoseEntry(new LimitError("include_depth", "the chain of classes"), entry));
      } else this.addMatches(pattern, entry, depth + 1);
    }
    this.members.push({ name, document, origin, rank });
  }

  private addMatches(pattern: string, entry: Origin, depth: number): void {
    if (this.seen.has(pattern)) return;
    const { space, compilation } = this.context;
    const matches = pathsOf(pattern).flatMap((path) => space.glob(path, compilation.reads.files.lookUps));
    for (const name of matches.map(nameOf)) {
      if (this.seen.has(name)) continue;
      this.seen.add(name);
      const file = pathsOf(name).reduce<TreeFile | undefined>(
        (first, path) => first ?? space.find(path, compilation.reads.files.lookUps),
        undefined,
      );
      if (file !== undefined) this.add(name, file, entry, depth);
      else this.reportMissing(name, entry);
    }
    if (matches.length === 0) this.reportMissing(pattern, entry);
  }

  private reportMissing(name: string, entry: Origin): void {
    const { space, compilation } = this.context;
    if (hasWildcard(name)) {
      return compilation.warn(
        diagnoseEntry(new RenderError("class-not-found", `no class matches '${name}'`), entry),
      );
    }
    const known = space.paths().flatMap((path) => (path.startsWith("classes/") ? [nameOf(path)] : []));
    const error = new RenderError("class-not-found", `the class '${name}' has no file under classes/`);
    compilation.failUnlessTolerated(diagnoseEntry(withSuggestion(error, name, known), entry));
  }
}

function pathsOf(name: string): string[] {
  const nested = name.replaceAll(".", "/");
  return [`classes/${name}.yml`, `classes/${nested}.yml`, `classes/${nested}/init.yml`];
}

function nameOf(path: string): string {
  return path
    .slice("classes/".length, -".yml".length)
    .replaceAll("/", ".")
    .replace(/\.init$/, "");
}

function interpretNode(data: Value): Definition {
  if (data === null) throw new FaultAtPath("invalid-sls", "the node file is empty", []);
  for (const key of ["classes", "pillars"]) {
    if (data instanceof Dict && data.get(key) === null)
      throw new FaultAtPath("invalid-sls", `${key} has no entries`, [key]);
  }
  return interpretClass(data);
}

function interpretClass(data: Value): Definition {
  const definition = data ?? new Dict();
  if (!(definition instanceof Dict)) throw notAMapping(data);
  const field = <T extends Value>(
    key: string,
    empty: T,
    isValid: (value: Value) => value is T,
    kind: string,
  ): T => {
    const value = definition.get(key) ?? null;
    if (isValid(value)) return value;
    if (isTruthy(value)) throw new FaultAtPath("invalid-sls", `${key} must be ${kind}`, [key]);
    return empty;
  };
  const isNames = (value: Value): value is string[] =>
    Array.isArray(value) && value.every((item) => typeof item === "string");
  return {
    classes: field("classes", [], isNames, "a list of names"),
    states: field<Value[]>("states", [], Array.isArray, "a list"),
    environment: definition.get("environment"),
    pillars: field("pillars", NO_PILLARS, (value) => value instanceof Dict, "a mapping"),
  };
}

const NO_PILLARS = freeze(new Dict());
