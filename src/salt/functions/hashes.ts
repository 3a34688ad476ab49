import { characters } from "../../values/code-points.js";
import { toInt } from "../../values/convert.js";
import { valueError } from "../../values/errors.js";
import { asInt, expectInt, expectText, isTruthy } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import {
  base64Decode,
  base64Encode,
  digestFunction,
  encodeBase64,
  encodeBase64Lines,
  hexDigest,
  hmacCheck,
  hmacCompute,
  hmacDigest,
} from "../hashing.js";
import { Random, randomHash, randomSample, randomShuffle } from "../random.js";
import { type Definition, define, defineAs, definePure } from "./definition.js";

const DIGESTS = ["md5", "sha256", "sha512"];

function digest(value: Value, checksum: Value = "md5"): string {
  const name = toText(checksum);
  if (DIGESTS.includes(name)) return hexDigest(name, value);
  throw valueError(`the checksum '${name}' is not one of ${DIGESTS.join(", ")}`);
}

function checkGithubSignature(message: Value, secret: Value, signature: Value): boolean {
  const [algorithm = "", expected, extra] = expectText(signature, "the signature").split("=", 3);
  if (expected === undefined || extra !== undefined)
    throw valueError("the signature must look like sha256=…");
  return hmacDigest(algorithm, message, secret).toString("hex") === expected;
}

const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const CHARACTER_CLASSES = [
  { members: LETTERS, usedByDefault: true },
  { members: LETTERS.toUpperCase(), usedByDefault: true },
  { members: "0123456789", usedByDefault: true },
  { members: "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", usedByDefault: true },
  { members: " \t\n\r\v\f", usedByDefault: false },
];

/** `switches` has one for each character class, and then `printable`, which turns them all on. */
function randomPassword(
  length: Value = 20,
  chosen: Value = null,
  ...switches: (Value | undefined)[]
): string {
  const everything = isTruthy(switches[CHARACTER_CLASSES.length] ?? false);
  const classes = CHARACTER_CLASSES.filter(({ usedByDefault }, index) => {
    const wanted = switches[index];
    return everything || (wanted === undefined ? usedByDefault : isTruthy(wanted));
  });
  const alphabet = characters(
    isTruthy(chosen) && !everything
      ? expectText(chosen, "chars")
      : classes.map(({ members }) => members).join(""),
  );
  const count = Math.max(0, Number(toInt(length)));
  meter.checkList(count);
  const random = new Random();
  return Array.from({ length: count }, () => alphabet[random.indexBelow(alphabet.length)]).join("");
}

const wholeNumber = (value: Value, what: string) => asInt(value) ?? expectInt(value, what);

export const hashFunctions: Definition[] = [
  definePure("hashutil.digest", "instr, checksum?", digest),
  ...DIGESTS.map((name) => defineAs(`hashutil.${name}_digest`, digestFunction(name))),
  defineAs("hashutil.base64_b64encode", base64Encode),
  defineAs("hashutil.base64_b64decode", base64Decode),
  definePure("hashutil.base64_encodestring", "instr", encodeBase64Lines),
  defineAs("hashutil.base64_decodestring", base64Decode),
  defineAs("hashutil.hmac_signature", hmacCheck),
  defineAs("hashutil.hmac_compute", hmacCompute),
  definePure("hashutil.github_signature", "string, shared_secret, challenge_hmac", checkGithubSignature),

  definePure("random.hash", "value, algorithm?", (value, algorithm = "sha512") =>
    hexDigest(toText(algorithm), value),
  ),
  definePure("random.str_encode", "value, encoder?", (value, encoder = "base64") => {
    if (encoder !== "base64") throw valueError("the only encoder that works is base64");
    return encodeBase64(value);
  }),
  definePure(
    "random.get_str",
    "length?, chars?, lowercase?, uppercase?, digits?, punctuation?, whitespace?, printable?",
    randomPassword,
  ),
  definePure("random.rand_int", "start?, end?, seed?", (start = 1, end = 10, seed = null) =>
    new Random(seed).between(wholeNumber(start, "start"), wholeNumber(end, "end")),
  ),
  define("random.seed", "range?, hash?", (context, range = 10, seed = null) =>
    new Random(seed ?? context.minionId()).between(0, BigInt(wholeNumber(range, "range")) - 1n),
  ),
  defineAs("random.sample", randomSample),
  defineAs("random.shuffle", randomShuffle),
  ...["test.random_hash", "test.rand_str"].map((name) =>
    define(name, "size?, hash_type?", ({ opts }, size, algorithm = null) =>
      randomHash(size, isTruthy(algorithm) ? algorithm : (opts.get("hash_type") ?? "sha256")),
    ),
  ),
];
