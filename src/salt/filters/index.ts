import { equals } from "../../values/compare.js";
import { PyFunction, pyFunction } from "../../values/function.js";
import { renamed } from "../arguments.js";
import { base64Decode, base64Encode, digestFunction, hmacCheck, hmacCompute } from "../hashing.js";
import { randomHash, randomSample, randomShuffle } from "../random.js";
import { strftime } from "./dates.js";
import { dictFilters } from "./dicts.js";
import { globalFunctions } from "./globals.js";
import { jsonQueryFilter } from "./json-query.js";
import { listFilters } from "./lists.js";
import { methodCall } from "./method-call.js";
import { networkFilters } from "./network.js";
import { refusedFilters } from "./refused.js";
import { matchTest, regexFilters } from "./regex.js";
import { encodingFilters, serializerExtensionFilters } from "./serializers.js";
import { textFilters } from "./text.js";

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
  ...refusedFilters,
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

export const saltGlobals = byName(globalFunctions);
