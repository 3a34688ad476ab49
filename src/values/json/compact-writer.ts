import { Dict } from "../dict.js";
import { floatRepr } from "../float.js";
import { meter } from "../meter.js";
import { Float, type Value } from "../value.js";
import { NEEDS_ESCAPE } from "./write.js";

// In this file `+` joins texts, since a template literal converts each part again at a measurable cost.
function quote(text: string): string {
  if (!NEEDS_ESCAPE.test(text)) return '"' + text + '"';
  return JSON.stringify(text).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * Writes one-line JSON as `json.dumps` does, and leaves what JSON cannot hold to a subclass. A frozen dict
 * with nothing special in it keeps its text, so a subtree that many minions share is written once.
 */
export abstract class CompactWriter {
  protected readonly sharesText: boolean = true;
  private specialCount = 0;

  protected abstract isPlain(dict: Dict): boolean;
  protected abstract writeSpecial(value: Exclude<Value, string>, depth: number): string;

  write(value: Value, depth: number): string {
    if (typeof value === "string") return quote(value);
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Dict) {
      if (value.serialised !== undefined && this.sharesText) return value.serialised;
      if (this.isPlain(value)) return this.writeDict(value, depth);
    } else if (Array.isArray(value)) {
      return this.writeList(value, depth);
    } else if (value instanceof Float && Number.isFinite(value.value)) {
      return floatRepr(value.value);
    }
    this.specialCount++;
    return this.writeSpecial(value, depth);
  }

  private writeList(list: readonly Value[], depth: number): string {
    meter.checkDepth(depth);
    let text = "[";
    for (let index = 0; index < list.length; index++) {
      if (index > 0) text += ", ";
      text += this.write(list[index] as Value, depth + 1);
      meter.checkText(text.length);
    }
    return `${text}]`;
  }

  private writeDict(dict: Dict, depth: number): string {
    meter.checkDepth(depth);
    const specialBefore = this.specialCount;
    let text = "{";
    dict.forEach((value, key) => {
      if (text.length > 1) text += ", ";
      text += quote(key as string) + ": " + this.write(value, depth + 1);
      meter.checkText(text.length);
    });
    text += "}";
    if (dict.frozen && this.sharesText && this.specialCount === specialBefore) {
      // Reading a character makes V8 join the pieces now, and not once for every minion that holds them.
      text.charCodeAt(0);
      dict.serialised = text;
    }
    return text;
  }
}
