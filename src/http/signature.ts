import { createHmac, hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { parse } from "node:querystring";

const STANDARD_PREFIX = "whsec_";
const STANDARD_TOLERANCE_SECONDS = 300;

/** Hashing first gives both sides one length, so not even the length of a secret shows in the timing. */
function isEqual(given: string | string[] | undefined, expected: string): boolean {
  return (
    typeof given === "string" &&
    timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"))
  );
}

/** Whether a webhook's sender knows the secret. `body` is the bytes as they arrived. */
export function isSigned(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean {
  const signature = sign(body, secret);
  return (
    // GitHub.
    isEqual(headers["x-hub-signature-256"], `sha256=${signature}`) ||
    // Bitbucket Cloud and Data Center. GitHub sends SHA-1 under this name, which is never accepted.
    isEqual(headers["x-hub-signature"], `sha256=${signature}`) ||
    hasGiteaSignature(headers, body, secret) ||
    // GitLab sends its secret token as it is, and signs with a signing token. Node reads a header as Latin-1.
    isEqual(headers["x-gitlab-token"], Buffer.from(secret).toString("latin1")) ||
    hasStandardSignature(headers, body, secret)
  );
}

function sign(content: Buffer | string, secret: string): string {
  return createHmac("sha256", secret).update(content).digest("hex");
}

/** Gitea and Forgejo sign their JSON, even when they send it as the field of a form. */
function hasGiteaSignature(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean {
  const given = headers["x-forgejo-signature"] ?? headers["x-gitea-signature"];
  if (given === undefined) return false;
  const isForm = headers["content-type"] === "application/x-www-form-urlencoded";
  const payload = isForm ? parse(body.toString(), "&", "=", { maxKeys: 1 }).payload : undefined;
  return isEqual(given, sign(typeof payload === "string" ? payload : body, secret));
}

/** The Standard Webhooks scheme, which GitLab's signing tokens follow. */
function hasStandardSignature(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean {
  const { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signatures } = headers;
  if (typeof id !== "string" || typeof timestamp !== "string" || typeof signatures !== "string") return false;
  if (!secret.startsWith(STANDARD_PREFIX)) return false;
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= STANDARD_TOLERANCE_SECONDS)) return false;
  const key = Buffer.from(secret.slice(STANDARD_PREFIX.length), "base64");
  const expected = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64");
  return signatures.split(" ").some((signature) => isEqual(signature, `v1,${expected}`));
}
