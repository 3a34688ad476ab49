import type { Files } from "../support/git.js";
import type { Keyring } from "./keyring.js";

export interface GpgCase {
  readonly config?: object;
  readonly files: (encrypt: Keyring["encrypt"]) => Files;
  readonly pillar: object;
}

const quoted = JSON.stringify;
const sls = (text: string) => ({ "pillar/a.sls": text });
export const literalBlock = (text: string) => `|\n${text.replace(/^(?=.)/gm, "  ")}`;

/** `test/system/bridges.test.ts` checks that real Salt gives each of these pillars too. */
export const GPG_CASES: Record<string, GpgCase> = {
  "jinja|yaml|gpg": {
    files: (encrypt) => sls(`#!jinja|yaml|gpg\nn: {{ 1 + 1 }}\nx: ${literalBlock(encrypt("0644\n\n"))}`),
    pillar: { n: 2, x: "0644" },
  },
  "yaml|gpg, in lists and dicts but not in keys": {
    files: (encrypt) => sls(`#!yaml | gpg\nx: [1, {y: [${quoted(encrypt("é😀"))}]}, null]\nplain: "text\\n"`),
    pillar: { x: [1, { y: ["é😀"] }, null], plain: "text\n" },
  },
  "gpg|yaml, whose plaintext is YAML": {
    files: (encrypt) => sls(`#!gpg|yaml\na: 1\n${encrypt("b: [2, yes]\n")}c: 3\n`),
    pillar: { a: 1, b: [2, true], c: 3 },
  },
  "gpg|jinja -s|yaml, whose plaintext is a template": {
    files: (encrypt) => sls(`#!gpg|jinja -s|yaml\n${encrypt("b: {{ 2 * 3 }}")}`),
    pillar: { b: 6 },
  },
  "jinja|gpg|yaml, with the block in a file of its own": {
    files: (encrypt) => ({
      ...sls("#!jinja|gpg|yaml\nx: {% include 'key.asc' %}\n"),
      "pillar/key.asc": encrypt("12"),
    }),
    pillar: { x: 12 },
  },
  "json|gpg": {
    files: (encrypt) => sls(`#!json|gpg\n${quoted({ x: encrypt("one") })}`),
    pillar: { x: "one" },
  },
  "py|gpg": {
    files: (encrypt) => sls(`#!py|gpg\ndef run():\n    return ${quoted({ x: encrypt("one") })}\n`),
    pillar: { x: "one" },
  },
  "the renderer option": {
    config: { renderer: "jinja|yaml|gpg" },
    files: (encrypt) => sls(`x: ${literalBlock(encrypt("one"))}`),
    pillar: { x: "one" },
  },
  "two blocks inside a longer string": {
    files: (encrypt) =>
      sls(`#!yaml|gpg\nx: ${quoted(`é://${encrypt("user").trim()}:${encrypt("pw\n").trim()}@db\n`)}`),
    pillar: { x: "é://user:pw\n@db" },
  },
  "escaped line breaks, which count only inside a block": {
    files: (encrypt) => sls(`#!yaml|gpg\nx: 'a\\n${encrypt("b\\n").trim().replaceAll("\n", "\\n")}'`),
    pillar: { x: "a\\nb\\n" },
  },
  "CRLF line ends": {
    files: (encrypt) => sls(`#!yaml|gpg\nx: ${literalBlock(encrypt("one"))}`.replaceAll("\n", "\r\n")),
    pillar: { x: "one" },
  },
  "binary plaintext": {
    files: (encrypt) => sls(`#!yaml|gpg\nx: ${literalBlock(encrypt(Uint8Array.of(0xff, 0x41, 0x0a)))}`),
    pillar: { x: "\\xffA" },
  },
  "ext_pillar gpg, with lists merged": {
    config: { ext_pillar: [{ gpg: {} }], pillar_merge_lists: true },
    files: (encrypt) => sls(`x: {y: [${quoted(encrypt("one"))}, 2]}`),
    pillar: { x: { y: ["one", 2] } },
  },
  "decrypt_pillar as a list": {
    config: { decrypt_pillar: ["top", { "a:b": "gpg" }, "c", "absent:key"] },
    files: (encrypt) =>
      sls(quoted({ top: encrypt("1"), a: { b: encrypt("2"), z: 0 }, c: [{ d: encrypt("3") }] })),
    pillar: { top: "1", a: { b: "2", z: 0 }, c: [{ d: "3" }] },
  },
  "decrypt_pillar with another delimiter": {
    config: { decrypt_pillar: [{ "a:b|c": null }], decrypt_pillar_delimiter: "|" },
    files: (encrypt) => sls(quoted({ "a:b": { c: encrypt("one") } })),
    pillar: { "a:b": { c: "one" } },
  },
  "decrypt_pillar through a YAML alias": {
    config: { decrypt_pillar: ["a:secret"] },
    files: (encrypt) => sls(`a: &same {secret: ${quoted(encrypt("one"))}}\nb: [*same]`),
    pillar: { a: { secret: "one" }, b: [{ secret: "one" }] },
  },
};
