// What Salt makes of each construct is pinned by test/conformance/yaml*.yaml. These cover the rest.
import { describe, expect, test } from "vitest";
import { DataError } from "../../src/values/errors.js";
import { DEFAULT_LIMITS, meter } from "../../src/values/meter.js";
import { toRepr } from "../../src/values/text.js";
import { AggregateList } from "../../src/values/value.js";
import { Constructor } from "../../src/yaml/construct.js";
import { loadWith, loadYaml } from "../../src/yaml/load.js";
import { readSimpleYaml } from "../../src/yaml/simple.js";
import { loadYamlex } from "../../src/yaml/yamlex.js";

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

function errorOf(load) {
  try {
    load();
  } catch (error) {
    return error;
  }
  throw new Error("it loaded");
}

describe("an error points at its cause and quotes no value", () => {
  // "§" marks the offset.
  test.each([
    ["a: 1\nb: 2\n§a: s3cret", 'the key "a" appears twice'],
    ["a: s3cret§: x", 'quote a value that holds ": "'],
    ["a:\n§\tb: s3cret", "a tab is used as indentation"],
    ["a:\n    b: 1\n  §c: s3cret", "indentation does not fit"],
    ["a: 1\n§s3cret\nb: 2", "expected a key"],
    ["a: 1\n§- s3cret", "list item does not line up"],
    ["a: §- s3cret", "needs a line of its own"],
    ["a: §'s3cret\nb: 2", "quote is never closed"],
    ["a: §[s3cret,\n", '"[" is never closed'],
    ["a: [s3cret\nb§: 2", 'expected "," or "]"'],
    ["a: 'x' §s3cret", "unexpected text after a value"],
    ['a: "s3cret§\\d"', "unknown escape"],
    ["a: §*s3cret", "no finished anchor"],
    ["a: &x [s3cret, §*x]", "no finished anchor"],
    ["a: §&s3cret$1", "not a valid anchor name"],
    ["a: §!s3cret", "unknown tag;"],
    ["a: !vault §s3cret", 'unknown tag "!vault"'],
    ["a: §!s3cret!x", "not a valid tag"],
    ["a: §@s3cret", "starts with punctuation"],
    ["a: |§s3cret", "must start on the next line"],
    ["a: !!int §s3cret", "not a valid !!int"],
    ["a: {§{ s3cret }}", "Jinja did not render"],
    ["a: s3cret\n§---\nb: 1", "second YAML document"],
    ["é😀: 1\r\nb: s3cret§\x1b", "control character"],
    ["!!map §s3cret: 1", "needs a mapping"],
    ["§[s3cret]: 1", "a list cannot be a key"],
    ["a: !!python/unicode §[s3cret]", "needs a single value"],
  ])("%j", (marked, message) => {
    const error = errorOf(() => loadYaml(marked.replace("§", "")));
    expect(error).toBeInstanceOf(DataError);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain("s3cret");
    expect(error.offset).toBe(marked.indexOf("§"));
  });
});

test("the hooks give the offset of each key and item, and a merged key's is where it was written", () => {
  const text = "base: &b {port: 1}\napp:\n  <<: *b\n  hosts:\n    - one\n    - [two]\n";
  const keys = new Map();
  const items = [];
  const root = loadYaml(text, {
    onKey: (dict, key, offset) => keys.set(dict, { ...keys.get(dict), [key]: offset }),
    onItem: (list, index, offset) => items.push([toRepr(list[0]), index, offset]),
  });
  expect(keys.get(root)).toEqual({ base: 0, app: text.indexOf("app") });
  expect(keys.get(root.get("app"))).toEqual({ port: text.indexOf("port"), hosts: text.indexOf("hosts") });
  expect(items).toEqual([
    ["'one'", 0, text.indexOf("one")],
    ["'one'", 1, text.indexOf("[two]")],
    ["'two'", 0, text.indexOf("two")],
  ]);
});

