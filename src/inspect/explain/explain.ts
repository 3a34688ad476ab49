import { Dict } from "../../values/dict.js";
import type { Span } from "../../values/errors.js";
import { encodeValue } from "../../values/json/codec.js";
import { printValue, withMembers } from "../../values/json/print.js";
import { showValue } from "../../values/json/show.js";
import { exactPath, findPath, type KeyPath, keyText, valueAt } from "../../values/key-path.js";
import { nearestName } from "../../values/suggest.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { Compiler, type CompilerInputs } from "../../compile/compiler.js";
import type { Origin } from "../../compile/diagnostics.js";
import { maskDiagnostic, maskQuote, maskValue, pillarType } from "../mask/mask.js";
import type { CompileResult, Diagnostic, Minion } from "../../compile/result.js";
import { type Attribution, attribute, type Effect } from "./attribution.js";
import { type Location, type ContributionKind, Trace } from "./trace.js";

/** The top file entry that selected an SLS. */
export interface Target extends Span {
  readonly environment: string;
  readonly target: string;
  readonly matcher: string;
  /** The grains that the target looked at, with this minion's values. An absent one is null. */
  readonly grains: Dict;
}

export interface Contributor {
  /** Null for a source that is no file, such as an override. */
  readonly file: string | null;
  readonly line: number | null;
  readonly kind: ContributionKind;
  readonly effect: Effect;
  readonly value: Value;
  /** The folder, or the remote's URL. */
  readonly tree?: string;
  /** The key of the tree's request. */
  readonly treeId?: string;
  /** The one that the tree is at. */
  readonly commit?: string;
  /** The line as the user wrote it. */
  readonly source?: string;
  /** The key that the file wrote, when a YAML alias carried it to the one asked about. */
  readonly aliasOf?: string;
  /** Where an anchor or a macro that holds the line was used. */
  readonly expandedAt?: Span;
  /** Nearest first, ending at the entry in a top file, stack config or node. */
  readonly includedFrom: readonly Span[];
  readonly target?: Target;
  /** The grains that the file's template read. `*` stands for all of them. */
  readonly grainsRead: readonly string[];
}

export interface Explanation {
  readonly minion: string;
  readonly key: string;
  /** Whether the minion's pillar has the key. A failed minion has none. */
  readonly found: boolean;
  readonly type?: string;
  readonly value?: Value;
  /** The minion has another value than this compile gave, as with a random one. The sources' are then masked. */
  readonly varies?: true;
  readonly didYouMean?: string;
  /** In merge order, the winner last. */
  readonly sources: readonly Contributor[];
  readonly errors?: readonly Diagnostic[];
}

/**
 * One traced compile, which answers for any number of keys.
 *
 *     const explainer = new Explainer({ config, snapshot, bridges }, minion);
 *     explainer.explain("db:port", { reveal: false }).sources.at(-1);
 */
export class Explainer {
  readonly result: CompileResult;
  private readonly trace: Trace;

  constructor(
    inputs: CompilerInputs,
    private readonly minion: Minion,
  ) {
    this.trace = new Trace(inputs.snapshot);
    this.result = new Compiler({ ...inputs, memoise: false }).compile(minion, this.trace);
    if (minion.pillarOverride) this.trace.mergedOther("override", minion.pillarOverride);
  }

  /**
   * @param given Text such as `db:replicas:0`, or the exact keys and indexes, which may be JSON text.
   * @param actual The pillar that the minion has.
   */
  explain(
    given: string | KeyPath,
    { reveal, actual }: { reveal: boolean; actual?: Dict | undefined },
  ): Explanation {
    const { result, trace } = this;
    const key = typeof given === "string" ? (exactPath(given) ?? given) : given;
    const about = { minion: result.minion, key: typeof key === "string" ? key : keyText(key) };
    if (!result.ok) {
      return {
        ...about,
        found: false,
        sources: [],
        errors: reveal ? result.errors : result.errors.map(maskDiagnostic),
      };
    }
    const path = typeof key === "string" ? this.pathOf(key, result.pillar) : key;
    const [compiled, value] = [result.pillar, actual ?? result.pillar].map(
      (pillar) => path && valueAt(pillar, path),
    );
    const varies = compiled !== value && encodeValue(compiled ?? []) !== encodeValue(value ?? []);
    const attributions = path ? attribute(trace.contributions, result.pillar, path) : [];
    const sources = attributions
      .map((attribution) => this.sourceOf(attribution, reveal))
      .map((source) => (varies && reveal ? { ...source, value: maskValue(source.value) } : source));
    if (value !== undefined)
      return {
        ...about,
        found: true,
        type: pillarType(value),
        value: reveal ? value : maskValue(value),
        ...(varies && { varies }),
        sources,
      };
    const didYouMean = nearestKey(result.pillar, about.key);
    return { ...about, found: false, ...(didYouMean !== undefined && { didYouMean }), sources };
  }

