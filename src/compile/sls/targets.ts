import type { MatchSubject } from "../../salt/context.js";
import type { Predicate } from "../../salt/matchers/simple.js";
import { compileTarget } from "../../salt/matchers/target.js";
import { Dict } from "../../values/dict.js";
import { type ErrorCode, RenderError } from "../../values/errors.js";
import { typeName } from "../../values/inspect.js";
import type { Value } from "../../values/value.js";
import { Exhausted, isOutOfAllowance } from "../allowance.js";
import { diagnoseEntry, type Origin } from "../diagnostics.js";
import type { MinionContext } from "../render-context.js";
import { notAList } from "./top-content.js";
import type { PlacedEntry } from "./top.js";

/** A top file that prints the minion's id has a new target for each minion. Most are not worth parsing or keeping. */
const ONE_ID = /^(?!(?:and|or|not)$)[\w.-]+$/;
const MOST_TARGETS = 20_000;

/** Parses each target once. */
export class Targets {
  private readonly byMatcher = new Map<string, Map<Value, Predicate>>();

  constructor(private readonly nodegroups: Dict) {}

  predicate(target: Value, matcher: string): Predicate {
    if (matcher === "compound" && typeof target === "string" && ONE_ID.test(target))
      return (subject) => subject.minionId() === target;
    let known = this.byMatcher.get(matcher);
    if (known === undefined || known.size > MOST_TARGETS) this.byMatcher.set(matcher, (known = new Map()));
    let predicate = known.get(target);
    if (predicate === undefined)
      known.set(target, (predicate = compileTarget(target, matcher, this.nodegroups)));
    return predicate;
  }

  /** The SLS names and globs that a section gives a minion, each with the first entry that named it. */
  select(entries: readonly PlacedEntry[], context: MinionContext): Map<string, Origin> {
    const selected = new Map<string, Origin>();
    const subject = new Subject(context);
    for (const placed of entries) {
      subject.placed = placed;
      context.compilation.tracer?.beginStep();
      try {
        const { entry } = placed;
        entry.predicate ??= this.predicate(entry.target, entry.matcher);
        const isMatch = entry.predicate(subject);
        context.compilation.tracer?.tested(placed, isMatch);
        if (isMatch) addNames(placed, selected, context);
      } catch (error) {
        if (!(error instanceof RenderError)) throw error;
        const diagnostic = diagnoseEntry(error, targetOf(placed));
        if (isOutOfAllowance(error)) throw new Exhausted(diagnostic, error.limit);
        context.compilation.failUnlessTolerated(diagnostic);
      }
    }
    return selected;
  }
}

function addNames(placed: PlacedEntry, selected: Map<string, Origin>, { compilation }: MinionContext): void {
  const { entry, top } = placed;
  if (entry.items === "") return;
  if (!Array.isArray(entry.items)) throw notAList(entry);
  for (let index = 0; index < entry.items.length; index++) {
    const item = entry.items[index] as Value;
    if (item instanceof Dict || item === null || selected.has(item as string)) continue;
    const origin = top.originOf([entry.section, entry.target, index]);
    compilation.tracer?.selected(origin, placed);
    if (typeof item === "string") selected.set(item, origin);
    else {
      const message = `Salt skips an SLS name of type ${typeName(item)}; put it in quotes`;
      compilation.warn(diagnoseEntry(new RenderError("invalid-top", message), origin));
    }
  }
}

function targetOf({ entry, top }: PlacedEntry): Origin {
  return top.originOf([entry.section, entry.target]);
}

export class Subject implements MatchSubject {
  /** The top entry being tested, which a warning points at. */
  placed: PlacedEntry | undefined;
  readonly grains: Dict;

  constructor(
    private readonly context: MinionContext,
    readonly pillar: Dict = context.views.view("functionPillar"),
  ) {
    this.grains = context.views.view("functionGrains");
  }

  minionId(): string {
    return this.context.views.minionId();
  }

  warn(code: ErrorCode, message: string): void {
    const { placed, context } = this;
    context.compilation.warn(
      placed
        ? diagnoseEntry(new RenderError(code, message), targetOf(placed))
        : { code, message, file: null, line: null },
    );
  }
}
