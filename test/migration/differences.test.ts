import { expect, test } from "vitest";
import { differencesFromSalt } from "../../src/cli/migration/differences.js";
import { decodeValue } from "../../src/values/json/codec.js";

const intKey = (key: string) => `{"$pillarline:dict": [[${key}, "x"]]}`;

test.each([
  ['{"a": [1.0, {"b": null}]}', '{"a": [1.0, {"b": null}]}', []],
  ['{"a": {"b": "secret"}}', '{"a": {"b": "other"}}', ["a:b the str differs"]],
  [
    '{"a": [1, 1]}',
    '{"a": [1.0, true]}',
    ["a:0 int in Salt, float in pillarline", "a:1 int in Salt, bool in pillarline"],
  ],
  ['{"a": [1]}', '{"a": [1, 2]}', ["a:1 only in pillarline (int)"]],
  ['{"a": null}', '{"b": {}}', ["a only in Salt (NoneType)", "b only in pillarline (dict)"]],
  ['{"x": {"a": 1, "b": 2}}', '{"x": {"b": 2, "a": 1}}', ["x the keys differ in order or type"]],
  [intKey("1"), intKey("true"), [" the keys differ in order or type"]],
])("%s against %s", (salts, ours, expected) => {
  const found = differencesFromSalt(decodeValue(salts), decodeValue(ours));
  expect(found.map(({ key, difference }) => `${key} ${difference}`)).toEqual(expected);
});
