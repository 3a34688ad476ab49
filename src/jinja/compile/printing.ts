import { ambient } from "../../values/ambient.js";
import { expectText } from "../../values/inspect.js";
import { escape, Markup } from "../../values/markup.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import type { Expression, Of } from "../parse/nodes.js";
import { blame } from "../runtime/blame.js";
import type { Frame } from "../runtime/context.js";
import { TemplateModule } from "../runtime/module.js";
import { TextSite } from "../runtime/output.js";
import { saltText } from "../runtime/salt-text.js";
import type { Site } from "../template-text.js";
import { compileExpression } from "./expressions.js";
import { type Action, escapes, type Place, siteOf } from "./place.js";

export function compileOutput(node: Of<"Output">, place: Place): Action {
  const writes = node.children.map((child) =>
    child.typename === "TemplateData" ? compileText(child, place) : compilePrint(child, place),
  );
  if (writes.length === 1 && !place.yieldsToParent) return writes[0] as Action;
  return (frame) => {
    if (place.yieldsToParent && frame.context.parentProgram) return;
    for (const write of writes) write(frame);
  };
}

function compileText({ value, lineno }: Of<"TemplateData">, place: Place): Action {
  const length =
    place.settings.syntax.newline_sequence === "\r\n" ? value.replaceAll("\r", "").length : value.length;
  const site = new TextSite(place.templateText, lineno, lineno + length);
  return (frame) => frame.output.write(value, site);
}

function compilePrint(node: Expression, place: Place): Action {
  const evaluate = compileExpression(node, place);
  const site = siteOf(node, place);
  const print = place.settings.saltTags ? saltText : toText;
  const isCall = node.typename === "Call";
  return (frame) => {
    const { rendering } = frame.context;
    if (isCall) rendering.lastCapture = undefined;
    const value = evaluate(frame);
    try {
      if (value instanceof TemplateModule) return frame.output.write(value.output.text, value.output);
      if (value === null) ambient.log.doubts?.push({ kind: "printed-none", span: site.span });
      let text = typeof value === "string" ? value : print(value);
      if (escapes(place, frame) && !(value instanceof Markup)) text = escape(text).text;
      // A one-line value could equal some earlier capture by chance.
      const origin = isCall || text.includes("\n") ? rendering.outputOf(text) : undefined;
      frame.output.write(text, origin ?? site);
    } catch (error) {
      throw blame(error, site);
    }
  };
}

/** Writes what a `call` or `filter` block gave, which is neither converted to text nor escaped. */
export function writeResult(frame: Frame, value: Value, site: Site): void {
  const text = expectText(value, "the result of the block");
  frame.output.write(text, frame.context.rendering.outputOf(text) ?? site);
}
