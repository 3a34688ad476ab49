import { sorted } from "../../values/compare.js";
import { deepCopy } from "../../values/copy.js";
import { Dict } from "../../values/dict.js";
import { asNumber, asText, expectText, isTruthy } from "../../values/inspect.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { toNumber } from "../filters/text.js";
import { type Definition, define } from "./definition.js";
import { filterBy, foundOr, lookUp } from "./look-up.js";

const STAND_INS = {
  domain: "DOMAINNAME",
  fqdn: "MINION.DOMAINNAME",
  id: "MINION.DOMAINNAME",
  host: "MINION",
  localhost: "MINION",
  nodename: "MINION",
};

/** Salt's `is_true`. */
function isSwitchedOn(flag: Value): boolean {
  const text = asText(flag);
  const number = asNumber(text === undefined ? flag : toNumber(text));
  if (number !== undefined) return number > 0;
  return text === undefined ? isTruthy(flag) : text.toLowerCase() === "true";
}

function sanitised(grains: Dict, wanted: Value): Dict {
  if (!isSwitchedOn(wanted)) return grains;
  for (const [name, standIn] of Object.entries(STAND_INS)) if (grains.has(name)) grains.set(name, standIn);
  const serial = grains.get("serialnumber");
  if (serial !== undefined) {
    const text = expectText(serial, "the grain 'serialnumber'");
    grains.set("serialnumber", text.slice(0, Math.floor(text.length * 0.75)).padEnd(text.length, "X"));
  }
  return grains;
}

export const grainsFunctions: Definition[] = [
  ...["grains.get", "grains.fetch"].map((name) =>
    define(
      name,
      "key, default?, delimiter?, ordered?",
      ({ grains }, key, fallback = "", delimiter, ordered = true) => {
        const found = lookUp(grains, key, delimiter);
        return found === undefined ? fallback : ordered === true ? found : deepCopy(found);
      },
    ),
  ),
  define("grains.has_value", "key", ({ grains }, key) => lookUp(grains, key) !== undefined),
  define(
    "grains.equals",
    "key, value",
    ({ grains }, key, value) => toText(value) === toText(foundOr(lookUp(grains, key), "")),
  ),
  define(
    "grains.item",
    "*keys, default?, delimiter?, sanitize?, **ignored",
    ({ grains }, keys, fallback = "", delimiter, sanitize = false) =>
      sanitised(
        Dict.from((keys as Value[]).map((key) => [key, foundOr(lookUp(grains, key, delimiter), fallback)])),
        sanitize,
      ),
  ),
  define("grains.items", "sanitize?", ({ grains }, sanitize = false) =>
    sanitised(Dict.from(grains.entries()), sanitize),
  ),
  define("grains.ls", "", ({ grains }) => sorted(grains.keys())),
  define(
    "grains.filter_by",
    "lookup_dict, grain?, merge?, default?, base?",
    ({ grains }, table, grain = "os_family", merge, fallback, base) =>
      filterBy(table, lookUp(grains, grain), merge, fallback, base),
  ),
];
