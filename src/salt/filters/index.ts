import { getAttribute } from "../../values/attributes.js";
import { equals } from "../../values/compare.js";
import { toFloat } from "../../values/convert.js";
import { PyDateTime } from "../../values/datetime.js";
import { Dict } from "../../values/dict.js";
import { updateDict } from "../../values/dict-methods.js";
import { RenderError, typeError, unsupported, valueError } from "../../values/errors.js";
import { PyFunction, pyFunction } from "../../values/function.js";
import { expectText } from "../../values/inspect.js";
import { toText } from "../../values/text.js";
import { PyObject, type Value } from "../../values/value.js";
import { renamed, unlessRaises } from "../arguments.js";
import { base64Decode, base64Encode, digestFunction, hmacCheck, hmacCompute } from "../hashing.js";
import { keywordsOf } from "../json-options.js";
import { randomHash, randomSample, randomShuffle } from "../random.js";
import { dictFilters } from "./dicts.js";
import { jsonQueryFilter } from "./json-query.js";
import { listFilters } from "./lists.js";
import { networkFilters } from "./network.js";
import { matchTest, regexFilters } from "./regex.js";
import { encodingFilters, serializerExtensionFilters } from "./serializers.js";
import { textFilters } from "./text.js";

/** Filters that look at the master's disk or network, each with an execution function that can stand in. */
const IMPURE_FILTERS = {
  dns_check: "dnsutil.A",
  file_hashsum: "file.get_hash",
  get_uid: "file.user_to_uid",
  http_query: "http.query",
  is_bin_file: "file.read",
  is_empty: "file.stats",
  is_text_file: "file.read",
  list_files: "file.find",
  which: "cmd.which",
};

function refused([name, alternative]: [string, string]): PyFunction {
  return new PyFunction(name, () => {
    throw new RenderError(
      "function-not-allowed",
      `the filter '${name}' reaches outside the pillar tree; call salt['${alternative}'] instead, and list it in pillarline.allow_functions`,
    );
  });
}

function asDateTime(value: Value): PyDateTime {
  if (value === null) return PyDateTime.now();
  const seconds = unlessRaises("ValueError", () => toFloat(value));
  if (seconds === undefined) throw valueError("strftime takes none or a Unix time, not a written date");
  return PyDateTime.fromTimestamp(seconds.value);
}

const strftime = pyFunction("strftime", "date, format?", (date, format = "%Y-%m-%d") =>
  asDateTime(date).strftime(expectText(format, "the format")),
);

/** A method that does not exist gives `None`. */
const methodCall = pyFunction(
  "method_call",
  "obj, f_name, *args, **kwargs",
  (target, name, args, keywords) => {
    const method = getAttribute(target, expectText(name, "the method's name"));
    if (method === undefined) return null;
    if (method instanceof PyObject && method.call) return method.call(args as Value[], keywordsOf(keywords));
    throw typeError(`the attribute '${toText(name)}' is not a method`);
  },
);

const randomHashFilter = pyFunction("random_hash", "size, hash_type?", randomHash);

function byName(functions: readonly PyFunction[]): ReadonlyMap<string, PyFunction> {
  return new Map(functions.map((entry) => [entry.name, entry]));
}

export const serializerFilters = byName(serializerExtensionFilters);

export const saltFilters = byName([
  ...serializerExtensionFilters,
  ...encodingFilters,
  ...textFilters,
  ...regexFilters,
  ...listFilters,
  ...dictFilters,
  ...networkFilters,
  ...["md5", "sha1", "sha256", "sha512"].map(digestFunction),
  ...Object.entries(IMPURE_FILTERS).map(refused),
  base64Encode,
  base64Decode,
  hmacCheck,
  hmacCompute,
  jsonQueryFilter,
  methodCall,
  randomSample,
  randomShuffle,
  randomHashFilter,
  renamed("rand_str", randomHashFilter),
  strftime,
  renamed("date_format", strftime),
]);

export const saltTests = byName([
  matchTest,
  pyFunction("equalto", "value, other", equals),
  pyFunction("list", "value", (value) => Array.isArray(value)),
]);

export const saltGlobals = byName([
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
]);
