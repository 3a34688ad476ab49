import { expect, test } from "vitest";
import { equals } from "../../src/values/compare.js";
import { DataError } from "../../src/values/errors.js";
import { Constructor } from "../../src/yaml/construct.js";
import { dumpYaml } from "../../src/yaml/dump.js";
import { loadWith, loadYaml } from "../../src/yaml/load.js";
import { TextSeries } from "../../src/yaml/outline.js";
import { readSimpleYaml } from "../../src/yaml/simple.js";
import { loadYamlex } from "../../src/yaml/yamlex.js";
import { describe } from "./describe.mjs";
import { Documents } from "./documents.mjs";

/** Any error but a DataError that points into the text fails the test. */
function outcome(text, load) {
  try {
    const value = load(text);
    return value === undefined ? "gave up" : JSON.stringify(describe(value));
  } catch (error) {
    if (error instanceof DataError && error.offset >= 0 && error.offset <= text.length) return "refused";
    throw new Error(`crashed on ${JSON.stringify(text)}`, { cause: error });
  }
}

test("the simple reader gives up or agrees with the full parser, and neither crashes", () => {
  const documents = new Documents(1);
  const disagreements = [];
  let answered = 0;
  for (let round = 0; round < 40_000; round++) {
    const text = documents.next();
    const simple = outcome(text, () => readSimpleYaml(text, "plain"));
    const full = outcome(text, () => loadWith(new Constructor({}), text));
    if (simple === "gave up") continue;
    answered++;
    if (simple !== full) disagreements.push({ text, simple, full });
  }
  expect(disagreements).toEqual([]);
  expect(answered).toBeGreaterThan(5_000);
}, 120_000);

test("both readers place each key and item at the same offset", () => {
  const documents = new Documents(5);
  const offsetsBy = (load) => {
    const offsets = [];
    const onKey = (_dict, _key, offset) => offsets.push(offset);
    // An empty item has no place of its own.
    const onItem = (list, index, offset) => list[index] !== null && offsets.push(offset);
    return load({ onKey, onItem }) === undefined ? undefined : offsets.sort((a, b) => a - b);
  };
  let compared = 0;
  for (let round = 0; round < 8000; round++) {
    const text = documents.next();
    if (outcome(text, loadYaml) === "refused") continue;
    const simple = offsetsBy((hooks) => readSimpleYaml(text, "plain", undefined, hooks));
    if (simple === undefined) continue;
    compared++;
    expect(simple, text).toEqual(offsetsBy((hooks) => loadWith(new Constructor(hooks), text)));
  }
  expect(compared).toBeGreaterThan(1000);
}, 120_000);

test("a text reads the same after any earlier text of its series", () => {
  const documents = new Documents(4);
  const disagreements = [];
  let shared = 0;
  for (let round = 0; round < 6_000; round++) {
    const model = `${documents.next()}\n`;
    const series = new TextSeries();
    const read = (text) => readSimpleYaml(text, "plain", series);
    if (outcome(model, read) === "refused") continue;
    const first = read(model);
    if (series.outline === undefined) continue;
    const lines = model.split(/^/m);
    for (let edit = 0; edit < 12; edit++) {
      const line = documents.pick([
        ...lines,
        "- x\n",
        "  - x\n",
        " k: 1\n",
        "# c\n",
        "\n",
        "--- a: 1\n",
        "t: a\tb\x01\n",
        "# \u2028x\n",
        "",
      ]);
      const place = documents.pick([...lines.keys(), lines.length]);
      const text = edit % 3 === 0 ? documents.damage(model) : lines.toSpliced(place, edit % 2, line).join("");
      let value;
      const [reusing, alone] = [
        outcome(text, () => (value = read(text))),
        outcome(text, () => readSimpleYaml(text, "plain")),
      ];
      if (reusing !== alone) disagreements.push({ model, text, reusing, alone });
      if (value?.values?.()?.some?.((item) => item instanceof Object && first.values().includes(item)))
        shared++;
    }
  }
  expect(disagreements).toEqual([]);
  expect(shared).toBeGreaterThan(500);
}, 120_000);

test("yamlex loads a text or refuses it, and never crashes", () => {
  const documents = new Documents(2);
  const outcomes = Array.from({ length: 5_000 }, () =>
    outcome(documents.damage(documents.yamlex()), loadYamlex),
  );
  expect(outcomes).toContain("refused");
  expect(new Set(outcomes).size).toBeGreaterThan(500);
}, 120_000);

test("what is dumped loads back equal", () => {
  const documents = new Documents(3);
  const texts = Array.from({ length: 3_000 }, () => documents.data());
  const loadable = texts.filter((text) => outcome(text, loadYaml) !== "refused");
  const changed = loadable.filter((text) => {
    const value = loadYaml(text);
    const options = { flowStyle: documents.pick([true, false, null]), width: documents.pick([10, 80]) };
    return !equals(loadYaml(dumpYaml(value, options)), value);
  });
  expect(changed).toEqual([]);
  expect(loadable.length).toBeGreaterThan(2_500);
}, 120_000);
