// A message puts quotes around whatever came from a file or from data. Any of that may be a secret: a key can
// be computed from one, and a password that starts with "!" is read as a tag. So a quotation is hidden unless
// all its words are known to be names.
import type { ErrorCode } from "../../values/errors.js";

const HIDDEN = "***";
const WORD = /[\p{L}\p{N}_]+/gu;
/** An apostrophe opens nothing, and a quote closes only where a word could end. */
const QUOTATION = /(?<![\p{L}\p{N}_])(['"])((?:\\.|[^])*?)\1(?=$|[\s,.:;?)\]])/gu;
/** Between two quotations, any other word is taken for part of a secret that holds quotes itself. */
const PROSE = /\b(?:line \d+|[A-Z]?[a-z_]+|[A-Z]+)\b/g;
/** These are followed by a name from the config or the request, or by one of ours. */
const BEFORE_A_NAME = /(?:is not in the environment |did you mean |\(\) needs the argument |salt\[)$/;
const LONGEST_SYMBOL = 5;
const RAISED_LITERAL = /(?:raise|exception['"\]]*)\(\s*(?:'([^']*)|"([^"]*))/;

/** Words that messages quote by themselves: types, Jinja's tags, and advice. */
const OUR_WORDS = new Set(
  `NoneType bool bytes date datetime dict float function generator int list range set str tuple Markup Undefined
  OrderedDict dict_items dict_keys dict_values and or in if elif else endif for endfor macro endmacro call
  endcall filter endfilter endset block endblock with endwith raw endraw import as load_yaml load_json
  load_text endload jinja s sdb get sls init YAML 1 2`.split(/\s+/),
);

/** Their messages are made of the config, the request, the checks and the names of keys alone. */
const ABOUT_THE_CONFIG = new Set<ErrorCode>([
  "unknown-pillarenv",
  "unknown-ext-pillar",
  "git-ref-not-found",
  "git-root-not-found",
  "top-not-found",
  "root-without-top",
  "top-without-environment",
  "check-failed",
  "invalid-check",
  "doubtful",
]);

/** Keeps as much of a template's own message as the call spells out at its start. */
export function maskRaised(message: string, source: string): string {
  const [, single, double] = RAISED_LITERAL.exec(source) ?? [];
  const literal = single ?? double ?? "";
  let length = 0;
  while (length < literal.length && message[length] === literal[length]) length++;
  return length === message.length ? message : message.slice(0, length) + HIDDEN;
}

/** `names` is text whose words are no secret. */
export function maskMessage(code: ErrorCode, message: string, names: string): string {
  if (ABOUT_THE_CONFIG.has(code)) return message;
  const known = new Set(names.match(WORD));
  const isName = (text: string) =>
    text.match(WORD)?.every((word) => known.has(word) || OUR_WORDS.has(word)) ??
    text.length <= LONGEST_SYMBOL;
  const isProse = (text: string) =>
    (text.replace(PROSE, " ").match(WORD) ?? []).every((word) => known.has(word));

  let [masked, at] = ["", 0];
  for (const { 0: quotation, 1: quote, 2: text = "", index } of message.matchAll(QUOTATION)) {
    const before = message.slice(at, index);
    if (/['"]/.test(withoutApostrophes(before)) || (at > 0 && !isProse(before))) break;
    masked += before + (isName(text) || BEFORE_A_NAME.test(before) ? quotation : `${quote}${HIDDEN}${quote}`);
    at = index + quotation.length;
  }
  // Quotes that do not pair up are a secret's own, so all that lies between them goes.
  const rest = message.slice(at);
  const marks = withoutApostrophes(rest);
  const [first, last] = [marks.search(/['"]/), marks.search(/['"][^'"]*$/)];
  if (first === -1) return masked + rest;
  return masked + (at === 0 ? rest.slice(0, first) : " ") + HIDDEN + rest.slice(last + 1);
}

/** Keeps every offset. */
function withoutApostrophes(text: string): string {
  return text.replace(/(?<=[a-z])'(?=s )/g, " ");
}
