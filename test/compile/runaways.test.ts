import { beforeEach, describe, expect, test, vi } from "vitest";
import { meter } from "../../src/values/meter.js";
import { compileTree, pillarOf } from "../support/compile.js";

const LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}";
const RUNAWAY_MATCH = "{{ (grains.id ~ 'a' * 60 ~ '!') | regex_search('(a+)+$') }}";
const PYTHON = "import os\ndef crash(does):\n    does and os._exit(1)\n";

const fleet = (count, grainsOf = () => ({}), name = "m") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${name}${n}`, grainsOf(n)]));
const wasStoppedEarly = ({ errors }) => errors?.at(-1).message.includes("stopped early") === true;

function compileFleet(minions, files, limits) {
  return compileTree({
    config: { pillarline: { limits } },
    minions,
    files: { "pillar/top.sls": "base: {'*': [x]}", "pillar/_modules/slow.py": PYTHON, ...files },
  });
}

test.each([
  ["a regular expression", { "pillar/x.sls": RUNAWAY_MATCH }],
  ["a target", { "pillar/top.sls": `base: {'E@(.*.*.*.*.*.*.*.*.*.*.*.*)*!': [x]}` }],
  [
    "a file that each minion's own file imports",
    {
      "pillar/top.sls": "base: {'*': [{{ grains.id }}]}",
      "pillar/lib.jinja": `{{ grains.id }}${LOOP}`,
      ...Object.fromEntries(
        Object.keys(fleet(60, undefined, "a-long-minion-name-")).map((id) => [
          `pillar/${id}.sls`,
          "{% include 'lib.jinja' %}",
        ]),
      ),
    },
  ],
])("a fleet that runs away in %s is not given the limit once for each minion", async (_what, files) => {
  const limits = { seconds: 0.25, steps: 10 ** 12 };
  const results = await compileFleet(fleet(60, undefined, "a-long-minion-name-"), files, limits);
  expect(results.filter(({ ok }) => ok)).toEqual([]);
  expect(results.filter(wasStoppedEarly).length).toBeGreaterThan(40);
  for (const { errors, reads } of results) {
    expect(errors.at(-1).message).toContain("limits.seconds");
    expect(reads.volatile).toBe(true);
  }
});

describe("beside runaways", () => {
  const HEAVY = "{% for n in range(20000) %}{% endfor %}x: {{ grains.id }}";
  const LIMITS = { seconds: 600, python_seconds: 600, steps: 100_000 };
  const failedIn = (results) => results.filter(({ ok }) => !ok).map(({ minion }) => minion);

  // The first failure counts as a whole time-out, while the healthy have more time than any machine needs.
  beforeEach(() => {
    const clock = vi.spyOn(meter, "millisecondsSinceStart", "get").mockReturnValue(LIMITS.seconds * 1000);
    return () => clock.mockRestore();
  });

  test("minions that differ by a grain keep their pillar, however many ran away before", async () => {
    const minions = fleet(80, (n) => ({ bad: n < 60 }));
    const results = await compileFleet(
      minions,
      {
        "pillar/x.sls": `{% for a in range(99 if grains.bad else 1) %}{% for n in range(20000) %}{% endfor %}{% endfor %}x: 1`,
      },
      LIMITS,
    );
    expect(results.filter(wasStoppedEarly).length).toBeGreaterThan(30);
    expect(failedIn(results)).toEqual(Object.keys(fleet(60)));
  });

  test.each([
    ["need more than a quick try", `{% if grains.id == 'm0' %}${LOOP}{% endif %}${HEAVY}`],
    ["make the call that ended Python", "x: {{ salt.slow.crash(grains.id == 'm0') or grains.id }}"],
  ])("minions that look like one and %s keep their pillar", async (_how, sls) => {
    const [first, ...others] = await compileFleet(fleet(20), { "pillar/x.sls": sls }, LIMITS);
    expect(first.ok).toBe(false);
    expect(others.map((result) => pillarOf(result).x)).toEqual(Object.keys(fleet(20)).slice(1));
  });

  test("a call that ends Python for every minion is made for only some", async () => {
    const results = await compileFleet(fleet(20), { "pillar/x.sls": "{{ salt.slow.crash(true) }}" }, LIMITS);
    expect(failedIn(results)).toHaveLength(20);
    expect(results.filter(wasStoppedEarly).length).toBeGreaterThan(5);
  }, 300_000);

  test("minions that never reach the file at fault are compiled as usual", async () => {
    const top = "base: {'m?': [x], 'm[1-7]?': [x], 'm8?': [ok]}";
    const files = { "pillar/top.sls": top, "pillar/x.sls": LOOP, "pillar/ok.sls": HEAVY };
    const results = await compileFleet(fleet(90), files, LIMITS);
    expect(results.filter(wasStoppedEarly).length).toBeGreaterThan(40);
    expect(failedIn(results)).toEqual(Object.keys(fleet(80)));
  });
});

test("a hint at a misspelt grain does not count as a read of every grain", async () => {
  const results = await compileFleet(
    { a: { rack: 1, os: "x" }, b: { rack: 2, os: "y" }, c: { rank: 1 } },
    { "pillar/x.sls": "x: {{ grains.rak }}" },
    { seconds: 600 },
  );
  expect(results.map(({ errors }) => errors[0].didYouMean)).toEqual(["rack", "rack", "rank"]);
  expect(results.map(({ reads }) => reads.grains)).toEqual([["rak"], ["rak"], ["rak"]]);
});

test("each minion is told its own line of a top file that differs between them", async () => {
  const top =
    "base:\n{% if grains.id == 'b' %}  b: [x]\n{% else %}  '*': [x]\n{% endif %}  '?':\n    - broken\n";
  const results = await compileFleet(
    { a: {}, b: {}, c: {} },
    { "pillar/top.sls": top, "pillar/x.sls": "{% if %}" },
    { seconds: 600 },
  );
  expect(results.map(({ errors }) => [errors[0].includedFrom[0].line, errors[1].line])).toEqual([
    [3, 5],
    [2, 5],
    [3, 5],
  ]);
});
