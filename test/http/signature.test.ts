import { createHmac } from "node:crypto";
import { afterEach, expect, it, vi } from "vitest";
import { isSigned } from "../../src/http/signature.js";

// The example in GitHub's "Validating webhook deliveries".
const [secret, body] = ["It's a Secret to Everybody", Buffer.from("Hello, World!")];
const hex = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

afterEach(() => void vi.useRealTimers());

it.each([
  ["GitHub", { "x-hub-signature-256": `sha256=${hex}`, "x-hub-signature": "sha1=00" }],
  ["Bitbucket", { "x-hub-signature": `sha256=${hex}` }],
  ["Gitea", { "x-gitea-signature": hex }],
  ["Forgejo", { "x-forgejo-signature": hex }],
])("checks %s's signature over the body", (_name, headers) => {
  expect(isSigned(headers, body, secret)).toBe(true);
  expect(isSigned(headers, body, "another")).toBe(false);
  expect(isSigned(headers, Buffer.from("Hello, World?"), secret)).toBe(false);
});

it("checks a form as each sender signs it", () => {
  const form = Buffer.from("payload=Hello%2C+World%21");
  const check = (headers: object) =>
    isSigned({ "content-type": "application/x-www-form-urlencoded", ...headers }, form, secret);
  expect(check({ "x-gitea-signature": hex, "x-hub-signature-256": `sha256=${hex}` })).toBe(true);
  expect(check({ "x-forgejo-signature": hex })).toBe(true);
  expect(check({ "x-forgejo-signature": hex.replace("7", "8") })).toBe(false);
  const overForm = createHmac("sha256", secret).update(form).digest("hex");
  expect(check({ "x-hub-signature-256": `sha256=${overForm}` })).toBe(true);
});

it("checks GitLab's secret token", () => {
  expect(isSigned({ "x-gitlab-token": "sch\xc3\xb6n" }, body, "schön")).toBe(true);
  expect(isSigned({ "x-gitlab-token": secret }, body, secret)).toBe(true);
  expect(isSigned({ "x-gitlab-token": secret.slice(1) }, body, secret)).toBe(false);
});

it("checks GitLab's signing token, and its age", () => {
  const key = Buffer.alloc(32, 7);
  const signature = createHmac("sha256", key).update("id.1700000000.Hello, World!").digest("base64");
  const headers = {
    "webhook-id": "id",
    "webhook-timestamp": "1700000000",
    "webhook-signature": `v1,old v1,${signature}`,
  };
  const check = (given = headers) => isSigned(given, body, `whsec_${key.toString("base64")}`);
  vi.setSystemTime(1_700_000_100_000);
  expect(check()).toBe(true);
  expect(check({ ...headers, "webhook-id": "other" })).toBe(false);
  vi.setSystemTime(1_700_000_400_000);
  expect(check()).toBe(false);
});

it("refuses no signature, and SHA-1", () => {
  expect(isSigned({}, body, secret)).toBe(false);
  const sha1 = createHmac("sha1", secret).update(body).digest("hex");
  expect(isSigned({ "x-hub-signature": `sha1=${sha1}` }, body, secret)).toBe(false);
});
