import { decodeHTML } from "entities/decode";
import { escape, Markup } from "../markup.js";
import { meter } from "../meter.js";
import { toList } from "../sequence.js";
import { splitText } from "../text-split.js";
import { Tuple, type Value } from "../value.js";
import { defineMethods, type Method, type Methods } from "./define.js";
import { TEXT_METHODS } from "./text.js";

/** The methods that put an argument into the result, and its position. They escape it first. */
const ESCAPED_ARGUMENT = new Map([
  ["replace", 1],
  ["center", 1],
  ["ljust", 1],
  ["rjust", 1],
]);

function asMarkup(value: Value): Value {
  if (Array.isArray(value)) return value.map(asMarkup);
  if (value instanceof Tuple) return new Tuple(value.items.map(asMarkup));
  return typeof value === "string" ? new Markup(value) : value;
}

function inherit(name: string, method: Method<string>): Method<Markup> {
  const prepare = (value: Value, index: number): Value => {
    if (name === "join") return toList(value).map(escape);
    return index === ESCAPED_ARGUMENT.get(name) ? escape(value) : value;
  };
  return (self, args, keywords) => asMarkup(method(self.text, args.map(prepare), keywords));
}

function unescape(text: string): string {
  meter.stepItems(text.length);
  return decodeHTML(text);
}

/** Drops HTML tags and comments, joins runs of white space and decodes entities. */
function stripTags(html: string): string {
  let text = "";
  let done = 0;
  for (let start = html.indexOf("<"); start >= 0; start = html.indexOf("<", done)) {
    meter.step();
    const isComment = html.startsWith("<!--", start);
    const end = isComment ? html.indexOf("-->", start + 4) : html.indexOf(">", start);
    if (end < 0) break;
    text += html.slice(done, start);
    done = end + (isComment ? 3 : 1);
  }
  return unescape(splitText(text + html.slice(done), undefined).join(" "));
}

export const MARKUP_METHODS: Methods<Markup> = new Map([
  ...Array.from(TEXT_METHODS, ([name, method]) => [name, inherit(name, method)] as const),
  ...defineMethods<Markup>({
    "escape(s, /)": (_self, value) => escape(value),
    "striptags()": (self) => stripTags(self.text),
    "unescape()": (self) => unescape(self.text),
  }),
]);
