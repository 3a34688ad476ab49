import type { PillarKey } from "./api/answers.js";
import { Dict } from "../values/dict.js";
import { typeName } from "../values/inspect.js";
import { printValue } from "../values/json/print.js";
import { showValue } from "../values/json/show.js";
import { exactPath, findPath, type KeyPath, keyText } from "../values/key-path.js";
import { toText } from "../values/text.js";
import type { Value } from "../values/value.js";

/** A row for each key and list item. A browser's JSON would reorder numeric keys, and turn 1.0 into 1. */
export function listKeys(pillar: Value, reveal: boolean): PillarKey[] {
  const rows: PillarKey[] = [];
  const visit = (entries: readonly (readonly [Value, Value])[], parent: KeyPath) => {
    for (const [part, value] of entries) {
      const name = toText(part);
      const path = [...parent, part];
      const row = {
        key: keyFor(pillar, path),
        name,
        nameType: typeName(part),
        depth: parent.length,
        type: typeName(value),
      };
      const children = childrenOf(value);
      rows.push(
        children
          ? { ...row, size: children.length }
          : { ...row, text: reveal ? showValue(value) : `<${row.type}>` },
      );
      if (children) visit(children, path);
    }
  };
  visit(childrenOf(pillar) ?? [], []);
  return rows;
}

/** As Salt writes it, unless that would stand for another key, or for none. */
function keyFor(pillar: Value, path: KeyPath): string {
  const text = keyText(path);
  const found = text && (exactPath(text) ?? findPath(pillar, text));
  return found && printValue([...found]) === printValue([...path]) ? text : showValue([...path]);
}

function childrenOf(value: Value): (readonly [Value, Value])[] | undefined {
  return value instanceof Dict || Array.isArray(value) ? [...value.entries()] : undefined;
}
