import { createHmac, hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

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
  const signature = createHmac("sha256", secret).update(body).digest("hex");
  return (
    // GitHub.
    isEqual(headers["x-hub-signature-256"], `sha256=${signature}`) ||
    // Bitbucket Cloud and Data Center. GitHub sends SHA-1 under this name, which is never accepted.
    isEqual(headers["x-hub-signature"], `sha256=${signature}`) ||
    isEqual(headers["x-gitea-signature"], signature) ||
    isEqual(headers["x-forgejo-signature"], signature) ||
    // GitLab sends its secret token as it is, and signs with a signing token.
    isEqual(headers["x-gitlab-token"], secret) ||
    hasStandardSignature(headers, body, secret)
  );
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