test("exactly the dicts that two paths reach are flagged", () => {
  const root = loadYaml("a: &a {in: [{}]}\nb: *a\nc: &c {in: {}}\nd: {<<: *c}\ne: &e {}");
  const [a, b, c, d, e] = root.values();
  expect(b).toBe(a);
  expect(d.get("in")).toBe(c.get("in"));
  expect([a, a.get("in")[0], c.get("in")].map((dict) => dict.aliased)).toEqual([true, true, true]);
  expect([root, c, d, e].map((dict) => dict.aliased)).toEqual([false, false, false, false]);
});

test.each(["a: {b: 1}", "a: &x {b: 1}"])("every dict of %j takes the kind asked for", (text) => {
  const root = loadYaml(text, { kind: "ordered" });
  expect([root.kind, root.get("a").kind, loadYaml(text).kind]).toEqual(["ordered", "ordered", "plain"]);
});

test("yamlex marks what is tagged, and only that", () => {
  const root = loadYamlex("a: !aggregate {k: 1}\nb: !aggregate x\nc: [1]");
  expect([root.kind, root.get("a").kind]).toEqual(["ordered", "aggregate"]);
  expect(root.get("b")).toBeInstanceOf(AggregateList);
  expect(root.get("c")).not.toBeInstanceOf(AggregateList);
});

test("everyday YAML stays with the simple reader", () => {
  const text = `#!yaml\n---\na:\n- k: 'it''s' # c\n  l: [1.5,\n  {m: "x\\n"},\n]\n- - x::y\nb: >\n  é\n  😀\nc:`;
  expect(toRepr(readSimpleYaml(text, "plain"))).toBe(
    `{'a': [{'k': "it's", 'l': [1.5, {'m': 'x\\n'}]}, ['x::y']], 'b': 'é 😀\\n', 'c': None}`,
  );
});

describe.each([
  ["loadYaml", loadYaml],
  ["the full parser", (text) => loadWith(new Constructor({}), text)],
  ["loadYamlex", loadYamlex],
])("the limits of %s", (_name, load) => {
  const within = (limits, text) => () =>
    meter.run({ ...DEFAULT_LIMITS, seconds: 600, ...limits }, () => load(text));

  test.each([
    ["depth", 3, "a: [[1]]"],
    ["depth", 3, "- - a: 1"],
    ["depth", 4, "a: &a [[1]]\nb: [*a]"],
    ["yaml_nodes", 5, "a: [1, 2]"],
    ["yaml_nodes", 9, "a: &a [1, 2]\nb: *a"],
    ["list_items", 3, "[1, 2, 3]"],
    ["integer_digits", 20, "12345678901234567890"],
  ])("%s of %i is just enough for %j", (limit, size, text) => {
    expect(within({ [limit]: size }, text)).not.toThrow();
    expect(errorOf(within({ [limit]: size - 1 }, text)).limit).toBe(limit);
  });

  test.each([
    ["yaml_nodes", `n0: &n0 [x]\n${lines(60, (n) => `n${n + 1}: &n${n + 1} [*n${n}, *n${n}]`)}`],
    ["yaml_nodes", `n0: &n0 {}\n${lines(60, (n) => `n${n + 1}: &n${n + 1} {<<: [*n${n}, *n${n}]}`)}`],
    ["depth", `n0: &n0 x\n${lines(300, (n) => `n${n + 1}: &n${n + 1} [*n${n}]`)}`],
    ["depth", "[".repeat(100_000)],
    ["depth", "- ".repeat(100_000)],
    ["depth", "? ".repeat(100_000)],
    ["integer_digits", "9".repeat(100_000)],
  ])("%s stops bomb %#", (limit, text) => {
    expect(errorOf(within({}, text)).limit).toBe(limit);
  });

  test("a long chain of merges is not deep", () => {
    const text = `n0: &n0 {k: 1}\n${lines(400, (n) => `n${n + 1}: &n${n + 1} {<<: *n${n}}`)}`;
    expect(within({}, text)().get("n400").get("k")).toBe(1);
  });

  test("5 MB with 20,000 keys takes under a tenth of the steps, but not none", () => {
    const text = lines(20_000, (n) => `key${n}: ${"x".repeat(250)}`);
    expect(within({ steps: DEFAULT_LIMITS.steps / 10 }, text)().size).toBe(20_000);
    expect(errorOf(within({ steps: 1000 }, text)).limit).toBe("steps");
  });
});