  /** A key that the minion lacks may still be one that a source set. */
  private pathOf(text: string, pillar: Dict): KeyPath | undefined {
    return this.trace.contributions.reduce(
      (path, { data }) => path ?? findPath(data, text),
      findPath(pillar, text),
    );
  }

  private sourceOf(
    { contribution, path, value, effect, throughAlias }: Attribution,
    reveal: boolean,
  ): Contributor {
    const { kind, locate, grains = [] } = contribution;
    const location = locate?.(path);
    const entries: Origin[] = [];
    for (let entry = contribution.origin; entry; entry = entry.parent) entries.push(entry);
    const target = entries.map((entry) => this.targetOf(entry, reveal)).find(Boolean);
    const expandedAt = locate && location && expansionOf(location.span, path, locate);
    return {
      file: location?.span.file ?? null,
      line: location?.span.line ?? null,
      kind,
      effect,
      value: reveal ? value : maskValue(value),
      ...(location && describeFile(location, reveal)),
      ...(throughAlias && { aliasOf: keyText(path) }),
      ...(expandedAt && { expandedAt }),
      includedFrom: entries.map((entry) => lineOf(entry.span())),
      ...(target && { target }),
      grainsRead: grains,
    };
  }

  private targetOf(origin: Origin, reveal: boolean): Target | undefined {
    const selection = this.trace.targets.get(origin);
    if (selection === undefined) return undefined;
    const { entry, top } = selection.placed;
    const grains = selection.grains.map((name): [string, Value] => {
      const value = this.minion.grains.get(name) ?? null;
      // A target looks at one key of a dict, and the rest of it is not ours to show.
      return [name, value instanceof Dict && !reveal ? "<dict>" : value];
    });
    return {
      ...lineOf(top.document.locate([entry.section, entry.target])),
      environment: toText(entry.section),
      target: toText(entry.target),
      matcher: entry.matcher,
      grains: Dict.from(grains),
    };
  }
}

function describeFile(
  { span, file }: Location,
  reveal: boolean,
): Pick<Contributor, "tree" | "treeId" | "commit" | "source"> {
  if (file === undefined) return {};
  const { request, tree } = file;
  const quoted = file.quote(span.line);
  return {
    tree: request.kind === "git" ? request.remote.url : request.path,
    treeId: request.key,
    ...(tree.commit !== undefined && { commit: tree.commit }),
    ...(quoted.source !== undefined && { source: reveal ? quoted.source : maskQuote(quoted) }),
  };
}

/** A key is written below its parents, unless it was written elsewhere and then brought in. */
function expansionOf(span: Span, path: KeyPath, locate: (path: KeyPath) => Location): Span | undefined {
  for (let depth = path.length - 1; depth > 0; depth--) {
    const parent = locate(path.slice(0, depth)).span;
    if (parent.file !== span.file || parent.line > span.line) return lineOf(parent);
  }
  return undefined;
}

function lineOf({ file, line }: Span): Span {
  return { file, line };
}

/** The key with its first unknown part replaced by the nearest that exists. */
function nearestKey(pillar: Dict, text: string): string | undefined {
  const parts = text.split(":");
  for (let known = parts.length - 1; known >= 0; known--) {
    const path = known === 0 ? [] : findPath(pillar, parts.slice(0, known).join(":"));
    if (path === undefined) continue;
    const parent = valueAt(pillar, path);
    const near = nearestName(parts[known] as string, parent instanceof Dict ? parent.keys() : []);
    return near && parts.with(known, near).join(":");
  }
  return undefined;
}

/** As JSON on one line. Values print as in `compile`, so `1.0` stays `1.0`. */
export function printExplanation(
  { sources, errors, ...rest }: Explanation,
  { forPage = false } = {},
): string {
  const textOf = (value: Value | undefined) =>
    forPage && value !== undefined && { valueText: showValue(value) };
  const places = (spans: readonly Span[]) => spans.map(({ file, line }) => Dict.of({ file, line }));
  const printed = sources.map(({ expandedAt, includedFrom, target, grainsRead, treeId, ...source }) =>
    Dict.of({
      ...source,
      ...textOf(source.value),
      ...(forPage && treeId !== undefined && { treeId }),
      ...(expandedAt && { expandedAt: Dict.of({ ...expandedAt }) }),
      includedFrom: places(includedFrom),
      ...(target && {
        target: Dict.of({ ...target, ...(forPage && { grainsText: showValue(target.grains) }) }),
      }),
      grainsRead: [...grainsRead],
    }),
  );
  const json = printValue(Dict.of({ ...rest, ...textOf(rest.value), sources: printed }));
  return errors ? withMembers(json, `"errors": ${JSON.stringify(errors)}`) : json;
}
