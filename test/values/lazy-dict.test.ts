import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeValue, encodeValue } from "../../src/values/json/codec.js";
import { decodeLazily } from "../../src/values/json/lazy-dict.js";

test("a mapping reads the same lazily, key by key and then whole", () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'ab{}[]:, é"'.split("")) });
  const mapping = fc.dictionary(
    tricky,
    fc.oneof(tricky, fc.jsonValue({ maxDepth: 2 }), fc.dictionary(tricky, fc.array(tricky))),
  );
  const property = fc.property(mapping, fc.constantFrom(0, 2), tricky, (object, indent, absent) => {
    const text = JSON.stringify(object, null, indent);
    const [eager, lazy] = [decodeValue(text), decodeLazily(text)];
    for (const key of [absent, ...Object.keys(object).toReversed()])
      expect(lazy.get(key)).toEqual(eager.get(key));
    expect(encodeValue(lazy)).toBe(encodeValue(eager));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("the last of two equal keys wins, in the first one's place", () => {
  const lazy = decodeLazily('{"a": 1, "b": null, "a": 2.0}');
  expect(encodeValue(lazy.get("a"))).toBe("2.0");
  expect(encodeValue(lazy)).toBe('{"a": 2.0, "b": null}');
});
