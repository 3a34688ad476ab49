// The checks that need no schema.
import { fileOfRead } from "../compile/files/reads.js";
import { maskSource } from "../inspect/mask/mask.js";
import { maskMessage } from "../inspect/mask/message.js";
import { Environment } from "../jinja/environment.js";
import { saltFilters, saltTests } from "../salt/filters/index.js";
import type { Predicate } from "../salt/matchers/simple.js";
import { cached } from "../values/cache.js";
import { RenderError } from "../values/errors.js";
import { globMatcher } from "../values/fnmatch.js";
import { findPath, type KeyPath, valueAt } from "../values/key-path.js";
import { LimitError } from "../values/meter.js";
import { StandIn } from "../values/stand-in.js";
import type { Value } from "../values/value.js";
import { type Breach, OPEN, PASSED, type Test } from "./check.js";
import { PrivateView } from "./private-view.js";
import { canonical, toJson } from "./schema/json.js";
import { holdsUnknown, isUnknown, mayBeHidden } from "./unknown.js";

/** A key in brackets after a name, or else any quoted text. */
const QUOTED = /((?<=[\w\]])\[(?:"[^"]*"|'[^']*')\])|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g;

let jinja: Environment | undefined;

/** Throws a `RenderError` if it is no expression. */
export function assertTest(expression: string): Test {
  jinja ??= new Environment({ filters: saltFilters, tests: saltTests });
  if (/^\s*\{[{%]/.test(expression) || expression.includes("%}"))
    throw new RenderError("template-syntax", "it must be one expression, with no {{ }} or {% %} around it");
  const template = jinja.compile(`{% if ${expression} %}true{% endif %}`, "");
  // A quoted text may be the very secret. A number is a bound, as in a schema's message.
  const shown = expression
    .trim()
    .replace(/\s+/g, " ")
    .replace(QUOTED, (text, key?: string) => key ?? maskSource(text, false));
  return ({ id, grains, pillar, hasUnknowns }) => {
    let subject: KeyPath = [];
    let [metUnknown, isAbsent] = [false, false];
    const view = new PrivateView(pillar, (path, value) => {
      if (value === undefined) isAbsent = true;
      else if (isChildOf(path, subject)) subject = path;
      if (!hasUnknowns || !isUnknown(value)) return undefined;
      metUnknown = true;
      return new StandIn(undefined, value as string);
    });
    const variables = new Map<string, Value>().set("pillar", view).set("grains", grains);
    let problem = `${shown} is false`;
    try {
      if (template.render({ variables }).text !== "") return PASSED;
    } catch (error) {
      if (!(error instanceof RenderError) || error instanceof LimitError) throw error;
      problem = `it cannot be worked out: ${maskMessage(error.code, error.message, `${expression} ${id}`)}`;
    }
    // What is made of a stand-in, as by `~`, gives a result and no error.
    return metUnknown ? OPEN : { breaches: [{ problem, path: isAbsent ? undefined : subject }] };
  };
}

/** The first value that the expression reads is taken for its subject, and is followed as far down as it goes. */
function isChildOf(path: KeyPath, parent: KeyPath): boolean {
  return path.length === parent.length + 1 && parent.every((key, at) => key === path[at]);
}

export function uniqueTest(key: string): Test {
  return ({ pillar, hasUnknowns }) => {
    const path = findPath(pillar, key);
    if (path === undefined) return hasUnknowns && mayBeHidden(pillar, key) ? OPEN : PASSED;
    const value = valueAt(pillar, path) as Value;
    return hasUnknowns && holdsUnknown(value)
      ? OPEN
      : { breaches: [], claim: { text: canonical(toJson(value)), path } };
  };
}

export function onlyTest(glob: string, readers: Predicate, only: string): Test {
  const isCovered = globMatcher(glob);
  const coveredBy = cached((read) => {
    const { path } = fileOfRead(read) ?? {};
    return path !== undefined && isCovered(path) && path;
  });
  return ({ files, links, matches }) => {
    const breaches: Breach[] = [];
    for (const read of files) {
      const real = links.get(read);
      const path = coveredBy(read) || (real !== undefined && isCovered(real) && real);
      if (path) breaches.push({ problem: `${path} is only for ${only}`, read });
    }
    const isAllowed = breaches.length === 0 || matches(readers);
    return isAllowed === undefined ? OPEN : isAllowed ? PASSED : { breaches };
  };
}
