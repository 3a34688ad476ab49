import { wrapText } from "../../jinja/builtins/wrap-text.js";
import { callMethod } from "../../values/attributes.js";
import { joinText, repeatText, sliceText, stripSpace, textLength } from "../../values/code-points.js";
import { valueError } from "../../values/errors.js";
import { expectInt, expectText, isTruthy } from "../../values/inspect.js";
import { NO_KEYWORDS, type Value } from "../../values/value.js";
import { definePure } from "./definition.js";

// The output must equal Salt's, or every file that holds a banner would change.
const TITLE = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT";
const TEXT =
  "The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.";

function onOneLine(words: Value): string {
  const expanded = callMethod(
    expectText(words, "the banner's text"),
    "expandtabs",
    [],
    NO_KEYWORDS,
  ) as string;
  return expanded.replace(/[\n-\r]/g, " ");
}

function banner(
  size: Value = 72,
  commentMark: Value = "#",
  borderMark: Value = "#",
  start: Value = null,
  end: Value = null,
  title: Value = null,
  text: Value = null,
  newline: Value = false,
): string {
  const width = expectInt(size, "width");
  const comment = expectText(commentMark, "commentchar");
  const [left, right] = [stripSpace(comment, false), stripSpace(comment)];
  const inside = width - textLength(left) - textLength(right);
  if (inside <= 2) throw valueError("the width is too small for a banner");

  const border = comment + repeatText(sliceText(expectText(borderMark, "borderchar"), 0, 1), inside) + right;
  const spacer = comment + repeatText(" ", width - 2 * textLength(comment)) + comment;
  const paragraph = (words: Value, align: "center" | "ljust") =>
    wrapText(onOneLine(words), inside - 2).map(
      (line) => `${left} ${callMethod(line, align, [inside - 2], NO_KEYWORDS) as string} ${right}`,
    );
  const optional = (line: Value) => (line === null ? [] : [expectText(line, "blockstart or blockend")]);
  const body = [spacer, ...paragraph(title ?? TITLE, "center"), spacer, ...paragraph(text ?? TEXT, "ljust")];
  return joinText(
    [...optional(start), border, ...body, border, ...optional(end), ...(isTruthy(newline) ? [""] : [])],
    "\n",
  );
}

export const bannerFunction = definePure(
  "slsutil.banner",
  "width?, commentchar?, borderchar?, blockstart?, blockend?, title?, text?, newline?",
  banner,
);
