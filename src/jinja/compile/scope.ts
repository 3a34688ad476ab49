import type { Value } from "../../values/value.js";
import { type AnyNode, childrenOf, walk } from "../parse/nodes.js";
import type { Frame } from "../runtime/context.js";

/** Counts the slots of one kind of frame. `level` is how many macros and recursive loops enclose it. */
interface Layout {
  size: number;
  readonly level: number;
}

interface Variable {
  readonly level: number;
  readonly slot: number;
  /** Where its value comes from each time its scope is entered. */
  readonly start: "parameter" | "unset" | "context" | Variable;
  assigned: boolean;
}

export type Reader = (frame: Frame) => Value | undefined;

/**
 * Settles which slot each name means. As in Jinja, a scope is surveyed whole before any scope inside it:
 * a macro sees a variable that is set below it, and a `set` in a loop never reaches the outer variable.
 */
export class Scope {
  private readonly variables = new Map<string, Variable>();

  private constructor(
    readonly layout: Layout,
    private readonly outer: Scope | undefined,
  ) {}

  static root(): Scope {
    return new Scope({ size: 0, level: 0 }, undefined);
  }

  inner(): Scope {
    return new Scope(this.layout, this);
  }

  /** An inner scope with a frame of its own, for code that may be running several times at once. */
  reentrant(): Scope {
    return new Scope({ size: 0, level: this.layout.level + 1 }, this);
  }

  /** Adds a variable that is given its value from outside, and returns its slot. */
  declare(name: string): number {
    return (this.variables.get(name) ?? this.add(name, "parameter", true)).slot;
  }

  declareAll(target: AnyNode): void {
    if (target.typename === "Store") this.declare(target.name);
    else for (const child of childrenOf(target)) this.declareAll(child);
  }

  /** Notes the names that `node` reads and sets in this scope. */
  survey(node: AnyNode, conditional = false): void {
    if (node.typename === "Symbol" && !this.find(node.name)) this.add(node.name, "context", false);
    for (const part of partsInScope(node)) this.survey(part, conditional || node.typename === "If");
    for (const name of namesSetBy(node)) {
      const own = this.variables.get(name);
      if (own) own.assigned = true;
      else this.add(name, this.outer?.find(name) ?? (conditional ? "context" : "unset"), true);
    }
  }

  slotOf(name: string): number {
    return (this.variables.get(name) as Variable).slot;
  }

  reader(name: string): Reader {
    return this.readerOf(this.find(name) as Variable);
  }

  /** Gives this scope's variables their starting values. Parameters are left alone. */
  entrance(): (frame: Frame) => void {
    const starts = [...this.variables].flatMap(([name, { slot, start }]) => {
      if (start === "parameter") return [];
      return [{ slot, read: this.starter(name, start) }];
    });
    return (frame) => {
      for (const { slot, read } of starts) frame.slots[slot] = read(frame);
    };
  }

  /** Unsets them again, which a macro that outlives the scope can tell. */
  exit(): (frame: Frame) => void {
    const slots = [...this.variables.values()].map(({ slot }) => slot);
    return (frame) => {
      for (const slot of slots) frame.slots[slot] = undefined;
    };
  }

  /** The values set in this scope and those around it, as an include sees them. */
  locals(frame: Frame): Map<string, Value> {
    const locals =
      this.outer?.locals(this.frameAt(this.outer.layout.level, frame)) ?? new Map<string, Value>();
    this.variables.forEach(({ slot, assigned }, name) => {
      const value = frame.slots[slot];
      if (assigned && value !== undefined) locals.set(name, value);
    });
    return locals;
  }

  private starter(name: string, start: "unset" | "context" | Variable): Reader {
    if (start === "unset") return () => undefined;
    return start === "context" ? (frame) => frame.context.resolve(name) : this.readerOf(start);
  }

  private readerOf({ level, slot }: Variable): Reader {
    if (level === this.layout.level) return (frame) => frame.slots[slot];
    return (frame) => this.frameAt(level, frame).slots[slot];
  }

  private frameAt(level: number, frame: Frame): Frame {
    let found = frame;
    for (let at = this.layout.level; at > level; at--) found = found.outer as Frame;
    return found;
  }

  private find(name: string): Variable | undefined {
    return this.variables.get(name) ?? this.outer?.find(name);
  }

  private add(name: string, start: Variable["start"], assigned: boolean): Variable {
    const variable = { level: this.layout.level, slot: this.layout.size++, start, assigned };
    this.variables.set(name, variable);
    return variable;
  }
}

/** The parts of a node that run in the scope where it stands, in the order that they run. */
function partsInScope(node: AnyNode): readonly AnyNode[] {
  switch (node.typename) {
    case "Set":
      return [node.value, node.target];
    case "SetBlock":
      return [node.target];
    case "For":
      return [node.items];
    case "CallBlock":
      return [node.call];
    case "FilterBlock":
      return [node.value];
    case "With":
      return node.values;
    case "Macro":
    case "Block":
    case "Autoescape":
      return [];
    default:
      return childrenOf(node);
  }
}

function namesSetBy(node: AnyNode): readonly string[] {
  if (node.typename === "FromImport") return node.names.map(({ alias }) => alias);
  return node.typename === "Store" || node.typename === "Macro" || node.typename === "Import"
    ? [node.name]
    : [];
}

/** Whether `name` is read in `root` before anything sets it. That is how `loop` and `caller` come to exist. */
export function readsFirst(root: AnyNode, name: string): boolean {
  let first: AnyNode | undefined;
  walk(root, (node) => {
    if ((node.typename === "Symbol" || node.typename === "Store") && node.name === name) first ??= node;
    return first === undefined && node.typename !== "Block";
  });
  return first?.typename === "Symbol";
}
