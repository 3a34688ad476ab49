// The YAML 1.1 types that unquoted text takes. Python's `$` lets one line break follow, and so do these.

const BOOL = /^(?:yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF)\n?$/;
const NULL = /^(?:~|null|Null|NULL)\n?$/;
const INT = /^[-+]?(?:0|[1-9][\d_]*|0[0-7_]+|0b[01_]+|0x[\da-fA-F_]+)\n?$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))\n?$/;
const DATE = /^\d{4}-\d\d-\d\d\n?$/;
const DATE_AND_TIME =
  /^\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?\n?$/;
// The places are checked apart, since a repeated group overflows the matcher's stack on a long text.
const BASE_60 = /^[-+]?(\d)[\d_]*:[\d:]*(\.[\d_]*)?\n?$/;
const BAD_PLACE = /:(?![0-5]?\d(?!\d))/;

/** Spares an address or a duration the tests above. */
const NO_NUMBER = /^\d+(?:\.\d+\.|[g-wyz/])/;

const SYMBOLS = new Map([
  ["<<", "!!merge"],
  ["=", "!!value"],
  ["!", "!!yaml"],
  ["&", "!!yaml"],
  ["*", "!!yaml"],
]);

export function implicitTag(text: string): string {
  const first = text.charAt(0);
  if (first === "") return "!!null";
  if (first > "9") {
    if (text.length > "false\n".length) return "!!str";
    return BOOL.test(text) ? "!!bool" : NULL.test(text) ? "!!null" : symbolTag(text);
  }
  if (first < "+" || first === "/") return symbolTag(text);
  if (NO_NUMBER.test(text)) return "!!str";
  if (INT.test(text)) return "!!int";
  if (FLOAT.test(text)) return "!!float";
  if (DATE.test(text) || DATE_AND_TIME.test(text)) return "!!timestamp";
  const base60 = BASE_60.exec(text);
  if (!base60 || BAD_PLACE.test(text)) return "!!str";
  if (base60[2] !== undefined) return "!!float";
  return base60[1] === "0" ? "!!str" : "!!int";
}

function symbolTag(text: string): string {
  return (text.length <= "<<\n".length && SYMBOLS.get(text.replace(/\n$/, ""))) || "!!str";
}
