import { cached } from "../../../values/cache.js";
import { freeze } from "../../../values/copy.js";
import { Dict } from "../../../values/dict.js";
import { typeName } from "../../../values/inspect.js";
import { meter } from "../../../values/meter.js";
import { withSuggestion } from "../../../values/suggest.js";
import type { Value } from "../../../values/value.js";
import { FaultAtPath } from "../../render/draft.js";

const REFERENCE = /(\\?)\$\{([^\n}]{0,4096})\}/g;
const WHOLE_REFERENCE = /^\$\{([^\n}]*)\}$/;

/** An escaped reference has no name. */
const parse = cached((text) => {
  let end = 0;
  const references = Array.from(text.matchAll(REFERENCE), ({ 0: written, 1: escape, 2: name, index }) => {
    const before = text.slice(end, index);
    end = index + written.length;
    return { before, written, name: escape ? undefined : name };
  });
  return { whole: WHOLE_REFERENCE.exec(text)?.[1], references, rest: text.slice(end) };
});
const keysOf = cached((name) => name.split(":"));

/** Most of a class's data has no references, and every minion shares it. */
const withoutReferences = new WeakSet<Dict>();

/** Replaces each `${a:b}` in a minion's data. One that is a whole value keeps its target's type. */
export class References {
  private readonly resolved = new Map<string, Value | undefined>();
  private readonly resolving = new Set<string>();
  private textsSeen = 0;

  /** @param onFault Takes each reference that cannot be replaced, which then stays as it was written. */
  constructor(
    private readonly root: Dict,
    private readonly onFault: (fault: FaultAtPath) => void,
  ) {}

  expandAll(): Dict {
    return this.expand(this.root, []) as Dict;
  }

  private expand(value: Value, path: Value[]): Value {
    if (typeof value === "string") return value.includes("${") ? this.expandText(value, path) : value;
    if (value instanceof Dict) return withoutReferences.has(value) ? value : this.expandDict(value, path);
    if (!Array.isArray(value)) return value;
    let items = value;
    for (let index = 0; index < value.length; index++) {
      const expanded = this.expandChild(value[index] as Value, index, path);
      if (expanded === value[index]) continue;
      if (items === value) items = value.slice();
      items[index] = expanded;
    }
    return items;
  }

  private expandChild(value: Value, key: Value, path: Value[]): Value {
    meter.checkDepth(path.push(key));
    const expanded = this.expand(value, path);
    path.pop();
    return expanded;
  }

  private expandDict(dict: Dict, path: Value[]): Dict {
    const { textsSeen } = this;
    let result = dict;
    dict.forEach((item, key) => {
      const expanded = this.expandChild(item, key, path);
      if (expanded === item) return;
      if (result === dict) result = dict.copy();
      result.set(key, expanded);
    });
    if (dict.frozen && this.textsSeen === textsSeen) withoutReferences.add(dict);
    return result;
  }

  private expandText(text: string, path: readonly Value[]): Value {
    this.textsSeen++;
    const { whole, references, rest } = parse(text);
    if (whole !== undefined) {
      const target = this.resolve(whole, path);
      // It is now in two places, and a later source that merges into one must not change the other.
      return target === undefined ? text : freeze(target);
    }
    let expanded = "";
    for (const { before, written, name } of references) {
      const target = name === undefined ? written.slice(1) : this.resolve(name, path);
      if (target !== undefined && typeof target !== "string") {
        const message = `'${written}' is a ${typeName(target)}, and only a string can be part of a longer one`;
        this.onFault(new FaultAtPath("ext-pillar-failed", message, [...path]));
      }
      meter.checkText((expanded += before + (typeof target === "string" ? target : written)).length);
    }
    return expanded + rest;
  }

  private resolve(name: string, from: readonly Value[]): Value | undefined {
    meter.step();
    if (this.resolved.has(name)) return this.resolved.get(name);
    if (this.resolving.has(name)) {
      this.onFault(
        new FaultAtPath("unresolved-reference", `the reference '\${${name}}' leads back to itself`, [
          ...from,
        ]),
      );
      return undefined;
    }
    meter.checkDepth(this.resolving.add(name).size);
    const value = this.lookUp(name, from);
    this.resolving.delete(name);
    this.resolved.set(name, value);
    return value;
  }

  private lookUp(name: string, from: readonly Value[]): Value | undefined {
    let value: Value = this.root;
    let expanded = false;
    const path: Value[] = [];
    for (const key of keysOf(name)) {
      // The way to a key may itself lead through a reference.
      if (typeof value === "string" && !expanded) [value, expanded] = [this.expand(value, path), true];
      const child: Value | undefined = value instanceof Dict ? value.get(key) : undefined;
      if (child === undefined) {
        const fault = new FaultAtPath("unresolved-reference", `the reference '\${${name}}' names no value`, [
          ...from,
        ]);
        this.onFault(withSuggestion(fault, key, value instanceof Dict ? value.keys() : []));
        return undefined;
      }
      value = child;
      path.push(key);
    }
    return expanded ? value : this.expand(value, path);
  }
}
