import { Dict } from "../values/dict.js";
import { typeName } from "../values/inspect.js";
import type { Value } from "../values/value.js";
import type { Diagnostic } from "./result.js";

const LEADING_KEY = /^\s*(?:- +)*(?:[A-Za-z_][\w.-]*:(?=\s|$))?/;
const JINJA_TAG = /(\{\{.*?\}\}|\{%.*?%\})/;
const JINJA_LITERAL = /"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\b\d[\w.]*/g;
/** Longer lines are data, and nobody reads them in a report. */
const LONGEST_EXCERPT = 1000;

function blank(text: string): string {
  return text.replace(/[^\s"'[\]{}]/g, "*");
}

/**
 * Keeps a line's key and its Jinja code, and stars out whatever could be a value. Columns stay where they
 * were, so a caret still points at the right place. A tag that is never closed counts as a value.
 */
export function maskSource(source: string): string {
  const line = source.slice(0, LONGEST_EXCERPT);
  const key = LEADING_KEY.exec(line)?.[0] ?? "";
  const parts = line.slice(key.length).split(JINJA_TAG);
  return key + parts.map((part, n) => (n % 2 ? part.replace(JINJA_LITERAL, blank) : blank(part))).join("");
}

const TRACEBACK_FRAME = /^(?:Traceback \(most recent call last\):|\s+File ".*", line \d+(?:, in \S+)?)$/;
const EXCEPTION_TYPE = /^[A-Za-z_][\w.]*(?:Error|Exception|Exit)\b:?/;

/** Keeps a traceback's frames and exception types. Its code and messages may hold values. */
export function maskDetail(detail: string): string {
  return detail
    .split("\n")
    .map((line) => {
      if (TRACEBACK_FRAME.test(line)) return line;
      const type = EXCEPTION_TYPE.exec(line)?.[0] ?? "";
      return type + blank(line.slice(type.length));
    })
    .join("\n");
}

export function maskDiagnostic<T extends Diagnostic>(diagnostic: T): T {
  const { source, detail } = diagnostic;
  return {
    ...diagnostic,
    ...(source && { source: maskSource(source) }),
    ...(detail && { detail: maskDetail(detail) }),
  };
}

/** Keeps keys and the lengths of lists. Every other value becomes its type, as in `<str>`. */
export function maskValue(value: Value): Value {
  if (value instanceof Dict) return Dict.from(value.entries().map(([key, item]) => [key, maskValue(item)]));
  return Array.isArray(value) ? value.map(maskValue) : `<${pillarType(value)}>`;
}

/** A minion cannot tell an OrderedDict from a dict. */
export function pillarType(value: Value): string {
  return value instanceof Dict ? "dict" : typeName(value);
}
