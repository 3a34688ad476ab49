import { expect, test } from "vitest";
import { merge, updateInPlace } from "../../src/salt/merge.js";
import { freeze } from "../../src/values/copy.js";
import type { Dict } from "../../src/values/dict.js";
import { dumpJson } from "../../src/values/json/write.js";
import { loadYaml } from "../../src/yaml/load.js";
import { loadYamlex } from "../../src/yaml/yamlex.js";

const yaml = (text: string) => loadYaml(text) as Dict;
const plain = (value) => JSON.parse(dumpJson(value));

test("a dict reached through an alias changes under both keys, even in a copy", () => {
  const a = yaml("{x: &shared {n: 1}, y: *shared}");
  expect(plain(merge(a, yaml("{x: {n: 2}}")))).toEqual({ x: { n: 2 }, y: { n: 2 } });
  expect(plain(a)).toEqual({ x: { n: 1 }, y: { n: 1 } });
});

test("merged lists skip what the first had, by Python's equality, and keep the second's repeats", () => {
  const merged = updateInPlace(yaml("{l: [1, [a]]}"), yaml("{l: [1.0, true, [a], '1', b, b]}"), {
    mergeLists: true,
  });
  expect(plain(merged)).toEqual({ l: [1, ["a"], "1", "b", "b"] });
});

test.each([
  ["recurse", { d: { x: 1, y: 2 }, l: [1, 2], new: 3 }],
  ["overwrite", { d: { y: 2 }, l: [2], new: 3 }],
  ["list", { d: [{ x: 1 }, { y: 2 }], l: [[1], [2]] }],
  ["none", { d: { x: 1, y: 2 }, l: [2], new: 3 }],
  ["aggregate", { d: { y: 2 }, l: [2], new: 3 }],
])("%s takes frozen inputs", (strategy, expected) => {
  const [a, b] = [freeze(yaml("{d: {x: 1}, l: [1]}")), freeze(yaml("{d: {y: 2}, l: [2], new: 3}"))];
  expect(plain(merge(a, b, strategy, { mergeLists: true }))).toEqual(expected);
});

test("a frozen dict that an update moved in is copied by the next update", () => {
  const shared = freeze(yaml("{d: {x: 1}}"));
  expect(plain(updateInPlace(updateInPlace(yaml("{}"), shared), yaml("{d: {y: 2}}")))).toEqual({
    d: { x: 1, y: 2 },
  });
  expect(plain(shared)).toEqual({ d: { x: 1 } });
});

test("smart aggregates when the renderer ends in yamlex", () => {
  const [a, b] = ["{l: !aggregate 1}", "{l: !aggregate 2}"].map((text) => loadYamlex(text) as Dict);
  expect(["jinja|yamlex", "jinja|yaml"].map((renderer) => plain(merge(a, b, "smart", { renderer })))).toEqual(
    [{ l: [1, 2] }, { l: [2] }],
  );
});
