import { isUtf8 } from "node:buffer";
import { createHash, createHmac } from "node:crypto";
import { bytesFromBase64, inMimeLines } from "../values/base64.js";
import { valueError } from "../values/errors.js";
import { type PyFunction, pyFunction } from "../values/function.js";
import { meter } from "../values/meter.js";
import { Bytes, type Value } from "../values/value.js";
import { expectBytes } from "./arguments.js";

/** hashlib's names, and OpenSSL's for them. */
const ALGORITHMS = new Map([
  ...["md5", "sha1", "sha224", "sha256", "sha384", "sha512"].map((name) => [name, name] as const),
  ...[224, 256, 384, 512].map((bits) => [`sha3_${bits}`, `sha3-${bits}`] as const),
  ["blake2b", "blake2b512"],
  ["blake2s", "blake2s256"],
]);

function opensslName(algorithm: string): string {
  const name = ALGORITHMS.get(algorithm);
  if (name !== undefined) return name;
  throw valueError(`the hash '${algorithm}' is not one of ${[...ALGORITHMS.keys()].join(", ")}`);
}

export function hexDigest(algorithm: string, value: Value): string {
  const bytes = expectBytes(value, "the value to hash");
  meter.stepText(bytes.length);
  return createHash(opensslName(algorithm)).update(bytes).digest("hex");
}

export function hmacDigest(algorithm: string, message: Value, secret: Value): Buffer {
  const bytes = expectBytes(message, "the message");
  meter.stepText(bytes.length);
  return createHmac(opensslName(algorithm), expectBytes(secret, "the secret")).update(bytes).digest();
}

export function encodeBase64(value: Value): string {
  const bytes = expectBytes(value, "the value to encode");
  meter.checkText(Math.ceil(bytes.length / 3) * 4);
  meter.stepText(bytes.length);
  return bytes.toString("base64");
}

export function encodeBase64Lines(value: Value): string {
  return inMimeLines(encodeBase64(value));
}

function decodeBase64(value: Value): Value {
  const bytes = bytesFromBase64(expectBytes(value, "the value to decode").toString("latin1"));
  if (!bytes) throw valueError("the base64 text has incorrect padding");
  return isUtf8(bytes) ? bytes.toString("utf8") : new Bytes(new Uint8Array(bytes));
}

// These serve both as filters and, under other names, as `hashutil` functions.

export const digestFunction = (algorithm: string): PyFunction =>
  pyFunction(algorithm, "instr", (value) => hexDigest(algorithm, value));

export const base64Encode = pyFunction("base64_encode", "instr", encodeBase64);
export const base64Decode = pyFunction("base64_decode", "instr", decodeBase64);

export const hmacCompute = pyFunction("hmac_compute", "string, shared_secret", (message, secret) =>
  hmacDigest("sha256", message, secret).toString("hex"),
);

export const hmacCheck = pyFunction(
  "hmac",
  "string, shared_secret, challenge_hmac",
  (message, secret, challenge) => {
    const expected = Buffer.from(hmacDigest("sha256", message, secret).toString("base64"));
    return expected.equals(expectBytes(challenge, "the signature"));
  },
);
