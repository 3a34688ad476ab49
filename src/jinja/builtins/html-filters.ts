import { joinText } from "../../values/code-points.js";
import { Dict } from "../../values/dict.js";
import { valueError } from "../../values/errors.js";
import { PyFunction, pyFunction } from "../../values/function.js";
import { asText, expectInt, expectText, isTruthy } from "../../values/inspect.js";
import { dumpJson } from "../../values/json/write.js";
import { escape, Markup } from "../../values/markup.js";
import { isIterable, toList } from "../../values/sequence.js";
import { escapeMatches, latin1, toText } from "../../values/text.js";
import { Undefined } from "../../values/undefined.js";
import { Bytes, type Value } from "../../values/value.js";
import { TemplateModule } from "../runtime/module.js";
import type { Settings } from "../settings.js";
import { pathReader } from "./by-name.js";
import { pairsOf } from "./sequence-filters.js";
import { softText, textMethod } from "./text-filters.js";
import { urlize } from "./urlize.js";

const xmlattr = pyFunction("xmlattr", "d, autospace?", (dict, leadingSpace = true) => {
  const attributes = pairsOf(dict, "xmlattr").flatMap(({ items: [key = null, value = null] }) => {
    if (value === null || value instanceof Undefined) return [];
    if (/[\t-\r />=]/.test(expectText(key, "the name of an attribute"))) {
      throw valueError('the name of an XML attribute may not hold a space, "/", ">" or "="');
    }
    return [`${escape(key).text}="${escape(value).text}"`];
  });
  return (attributes.length > 0 && isTruthy(leadingSpace) ? " " : "") + joinText(attributes, " ");
});

export const htmlFilters: readonly PyFunction[] = [
  pyFunction("escape", "s", (value) =>
    value instanceof TemplateModule ? new Markup(toText(value)) : escape(value),
  ),
  pyFunction("forceescape", "value", (value) => escape(toText(value))),
  pyFunction("safe", "value", (value) => new Markup(toText(value))),
  pyFunction("striptags", "value", (value) => textMethod(new Markup(toText(value)), "striptags")),
  pyFunction("tojson", "value, indent?", toJson),
  pyFunction("urlencode", "value", urlEncode),
  urlize,
  xmlattr,
];

/** The filters that behave differently while autoescape is on. */
export function escapingFilters(settings: Settings): PyFunction[] {
  const markedSafe = ({ name, call }: PyFunction): PyFunction =>
    new PyFunction(name, (args, keywords) => new Markup(call(args, keywords) as string));
  const isSafe = (value: Value): boolean => value instanceof Markup;
  return [
    markedSafe(urlize),
    markedSafe(xmlattr),
    pyFunction("join", "value, d?, attribute?", (value, separator = "", path = null) => {
      const items = toList(value).map(pathReader(settings, path)).map(softText);
      return textMethod(items.some(isSafe) ? escape(separator) : separator, "join", items);
    }),
    pyFunction("replace", "s, old, new, count?", (text, old, replacement, count = null) => {
      const subject = isSafe(old) || isSafe(replacement) ? escape(text) : text;
      return textMethod(subject, "replace", softText(old), softText(replacement), count ?? -1);
    }),
  ];
}

function toJson(value: Value, indent: Value = null): Markup {
  const margin = indent === null ? null : (asText(indent) ?? expectInt(indent, "indent"));
  const json = dumpJson(value, { sortKeys: true, indent: margin });
  return new Markup(
    escapeMatches(json, /[<>&']/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
  );
}

function urlEncode(value: Value): string {
  if (asText(value) !== undefined || !isIterable(value)) return percentEncode(value, /[^\w.~/-]/g);
  const fields = (value instanceof Dict ? value.entries() : toList(value).map(toList)).map((pair) => {
    if (pair.length !== 2) throw valueError("urlencode needs pairs of a name and a value");
    return pair.map((part) => percentEncode(part, /[^\w.~ -]/g).replaceAll(" ", "+")).join("=");
  });
  return joinText(fields, "&");
}

function percentEncode(value: Value, unsafe: RegExp): string {
  const bytes = latin1(value instanceof Bytes ? value : new Bytes(Buffer.from(toText(value))));
  return escapeMatches(
    bytes,
    unsafe,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
}
