import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { attributeNames, callMethod, getAttribute } from "../../src/values/attributes.js";
import { deepCopy } from "../../src/values/copy.js";
import { Dict } from "../../src/values/dict.js";
import { Markup } from "../../src/values/markup.js";
import { PySet } from "../../src/values/set.js";
import { toRepr } from "../../src/values/text.js";
import { Bytes, Float, NO_KEYWORDS, Tuple } from "../../src/values/value.js";
import {
  bytes,
  expectSameAsPython,
  floats,
  ints,
  letters,
  nested,
  oneOf,
  smallInts,
  source,
  texts,
  words,
} from "./python.js";

/** Compares the result, and what the call did to its receiver. */
const call = (receiver, name, args) => [
  `(lambda it: [it.${name}(*${source(args)}), it])(${source(receiver)})`,
  () => {
    const it = deepCopy(receiver);
    return [callMethod(it, name, deepCopy(args), NO_KEYWORDS), it];
  },
];
const upTo = (...arbitraries) =>
  fc
    .tuple(fc.tuple(...arbitraries), fc.nat(arbitraries.length - 1))
    .map(([all, fewer]) => all.slice(0, all.length - fewer));
const namesOf = (value, ...except) =>
  oneOf(...[...attributeNames(value)].filter((name) => !except.includes(name)));
const short = oneOf("", "a", "b", " ", ",", "ab", "aa", "😀", "a😀", "é");
const bounds = fc.oneof(smallInts, oneOf(null));

describe.each([
  ["str", texts, short],
  ["bytes", bytes, short.map((text) => new Bytes(Buffer.from(text)))],
])("%s methods agree with Python", (_type, receivers, needles) => {
  it("with any arguments", () => {
    const anything = fc.oneof(needles, short, bounds, fc.array(needles, { maxLength: 3 }));
    const names = namesOf(fc.sample(receivers, 1)[0], "encode", "decode", "splitlines", "fromhex");
    expectSameAsPython([receivers, names, fc.array(anything, { maxLength: 2 })], 6000, call);
  });

  it.each([
    [
      "capitalize lower upper swapcase title isalnum isalpha isdigit islower isupper istitle isspace splitlines split strip",
      oneOf([]),
    ],
    ["count find rfind index rindex startswith endswith", upTo(needles, bounds, bounds)],
    ["split rsplit", upTo(fc.option(needles, { freq: 2 }), smallInts)],
    ["strip lstrip rstrip partition rpartition removeprefix removesuffix", upTo(needles)],
    ["center ljust rjust zfill expandtabs", upTo(smallInts, needles)],
    ["replace", upTo(needles, needles, smallInts)],
  ])("%s", (names, args) => {
    expectSameAsPython([receivers, words(names), args], 1200, call);
  });
});

describe("other methods agree with Python", () => {
  it("in the case of letters with special rules", () => {
    const special = letters("ßŉǄǅǆǰǱǳΐΰςẞẖẚᾀᾈᾲᾳᾷᾼῷﬀﬃﬓևაᎠꭰıİſµÿª");
    expectSameAsPython(
      [special, words("title capitalize casefold swapcase istitle islower"), oneOf([])],
      1000,
      call,
    );
  });

  it("in encodings", () => {
    const args = upTo(
      words("utf-8 UTF8 ascii latin-1 utf-16 utf-16-be"),
      words("strict ignore replace backslashreplace"),
    );
    expectSameAsPython([texts, oneOf("encode"), args], 500, call);
    const damaged = fc.oneof(
      bytes,
      fc.uint8Array({ maxLength: 5 }).map((data) => new Bytes(data)),
    );
    expectSameAsPython(
      [damaged, oneOf("decode"), upTo(words("utf-8 ascii latin1"), words("ignore replace backslashreplace"))],
      500,
      call,
    );
  });

  it("of lists, tuples and dicts", () => {
    const items = nested(oneOf(0, 1, true, 2, -1, "a", "ab", null));
    const lists = fc.array(items, { maxLength: 4 });
    const args = fc.array(items, { maxLength: 2 });
    expectSameAsPython([lists, namesOf([], "sort"), args], 3000, call);
    expectSameAsPython([lists.map((list) => new Tuple(list)), words("count index"), args], 500, call);
    const dicts = fc
      .array(fc.tuple(oneOf(0, 1, "a", null), items), { maxLength: 3 })
      .map((pairs) => Dict.from(pairs));
    expectSameAsPython([dicts, namesOf(new Dict()), args], 3000, call);
  });

  it("of sets", () => {
    const lists = fc.array(fc.nat(7), { maxLength: 5 });
    const sets = lists.map((list) => new PySet(list));
    expectSameAsPython(
      [sets, namesOf(new PySet()), fc.array(fc.oneof(lists, sets, fc.nat(7)), { maxLength: 2 })],
      2000,
      call,
    );
  });

  it("of numbers", () => {
    expectSameAsPython(
      [ints, words("bit_length bit_count as_integer_ratio conjugate"), oneOf([])],
      300,
      call,
    );
    expectSameAsPython([ints, oneOf("to_bytes"), fc.tuple(smallInts, words("big little"))], 300, call);
    expectSameAsPython([floats, words("hex is_integer as_integer_ratio"), oneOf([])], 500, call);
  });
});

describe("getAttribute", () => {
  it("never reaches JavaScript or Python internals", () => {
    for (const value of [
      "a",
      1,
      true,
      null,
      [],
      new Dict(),
      new Tuple([]),
      new Float(1),
      new PySet(),
      new Markup(""),
    ]) {
      for (const name of [
        "constructor",
        "__proto__",
        "__class__",
        "length",
        "toString",
        "text",
        "slots",
        "size",
      ]) {
        expect(getAttribute(value, name)).toBeUndefined();
      }
    }
  });

  it("binds a Markup method that escapes what it joins", () => {
    const join = getAttribute(new Markup("<br>"), "join");
    expect(toRepr(join.call([["a&b", new Markup("<i>")]], NO_KEYWORDS))).toBe("Markup('a&amp;b<br><i>')");
  });

  it("gives an OrderedDict its own methods and repr", () => {
    const dict = Object.assign(Dict.of({ a: 1, b: 2 }), { kind: "ordered" });
    callMethod(dict, "move_to_end", ["b"], new Map([["last", false]]));
    expect(toRepr([dict, callMethod(dict, "keys", [], NO_KEYWORDS)])).toBe(
      "[OrderedDict([('b', 2), ('a', 1)]), odict_keys(['b', 'a'])]",
    );
  });

  it("reads one key for get, so that a watched dict records no more", () => {
    const reads = [];
    const dict = new (class extends Dict {
      touch = (key) => reads.push(key);
      touchAll = () => reads.push("everything");
    })();
    callMethod(dict, "get", ["os"], NO_KEYWORDS);
    callMethod(dict, "keys", [], NO_KEYWORDS).contains("rack");
    expect(reads).toEqual(["os", "rack"]);
  });
});
