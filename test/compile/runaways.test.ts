import { expect, test } from "vitest";
import { compileTree, pillarOf } from "../support/compile.js";

const LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}";
const RUNAWAY_MATCH = "{{ (grains.id ~ 'a' * 60 ~ '!') | regex_search('(a+)+$') }}";
const HANG = "import time\ndef call(hangs):\n    time.sleep(1000 if hangs else 0)\n    return 1\n";

const fleet = (count, grainsOf = () => ({}), name = "m") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${name}${n}`, grainsOf(n)]));
const wasStoppedEarly = ({ errors }) => errors?.at(-1).message.includes("stopped early") === true;

function compileFleet(minions, files, limits = { seconds: 0.5, python_seconds: 0.5 }) {
  return compileTree({
    config: { pillarline: { limits } },
    minions,
    files: { "pillar/top.sls": "base: {'*': [x]}", "pillar/_modules/slow.py": HANG, ...files },
  });
}

test.each([
  ["a regular expression", { "pillar/x.sls": RUNAWAY_MATCH }],
  ["a target", { "pillar/top.sls": `base: {'E@(.*.*.*.*.*.*.*.*.*.*.*.*)*!': [x]}` }],
  ["Python", { "pillar/x.sls": "x: {{ salt.slow.call(true) }}" }],
  [
    "a file that each minion's own file imports",
    {
      "pillar/top.sls": "base: {'*': [{{ grains.id }}]}",
      "pillar/lib.jinja": `{{ grains.id }}${LOOP}`,
      ...Object.fromEntries(
        Object.keys(fleet(150, undefined, "a-long-minion-name-")).map((id) => [
          `pillar/${id}.sls`,
          "{% include 'lib.jinja' %}",
        ]),
      ),
    },
  ],
])("a fleet that runs away in %s is not given the limit once for each minion", async (_what, files) => {
  const limits = { seconds: 0.25, python_seconds: 0.25, steps: 10 ** 12 };
  const results = await compileFleet(fleet(150, undefined, "a-long-minion-name-"), files, limits);
  expect(results.filter(({ ok }) => ok)).toEqual([]);
  expect(results.filter(wasStoppedEarly).length).toBeGreaterThan(130);
  for (const { errors, reads } of results) {
    expect(errors.at(-1).message).toMatch(/limits\.(python_)?seconds/);
    expect(reads.volatile).toBe(true);
  }
});

const HEAVY = "{% for n in range(20000) %}{% endfor %}x: {{ grains.id }}";
// One time-out of this length makes a suspect, and leaves the healthy a long second try.
const LIMITS = { seconds: 2, python_seconds: 2, steps: 10 ** 12 };

test.each([
  ["a grain", `{% if grains.bad %}${RUNAWAY_MATCH}{% endif %}${HEAVY}`],
  ["a grain that Python is given", "x: {{ salt.slow.call(grains.bad) and grains.id }}"],
])("minions that differ from a runaway by %s keep their pillar", async (_how, sls) => {
  const results = await compileFleet(
    fleet(40, (n) => ({ bad: n === 0 })),
    { "pillar/x.sls": sls },
    LIMITS,
  );
  expect(results[0].ok).toBe(false);
  expect(results.slice(1).map((result) => pillarOf(result).x)).toEqual(Object.keys(fleet(40)).slice(1));
});

test("minions that look like a runaway and need more than a quick try keep their pillar", async () => {
  const sls = `{% for a in range(99999 if grains.id == 'm0' else 1) %}{% for b in range(20000) %}{% endfor %}{% endfor %}x: 1`;
  const results = await compileFleet(fleet(40), { "pillar/x.sls": sls }, LIMITS);
  expect(results.filter(({ ok }) => !ok).map(({ minion }) => minion)).toEqual(["m0"]);
});

test("minions that never reach the file at fault are compiled as usual", async () => {
  const results = await compileFleet(
    { ...fleet(100, undefined, "bad"), ...fleet(20, undefined, "good") },
    {
      "pillar/top.sls": "base: {'bad*': [x], 'good*': [ok]}",
      "pillar/x.sls": "{{ salt.slow.call(true) }}",
      "pillar/ok.sls": HEAVY,
    },
    LIMITS,
  );
  expect(results.filter(wasStoppedEarly).length).toBeGreaterThan(90);
  expect(results.filter(({ ok, reads }) => ok && !reads.volatile).map(({ minion }) => minion)).toEqual(
    Object.keys(fleet(20, undefined, "good")),
  );
});

test("a hint at a misspelt grain does not count as a read of every grain", async () => {
  const results = await compileFleet(
    { a: { rack: 1, os: "x" }, b: { rack: 2, os: "y" }, c: { rank: 1 } },
    { "pillar/x.sls": "x: {{ grains.rak }}" },
    {},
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
    {},
  );
  expect(results.map(({ errors }) => [errors[0].includedFrom[0].line, errors[1].line])).toEqual([
    [3, 5],
    [2, 5],
    [3, 5],
  ]);
});
