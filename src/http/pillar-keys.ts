import { Dict } from "../values/dict.js";
import { typeName } from "../values/inspect.js";
import { printValue } from "../values/json/print.js";
import { toText } from "../values/text.js";
import type { Value } from "../values/value.js";

export interface PillarKey {
  readonly key: string;
  readonly name: string;
  readonly depth: number;
  readonly type: string;
  readonly size?: number;
  readonly text?: string;
}

/** A row for each key and list item. A browser's JSON would reorder numeric keys, and turn 1.0 into 1. */
export function listKeys(pillar: Value, reveal: boolean): PillarKey[] {
  const rows: PillarKey[] = [];
  const visit = (entries: readonly (readonly [Value, Value])[], prefix: string, depth: number) => {
    for (const [part, value] of entries) {
      const name = toText(part);
      const row = { key: prefix + name, name, depth, type: typeName(value) };
      const children = childrenOf(value);
      rows.push(
        children
          ? { ...row, size: children.length }
          : { ...row, text: reveal ? printValue(value) : `<${row.type}>` },
      );
      if (children) visit(children, `${row.key}:`, depth + 1);
    }
  };
  visit(childrenOf(pillar) ?? [], "", 0);
  return rows;
}

function childrenOf(value: Value): (readonly [Value, Value])[] | undefined {
  return value instanceof Dict || Array.isArray(value) ? [...value.entries()] : undefined;
}
