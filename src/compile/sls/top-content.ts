import type { Predicate } from "../../salt/matchers/simple.js";
import { toInt } from "../../values/convert.js";
import { Dict } from "../../values/dict.js";
import { PyError } from "../../values/errors.js";
import { isTruthy, typeName } from "../../values/inspect.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { FaultAtPath } from "../render/draft.js";

/** One target of a top file, with the SLS names that it selects. */
export interface TopEntry {
  readonly section: Value;
  readonly target: Value;
  readonly matcher: string;
  readonly order: number;
  readonly ignoreMissing: boolean;
  /** The list as written: SLS names among options. */
  readonly items: Value;
  /** The target once it has been parsed. */
  predicate: Predicate | undefined;
}

export interface TopContent {
  /** By environment. */
  readonly sections: ReadonlyMap<string, readonly TopEntry[]>;
  readonly includes: readonly string[];
}

export function interpretTop(data: Value): TopContent {
  if (!(data instanceof Dict)) {
    throw invalid(`a top file must map environments to targets, but this gives a ${typeName(data)}`, []);
  }
  const sections = new Map<string, TopEntry[]>();
  let includes: string[] = [];
  data.forEach((targets, section) => {
    if (section === "include") includes = readIncludes(targets);
    else sections.set(toText(section), readSection(section, targets));
  });
  return { sections, includes };
}

function readIncludes(names: Value): string[] {
  if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  throw invalid("include must be a list of the names of other top files", ["include"]);
}

function readSection(section: Value, targets: Value): TopEntry[] {
  const entries: TopEntry[] = [];
  if (targets instanceof Dict)
    targets.forEach((items, target) => entries.push(entryOf(section, target, items)));
  else if (targets !== "" && !(Array.isArray(targets) && targets.length === 0)) {
    const found = targets === null ? "has none" : `is a ${typeName(targets)}`;
    throw invalid(`the environment '${toText(section)}' must be a mapping of targets, but it ${found}`, [
      section,
    ]);
  }
  return entries;
}

/** A top file that differs from minion to minion still shares most of its lists between them. */
const entriesByList = new WeakMap<Value[], TopEntry>();

function entryOf(section: Value, target: Value, items: Value): TopEntry {
  const known = Array.isArray(items) ? entriesByList.get(items) : undefined;
  if (known?.target === target && known.section === section) return known;
  const entry = readEntry(section, target, items);
  if (Array.isArray(items)) entriesByList.set(items, entry);
  return entry;
}

function readEntry(section: Value, target: Value, items: Value): TopEntry {
  const entry = {
    section,
    target,
    matcher: "compound",
    order: 0,
    ignoreMissing: false,
    items,
    predicate: undefined,
  };
  // Salt loops over whatever is here, so a mapping gives its keys, and text fails only where it matches.
  if (items instanceof Dict) entry.items = items.keys();
  else if (Array.isArray(items)) {
    for (const item of items) {
      if (!(item instanceof Dict)) continue;
      const [matcher, order] = [item.get("match"), item.get("order")];
      if (matcher !== undefined) entry.matcher = toText(matcher);
      if (order !== undefined) entry.order = readOrder(order, [section, target]);
      entry.ignoreMissing ||= isTruthy(item.get("ignore_missing") ?? false);
    }
  } else if (typeof items !== "string") throw notAList(entry);
  return entry;
}

export function notAList({ section, target, items }: TopEntry): FaultAtPath {
  const found = items === null ? "has none" : `has a ${typeName(items)}`;
  return invalid(`the target '${toText(target)}' needs a list of SLS names, but it ${found}`, [
    section,
    target,
  ]);
}

function readOrder(order: Value, path: Value[]): number {
  try {
    return Number(toInt(order));
  } catch (error) {
    if (error instanceof PyError && error.type === "ValueError") return 0;
    throw invalid(`order must be a number, not a ${typeName(order)}`, path);
  }
}

function invalid(message: string, path: Value[]): FaultAtPath {
  return new FaultAtPath("invalid-top", message, path);
}
