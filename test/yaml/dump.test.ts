import { expect, test } from "vitest";
import { Markup } from "../../src/values/markup.js";
import { DEFAULT_LIMITS, meter } from "../../src/values/meter.js";
import { doubleQuoteYaml, dumpYaml, encodeYamlScalar, singleQuoteYaml } from "../../src/yaml/dump.js";
import { loadYaml } from "../../src/yaml/load.js";

// The expected texts are from Salt's `safe_dump`.
test.each([
  [
    "brackets only the innermost collections",
    "{b: [1, [2]], a: {k: v}, c: []}",
    {},
    "a: {k: v}\nb:\n- 1\n- [2]\nc: []\n",
  ],
  ["keeps the order when asked", "{b: 1, a: 2}", { sortKeys: false }, "{b: 1, a: 2}\n"],
  [
    "indents entries but not a list under its key",
    "{a: [{k: [1], l: 2}]}",
    { flowStyle: false, indent: 4 },
    "a:\n-   k:\n    - 1\n    l: 2\n",
  ],
  [
    "wraps each style at the width",
    '[one two three four, "one: two three four", "one\\ttwo three  four"]',
    { flowStyle: false, width: 10 },
    "- one two three\n  four\n- 'one: two\n  three four'\n- \"one\\ttwo\n  three  four\"\n",
  ],
  ["escapes what is not ASCII when asked", "[é, 東]", { allowUnicode: false }, '["\\xE9", "\\u6771"]\n'],
  [
    "numbers anchors in the order of their second use",
    "[&a [1], &b [2], *b, *a]",
    { flowStyle: true },
    "[&id002 [1], &id001 [2], *id001, *id002]\n",
  ],
  ["marks a key that spans lines", '{"a\\nb": [1]}', { flowStyle: false }, "? 'a\n\n  b'\n: - 1\n"],
  [
    "tags bytes and sets",
    "{a: !!binary aGk=, b: !!set {1}}",
    {},
    "a: !!binary |\n  aGk=\nb: !!set {1: null}\n",
  ],
  ["writes floats that load back", "[1.0e+17, 1.5e-7, -.inf, .nan]", {}, "[1.0e+17, 1.5e-07, -.inf, .nan]\n"],
  [
    "marks the document when asked",
    "{a: 1}",
    { explicitStart: true, explicitEnd: true },
    "--- {a: 1}\n...\n",
  ],
  ["tags a quoted number", "[1, a]", { scalarStyle: '"' }, '- ! "1"\n- "a"\n'],
  [
    "ends with a marker after a block that keeps empty lines",
    '["a\\n\\n", ""]',
    { scalarStyle: "|" },
    '- |+\n  a\n\n- ""\n...\n',
  ],
  ["doubles the line breaks that would fold", '"a\\nb\\n c"', { scalarStyle: ">" }, ">-\n  a\n\n  b\n   c\n"],
])("dumpYaml %s", (_name, text, options, expected) => {
  expect(dumpYaml(loadYaml(text), options)).toBe(expected);
});

test("the two dumpers differ on ordered dicts, Unicode and unknown types", () => {
  const ordered = loadYaml("{b: é, a: 1}", { kind: "ordered" });
  expect(dumpYaml(ordered)).toBe("{b: é, a: 1}\n");
  expect(dumpYaml(ordered, { dumper: "serializer" })).toBe('{a: 1, b: "\\xE9"}\n');
  expect(dumpYaml([new Markup("x")])).toBe("[NULL]\n");
  expect(() => dumpYaml([new Markup("x")], { dumper: "serializer" })).toThrow("cannot write 'Markup'");
});

test("a list that holds itself is written with an alias", () => {
  const list = [];
  list.push(list);
  expect(dumpYaml(list, { flowStyle: true })).toBe("&id001 [*id001]\n");
});

test("a dump stops at the limit on text", () => {
  const list = Array.from({ length: 100 }, () => "x".repeat(100));
  expect(() => meter.run({ ...DEFAULT_LIMITS, text_bytes: 1000 }, () => dumpYaml(list))).toThrow(
    "text_bytes",
  );
});

test("the quoting filters never wrap", () => {
  expect(doubleQuoteYaml('a "b" \\ \t é😀')).toBe('"a \\"b\\" \\\\ \\t \\xE9\\U0001F600"');
  expect(singleQuoteYaml("it's\n\nb")).toBe("'it''s\n\n\nb'");
  expect(singleQuoteYaml("a ".repeat(100))).not.toContain("\n");
  expect([null, 7, "yes"].map(encodeYamlScalar)).toEqual(["null", "7", '"yes"']);
  expect(() => encodeYamlScalar([1])).toThrow("only a scalar");
});
