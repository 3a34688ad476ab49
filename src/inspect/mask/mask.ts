import { Dict } from "../../values/dict.js";
import type { ErrorCode } from "../../values/errors.js";
import { typeName } from "../../values/inspect.js";
import type { Value } from "../../values/value.js";
import { type Diagnostic, IN_TEXT, SPELLING } from "../../compile/result.js";
import type { Quote } from "../../compile/files/tree-file.js";
import { maskMessage, maskRaised } from "./message.js";
import { spelledWords } from "./spelling.js";

const LEADING_KEY = /^\s*(?:- +)*(?:[A-Za-z_][\w.-]*:(?=\s|$))?/;
const PLAIN_KEY = /^\s*(?:- +)*[a-z][a-z_.-]*:(?=\s|$)/;
const JINJA_TAG = /(\{\{.*?\}\}|\{%.*?%\})/;
/** The first form names a grain, an option, a top-level key or a function, and is no value. */
const JINJA_LITERAL =
  /(\b(?:grains(?:\[['"][\w.:-]+['"]\])+|(?:opts|pillar|salt)\[['"][\w.:-]+['"]\]))|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\b\d[\w.]*/g;
/** Longer lines are data, and nobody reads them in a report. */
const LONGEST_EXCERPT = 1000;

function blank(text: string): string {
  return text.replace(/[^\s"'[\]{}]/g, "*");
}

/**
 * Keeps a line's key and its Jinja code, and stars out whatever could be a value. Columns stay where they
 * were, so a caret still points at the right place. A tag that is never closed counts as a value.
 */
export function maskSource(source: string, keepsKey = true): string {
  const line = source.slice(0, LONGEST_EXCERPT);
  const key = keepsKey ? (LEADING_KEY.exec(line)?.[0] ?? "") : "";
  const maskCode = (tag: string) => tag.replace(JINJA_LITERAL, (text, name?: string) => name ?? blank(text));
  const parts = line.slice(key.length).split(JINJA_TAG);
  return key + parts.map((part, n) => (n % 2 ? maskCode(part) : blank(part))).join("");
}

export function maskQuote({ source = "", [IN_TEXT]: isInText }: Quote): string {
  return maskSource(source, !isInText);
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

/** The line at fault spells the name of a file, a target or a function, so what it spells is no value. */
const ABOUT_A_NAME = new Set<ErrorCode>([
  "template-not-found",
  "unknown-filter",
  "unknown-function",
  "function-not-allowed",
  "unknown-renderer",
  "invalid-include",
  "invalid-top",
  "invalid-target",
  "sls-not-found",
  "top-include-not-found",
  "class-not-found",
  "unresolved-reference",
  "outside-tree",
  "unknown-nodegroup",
  "grain-target-without-value",
  "repeated-target",
]);

/** Such a suggestion is a key of the data, which may have been computed from a secret. */
const ABOUT_A_KEY = /(?<!^grains) has no key /;

/** What may be shown with no reveal. The message keeps a name only if the line at fault, or its `Spelling`, has it. */
export function maskDiagnostic<T extends Diagnostic>(diagnostic: T): T {
  const { code, source = "", detail } = diagnostic;
  // Where the text does not parse, what looks like a key may be part of a value.
  const isUnparsed = code === "invalid-yaml" || code === "invalid-json";
  const hasKey = !diagnostic[IN_TEXT];
  const spelled = isUnparsed ? (hasKey && PLAIN_KEY.exec(source)?.[0]) || "" : maskQuote(diagnostic);
  const names = `${ABOUT_A_NAME.has(code) ? source : spelled} ${spelledWords(diagnostic.message, diagnostic[SPELLING])}`;
  const message =
    code === "template-raised"
      ? maskRaised(diagnostic.message, source)
      : maskMessage(code, diagnostic.message, names);
  const isWhole = message === diagnostic.message;
  return {
    ...diagnostic,
    message,
    ...(source && { source: maskSource(source, hasKey && (!isUnparsed || (isWhole && spelled !== ""))) }),
    ...(detail && { detail: maskDetail(detail) }),
    ...((!isWhole || ABOUT_A_KEY.test(message)) && { didYouMean: undefined }),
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
