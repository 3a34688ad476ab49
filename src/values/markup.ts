import { escapeMatches, quoteText, toText } from "./text.js";
import { PyObject, type Value } from "./value.js";

/** markupsafe's str subclass: text that is already safe in HTML, and escapes whatever is joined to it. */
export class Markup extends PyObject {
  readonly typeName = "Markup";

  constructor(readonly text: string) {
    super();
  }

  override isTruthy(): boolean {
    return this.text !== "";
  }

  override hashAs(): Value {
    return this.text;
  }

  override toText(): string {
    return this.text;
  }

  override toRepr(): string {
    return `Markup(${quoteText(this.text)})`;
  }
}

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  "'": "&#39;",
  '"': "&#34;",
};

export function escape(value: Value): Markup {
  if (value instanceof Markup) return value;
  return new Markup(escapeMatches(toText(value), /[&<>'"]/g, (character) => ENTITIES[character] as string));
}
