import { expect, test } from "vitest";
import { compileTree, pillarOf } from "../support/compile.js";

const chain = (length) =>
  Object.fromEntries(
    Array.from({ length }, (_, n) => [
      `pillar/c${n}.sls`,
      `${n + 1 < length ? `include: [c${n + 1}]\n` : ""}k${n}: 1`,
    ]),
  );

/** Compiles `bad` between two healthy minions. */
async function besideHealthy(files, limits = {}) {
  const [before, bad, after] = await compileTree({
    config: { pillarline: { limits: { seconds: 600, ...limits } } },
    minions: { a: {}, bad: {}, b: {} },
    files: { "pillar/top.sls": "base: {'*': [ok], bad: [x]}", "pillar/ok.sls": "ok: 1", ...files },
  });
  expect([pillarOf(before), pillarOf(after)]).toEqual([{ ok: 1 }, { ok: 1 }]);
  return bad;
}

test.each([
  [
    "steps",
    "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
    { steps: 50_000 },
  ],
  ["depth", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", {}],
  ["depth", "{% include 'x.sls' %}", {}],
  [
    "depth",
    '{% set t = "{{ salt.slsutil.renderer(string=t, t=t) }}" %}{{ salt.slsutil.renderer(string=t, t=t) }}',
    {},
  ],
  ["text_bytes", "x: {{ 'a' * 10 ** 9 }}", {}],
  ["range_items", "x: {{ range(10 ** 9) | list }}", {}],
  ["integer_digits", "x: {{ 9 ** (9 ** 9) }}", {}],
  ["file_bytes", `x: ${"a".repeat(2000)}`, { file_bytes: 1000 }],
  ["seconds", `x: {{ '${"a".repeat(50)}!' | regex_match('(a+)+$') }}`, { seconds: 1 }],
])("a file over the limit %s fails only its minion", async (limit, sls, limits) => {
  const bad = await besideHealthy({ "pillar/x.sls": sls }, limits);
  expect(bad.errors).toMatchObject([
    { code: "limit-exceeded", file: "x.sls", message: expect.stringContaining(limit) },
  ]);
  expect(bad.reads.volatile).toBe(limit === "seconds");
});

test("a pillar may not outgrow the limit by aliases", async () => {
  const sls = `a: &a ${"x".repeat(900)}\nb: [${"*a, ".repeat(20)}]`;
  const bad = await besideHealthy({ "pillar/x.sls": sls }, { text_bytes: 5000 });
  expect(bad.errors).toMatchObject([
    { code: "limit-exceeded", message: expect.stringContaining("text_bytes") },
  ]);
});

test("includes may nest as deep as the limit, and no deeper", async () => {
  const entry = { "pillar/x.sls": "include: [c0]" };
  expect(Object.keys(pillarOf(await besideHealthy({ ...entry, ...chain(1000) })))).toHaveLength(1001);
  const bad = await besideHealthy({ ...entry, ...chain(1001) });
  expect(bad.errors).toMatchObject([
    { code: "limit-exceeded", file: "c999.sls", message: expect.stringContaining("include_depth") },
  ]);
});

test("a memoised render still counts towards a minion's steps", async () => {
  const loop = "{% for n in range(3000) %}{% endfor %}{{ sls }}: 1";
  const names = Array.from({ length: 10 }, (_, n) => `f${n}`);
  const results = await compileTree({
    config: { pillarline: { limits: { steps: 15_000 } } },
    minions: Object.fromEntries([...names, "all"].map((id) => [id, {}])),
    files: {
      "pillar/top.sls": "base: {'f*': [{{ grains.id }}], all: ['f*']}",
      ...Object.fromEntries(names.map((name) => [`pillar/${name}.sls`, loop])),
    },
  });
  expect(results.filter(({ ok }) => !ok)).toMatchObject([
    { minion: "all", errors: [{ code: "limit-exceeded" }] },
  ]);
});

test("a minion that runs out of steps in a file that another has rendered is told the line", async () => {
  const loop = "a: 1\n{% for n in range(6000) %}{% endfor %}";
  const [light, heavy] = await compileTree({
    config: { pillarline: { limits: { steps: 10_000 } } },
    minions: { light: {}, heavy: {} },
    files: {
      "pillar/top.sls": "base: {heavy: [first], '*': [shared]}",
      "pillar/first.sls": loop,
      "pillar/shared.sls": loop,
    },
  });
  expect(light.ok).toBe(true);
  expect(heavy.errors).toMatchObject([{ code: "limit-exceeded", file: "shared.sls", line: 2 }]);
});
