import { joinText } from "../../values/code-points.js";
import { Dict } from "../../values/dict.js";
import { type ErrorCode, RenderError } from "../../values/errors.js";
import { asText, typeName } from "../../values/inspect.js";
import { withSuggestion } from "../../values/suggest.js";
import { toText } from "../../values/text.js";
import { failIfStrictUndefined } from "../../values/undefined.js";
import { Tuple, type Value } from "../../values/value.js";
import { compileCompound } from "./compound.js";
import { splitWords } from "./nodegroups.js";
import { neverMatches, type Predicate, SIMPLE_MATCHERS, type SimpleMatcherName } from "./simple.js";

const MATCHER_NAMES = ["compound", "nodegroup", ...Object.keys(SIMPLE_MATCHERS)];

/** Given a target that is not a string, these match nothing in Salt. The others raise. */
const LENIENT_MATCHERS = new Set(["compound", "nodegroup", "glob", "list", "ipcidr"]);

/**
 * Parses a target once, to test against any number of minions. Throws `invalid-target` if it is malformed.
 * A target that Salt accepts but that can match nothing warns each subject that it is tested on.
 */
export function compileTarget(target: Value, matcher: string, nodegroups: Dict, delimiter = ":"): Predicate {
  if (!MATCHER_NAMES.includes(matcher)) {
    const message = `the matcher '${matcher}' is not supported; use one of ${MATCHER_NAMES.join(", ")}`;
    throw withSuggestion(new RenderError("invalid-target", message), matcher, MATCHER_NAMES);
  }
  const text = asText(target);
  if (text === undefined) return compileNonText(target, matcher, nodegroups);
  if (matcher === "compound")
    return compileCompound(splitWords(text), nodegroups, `the compound target '${text}'`);
  if (matcher === "nodegroup") return compileCompound([`N@${text}`], nodegroups, `the nodegroup '${text}'`);
  return SIMPLE_MATCHERS[matcher as SimpleMatcherName](text, delimiter);
}

function compileNonText(target: Value, matcher: string, nodegroups: Dict): Predicate {
  const items = target instanceof Tuple ? target.items : Array.isArray(target) ? target : undefined;
  if (items !== undefined && matcher === "list") {
    items.forEach(failIfStrictUndefined);
    const names = new Set(items.map(asText));
    return (subject) => names.has(subject.minionId());
  }
  if (items !== undefined && matcher === "compound") {
    const words = items.map((item) => toText(item));
    return compileCompound(words, nodegroups, `the compound target '${joinText(words, " ")}'`);
  }
  const problem = `a target of type ${typeName(target)} matches nothing; put it in quotes`;
  if (LENIENT_MATCHERS.has(matcher)) return neverMatches("invalid-target", problem);
  throw new RenderError("invalid-target", problem);
}

/** A compound target of our own settings. Salt lets one pass that can match nobody, which would turn it off unseen. */
export function compileSoundTarget(target: string, nodegroups: Dict): Predicate {
  const predicate = compileTarget(target, "compound", nodegroups);
  const warn = (code: ErrorCode, message: string) => {
    throw new RenderError(code, message);
  };
  predicate({ minionId: () => "", grains: new Dict(), pillar: new Dict(), warn });
  return predicate;
}
