import { hash } from "node:crypto";

/** The first `length` characters of a SHA-256, in base64url. */
export function digest(text: string, length = 22): string {
  return hash("sha256", text, "base64url").slice(0, length);
}
