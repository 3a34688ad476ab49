import { DEFAULT_SYNTAX, type Syntax } from "../../jinja/syntax.js";
import { Dict } from "../../values/dict.js";
import { DataError } from "../../values/errors.js";
import { isTruthy } from "../../values/inspect.js";
import { parseJson } from "../../values/json/read.js";
import { toText } from "../../values/text.js";
import type { Options } from "../options.js";

/** `jinja_sls_env` is for SLS files, and `jinja_env` for top files. */
export function configuredSyntax(options: Options, option: "jinja_env" | "jinja_sls_env"): Syntax {
  const syntax = withOptions(DEFAULT_SYNTAX, options.mapping(option));
  return {
    ...syntax,
    trim_blocks: syntax.trim_blocks || options.flag("jinja_trim_blocks"),
    lstrip_blocks: syntax.lstrip_blocks || options.flag("jinja_lstrip_blocks"),
  };
}

const HEADER = /^((?:#!(?!\/).*\r?\n)?)#jinja2:(.*)(\r?\n|$)/;

/** Applies a `#jinja2: {…}` line, and hides it in a comment so that later lines keep their numbers. */
export function applyHeader(text: string, base: Syntax): { text: string; syntax: Syntax } | undefined {
  const [line, shebang, json = "", lineBreak] = HEADER.exec(text) ?? [];
  if (line === undefined) return undefined;
  try {
    const options = parseJson(json);
    if (!(options instanceof Dict)) return undefined;
    const syntax = withOptions(base, options);
    const comment = `${syntax.comment_start_string}${lineBreak}${syntax.trim_blocks ? "+" : ""}${syntax.comment_end_string}`;
    return { text: shebang + comment + text.slice(line.length), syntax };
  } catch (error) {
    if (error instanceof DataError) return undefined;
    throw error;
  }
}

/** As in Salt, names are read in any case, and one that Jinja lacks is skipped. */
function withOptions(base: Syntax, options: Dict): Syntax {
  const syntax: Record<string, string | boolean | null> = { ...base };
  options.forEach((value, key) => {
    const name = toText(key).toLowerCase();
    if (!Object.hasOwn(syntax, name)) return;
    if (typeof syntax[name] === "boolean") syntax[name] = isTruthy(value);
    else syntax[name] = value === null && name.startsWith("line_") ? null : toText(value);
  });
  return { ...base, ...syntax };
}
