import { isUtf8 } from "node:buffer";
import { Dict } from "../dict.js";
import { PySet } from "../set.js";
import { toText } from "../text.js";
import { Bytes, Float, Tuple, type Value } from "../value.js";
import { CompactWriter } from "./compact-writer.js";

class Printer extends CompactWriter {
  protected override isPlain(dict: Dict): boolean {
    // A dict that looks like one of the codec's tags must not leave its text for the codec to reuse.
    return dict.hasOnlyTextKeys && !(dict.size === 1 && (dict.keys()[0] as string).startsWith("$"));
  }

  protected override writeSpecial(value: Exclude<Value, string>, depth: number): string {
    if (value instanceof Dict) {
      const entries = value
        .entries()
        .map(([key, item]) => `${this.key(key)}: ${this.write(item, depth + 1)}`);
      return `{${entries.join(", ")}}`;
    }
    if (value instanceof Float) return String(value.value);
    if (value instanceof Tuple) return this.write([...value.items], depth);
    if (value instanceof PySet) return this.write(value.items().sort(byText), depth);
    return this.write(value instanceof Bytes ? readable(value.data) : toText(value), depth);
  }

  private key(key: Value): string {
    const text = this.write(key, 1);
    return text.startsWith('"') ? text : this.write(text, 1);
  }
}

const printer = new Printer();

/** A value as `json.dumps` prints it, for `--format jsonl`. Keys become strings, and so do bytes. */
export function printValue(value: Value): string {
  return printer.write(value, 1);
}

/** Adds members, such as `"a": 1.0`, to the JSON of an object that has some. Parsing them would lose their types. */
export function withMembers(object: string, members: string): string {
  return `${object.slice(0, -1)}, ${members}}`;
}

function byText(left: Value, right: Value): number {
  const [a, b] = [toText(left), toText(right)];
  return a < b ? -1 : Number(a > b);
}

/** UTF-8, with `\xNN` for each byte that is not. */
function readable(data: Uint8Array): string {
  const bytes = Buffer.from(data);
  if (isUtf8(bytes)) return bytes.toString();
  let text = "";
  for (let at = 0; at < bytes.length; ) {
    const width = [1, 2, 3, 4].find((count) => isUtf8(bytes.subarray(at, at + count)));
    text += width ? bytes.toString("utf8", at, at + width) : `\\x${bytes.toString("hex", at, at + 1)}`;
    at += width ?? 1;
  }
  return text;
}
