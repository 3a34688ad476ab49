import { Dict } from "../../values/dict.js";
import { RenderError, typeError, unsupported } from "../../values/errors.js";
import { PyFunction, pyFunction } from "../../values/function.js";
import { updateDict } from "../../values/methods/dict.js";
import { toText } from "../../values/text.js";
import { keywordsOf } from "../json-options.js";

/** What a template can call by name, with no `salt[…]`. */
export const globalFunctions = [
  pyFunction("raise", "msg", (message) => {
    throw new RenderError("template-raised", toText(message));
  }),
  pyFunction("odict", "entries?, **keywords", (entries, keywords) => {
    const dict = new Dict();
    dict.kind = "ordered";
    updateDict(dict, entries, keywordsOf(keywords));
    return dict;
  }),
  new PyFunction("ifelse", () => {
    throw typeError("ifelse() does not work in Salt's pillar either; call salt['match.ifelse'] instead");
  }),
  new PyFunction("show_full_context", () => {
    throw unsupported("show_full_context(), which would print the master's whole config,");
  }),
];
