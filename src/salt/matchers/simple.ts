import { cached } from "../../values/cache.js";
import { type ErrorCode, PyError, RenderError } from "../../values/errors.js";
import { globMatcher } from "../../values/fnmatch.js";
import { compileRegex } from "../../values/regex/regex.js";
import { contains } from "../../values/sequence.js";
import { Tuple, type Value } from "../../values/value.js";
import type { MatchSubject } from "../context.js";
import { formatAddress, memberOf, parseAddress, parseNetwork } from "../network/address.js";
import { type PatternSyntax, SubdictTarget } from "./subdict.js";

export type Predicate = (subject: MatchSubject) => boolean;
type TextMatcher = (target: string, delimiter: string) => Predicate;

/** For a target that Salt only logs about: it matches nothing, and every minion is told. */
export function neverMatches(code: ErrorCode, message: string): Predicate {
  return (subject) => {
    subject.warn(code, message);
    return false;
  };
}

function glob(target: string): Predicate {
  if (target === "*") return () => true;
  const test = globMatcher(target);
  return (subject) => test(subject.minionId());
}

function pcre(target: string): Predicate {
  try {
    const regex = compileRegex(target, 0);
    return (subject) => Boolean(regex.match(subject.minionId()));
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    throw new RenderError(
      "invalid-target",
      `the target '${target}' is not a valid regular expression: ${error.message}`,
    );
  }
}

function list(target: string): Predicate {
  const names = new Set(target.split(","));
  return (subject) => {
    const id = subject.minionId();
    return id.includes(",") ? `,${target},`.includes(`,${id},`) : names.has(id);
  };
}

const addressOf = cached(parseAddress);

function ipcidr(target: string): Predicate {
  const address = parseAddress(target);
  if (address !== undefined) {
    const [grain, text] = [`ipv${address.version}`, formatAddress(address)];
    return ({ grains }) => {
      const addresses = grains.get(grain);
      return addresses !== undefined && contains(addresses, text);
    };
  }
  const network = parseNetwork(target);
  if (network === undefined) {
    return neverMatches(
      "invalid-target",
      `'${target}' is not an address, or a network with no host bits set, so it matches nothing`,
    );
  }
  const grain = `ipv${network.version}`;
  const isMember = memberOf(network);
  const isInside = (item: Value) => {
    const held = typeof item === "string" ? addressOf(item) : undefined;
    if (held !== undefined) return isMember(held);
    throw new RenderError(
      "invalid-target",
      `the target '${target}' cannot be tested: the grain '${grain}' holds something that is not an address`,
    );
  };
  return ({ grains }) => {
    const addresses = grains.get(grain);
    if (addresses === undefined) return false;
    if (addresses instanceof Tuple) return addresses.items.some(isInside);
    return Array.isArray(addresses) ? addresses.some(isInside) : isInside(addresses);
  };
}

function dataMatcher(source: "grains" | "pillar", syntax: PatternSyntax): TextMatcher {
  return (target, delimiter) => {
    if (!target.includes(delimiter)) {
      const advice = `write '${target}${delimiter}${syntax === "regex" ? ".*" : "*"}' for any value`;
      return neverMatches(
        "grain-target-without-value",
        `the target '${target}' has no value, so it matches nothing; ${advice}`,
      );
    }
    const compiled = new SubdictTarget(target, delimiter, syntax);
    return (subject) => compiled.matches(subject[source], subject);
  };
}

/** The matchers that are not built from others. */
export const SIMPLE_MATCHERS = {
  glob,
  pcre,
  list,
  ipcidr,
  grain: dataMatcher("grains", "glob"),
  grain_pcre: dataMatcher("grains", "regex"),
  pillar: dataMatcher("pillar", "glob"),
  pillar_pcre: dataMatcher("pillar", "regex"),
  pillar_exact: dataMatcher("pillar", "exact"),
} satisfies Record<string, TextMatcher>;

export type SimpleMatcherName = keyof typeof SIMPLE_MATCHERS;
