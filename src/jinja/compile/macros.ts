import type { Value } from "../../values/value.js";
import type { Of } from "../parse/nodes.js";
import { missing } from "../runtime/lookup.js";
import { Macro, type MacroCode } from "../runtime/macro.js";
import { compileStore } from "./assignment.js";
import { compileCall } from "./calls.js";
import { compileExpression } from "./expressions.js";
import { type Action, type Evaluator, type Place, siteOf, within } from "./place.js";
import { writeResult } from "./printing.js";
import { readsFirst } from "./scope.js";

export function compileMacro(node: Of<"Macro">, place: Place): Action {
  const code = compileCode(node, place);
  const store = compileStore(node.name, place, true);
  return (frame) => store(frame, new Macro(code, frame));
}

export function compileCallBlock(node: Of<"CallBlock">, place: Place): Action {
  const code = compileCode(node, place);
  const call = compileCall(node.call, place, compileExpression, (frame): Value => new Macro(code, frame));
  const site = siteOf(node, place);
  return (frame) => writeResult(frame, call(frame), site);
}

function compileCode(node: Of<"Macro" | "CallBlock">, place: Place): MacroCode {
  const scope = place.scope.reentrant();
  const parameters = node.parameters.map(({ name }) => name);
  const firstDefault = parameters.length - node.defaults.length;
  for (const name of parameters) scope.declare(name);
  const special = (name: string): number | undefined =>
    readsFirst(node.body, name) ? scope.declare(name) : undefined;
  const caller = special("caller");
  if (caller !== undefined && caller < firstDefault) {
    throw siteOf(node, place).error("template-syntax", 'a parameter named "caller" needs a default');
  }
  const [kwargs, varargs] = ["kwargs", "varargs"].map((name) =>
    parameters.includes(name) ? undefined : special(name),
  );
  for (const part of [...node.defaults, node.body]) scope.survey(part);

  const inside = within(place, scope, { inLoop: false, yieldsToParent: false });
  const name = node.typename === "Macro" ? node.name : null;
  const fallbacks = parameters.map((parameter, index): Evaluator => {
    const value = node.defaults[index - firstDefault];
    if (value) return compileExpression(value, inside);
    const reason = `${name === null ? "the call block" : `the macro ${name}`} was not given "${parameter}"`;
    return () => missing(place.settings.strictUndefined, reason);
  });
  const enter = scope.entrance();
  const runBody = place.compile(node.body, inside);
  const run: MacroCode["run"] = (frame) => {
    enter(frame);
    for (let slot = 0; slot < fallbacks.length; slot++) {
      if (frame.slots[slot] === undefined) frame.slots[slot] = fallbacks[slot]?.(frame);
    }
    runBody(frame);
  };
  return { name, parameters, frameSize: scope.layout.size, caller, kwargs, varargs, run };
}
