import fc from "fast-check";
import { expect, test } from "vitest";
import { freeze } from "../../src/values/copy.js";
import { Dict } from "../../src/values/dict.js";
import { RenderError } from "../../src/values/errors.js";
import { decodeValue, encodeExactly, encodeValue } from "../../src/values/json/codec.js";
import { printValue } from "../../src/values/json/print.js";
import { toRepr } from "../../src/values/text.js";
import { Bytes, Float, intFrom, Tuple } from "../../src/values/value.js";

const scalar = fc.oneof(
  fc.constantFrom(null, true, false, "$pillarline:bytes", "$pillarline:dict", "__proto__"),
  fc.bigInt().map(intFrom),
  fc.double().map((number) => new Float(number)),
  fc.string({ unit: "binary" }),
  fc.uint8Array().map((data) => new Bytes(data)),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    scalar,
    fc.array(tie("value"), { maxLength: 4 }),
    fc.array(fc.tuple(scalar, tie("value")), { maxLength: 3 }).map((entries) => Dict.from(entries)),
  ),
}));

test("a value comes back with its types and key order, even after it was printed", () => {
  const property = fc.property(value, (original) => {
    printValue(freeze(original));
    const text = encodeValue(original);
    expect(text).toMatch(/^[ -~]*$/);
    expect(toRepr(decodeValue(text))).toBe(toRepr(original));
    expect(encodeValue(original)).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("damaged text is refused with a data error", () => {
  const property = fc.property(
    value,
    fc.nat(),
    fc.constantFrom("", "[", '"', "1", ",", "{"),
    (original, at, patch) => {
      const text = encodeValue(original);
      const cut = at % text.length;
      try {
        decodeValue(text.slice(0, cut) + patch + text.slice(cut + 1));
      } catch (error) {
        expect(error).toBeInstanceOf(RenderError);
      }
    },
  );
  fc.assert(property, { seed: 2, numRuns: 2000 });
});

test("a tuple is a list in a record and a tuple in the exact form", () => {
  const data = Dict.of({ pair: new Tuple([1, "a"]) });
  expect(encodeValue(data)).toBe('{"pair": [1, "a"]}');
  expect(toRepr(decodeValue(encodeExactly(data)))).toBe("{'pair': (1, 'a')}");
});

test("printing follows json.dumps", () => {
  const data = Dict.from([
    [80, new Float(1)],
    [null, new Bytes(Uint8Array.of(0xc3, 0xa9, 0xff))],
    [true, new Float(Number.NEGATIVE_INFINITY)],
  ]);
  expect(printValue(data)).toBe('{"80": 1.0, "null": "\\u00e9\\\\xff", "true": -Infinity}');
});
