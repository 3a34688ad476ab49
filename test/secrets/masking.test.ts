import { describe, expect, test, vi } from "vitest";
import { maskDiagnostic } from "../../src/inspect/mask/mask.js";
import { jinjaFilters } from "../../src/jinja/builtins/filters.js";
import { jinjaTests } from "../../src/jinja/builtins/tests.js";
import { saltFilters, saltTests, serializerFilters } from "../../src/salt/filters/index.js";
import { saltFunctions } from "../../src/salt/functions/index.js";
import { chunks } from "../../src/store/redis/commands.js";
import { attributeNames } from "../../src/values/attributes.js";
import { Dict } from "../../src/values/dict.js";
import { compileTree } from "../support/compile.js";
import { SECRET } from "./breakages.js";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

async function masked(tree) {
  const results = await compileTree(tree);
  return results.flatMap(({ errors = [], warnings }) => [...errors, ...warnings].map(maskDiagnostic));
}

const leaksIn = (diagnostics) => diagnostics.filter((found) => JSON.stringify(found).includes(SECRET));

describe("a masked error keeps what its author spelled out", () => {
  test.each([
    ["a: {{ grains.rak }}", { message: 'grains has no key "rak"', didYouMean: "rack" }],
    ["a: {{ grains['dc'] }}", { message: 'grains has no key "dc"', source: "a: {{ grains['dc'] }}" }],
    ["a: {{ 1 + 'x' }}", { message: "unsupported operand types for +: 'int' and 'str'" }],
    ["{% if x %}", { message: 'this "if" is never closed: expected "endif"' }],
    ["port: 1\nport: 2", { message: 'the key "port" appears twice in one mapping', source: "port: *" }],
    ["include: [db.replica]", { message: expect.stringContaining("'db/replica/init.sls'") }],
    ["include: [{{ grains.rack }}]", { message: expect.stringMatching(/^the SLS '\*\*\*' .* 'base'/) }],
    ["include: [hosts.{{ grains.id }}]", { message: expect.stringContaining("'hosts/web1.sls'") }],
    [
      "{% set name = 'host' ~ grains.id[:3] | upper ~ '_x' %}\ninclude: [{{ name }}]",
      { message: expect.stringContaining("the SLS 'hostWEB_x'") },
    ],
    ["{% include grains.id ~ '.yaml' %}", { message: expect.stringContaining("web1.yaml") }],
    ["include: [{{ grains.id }}{{ grains.rack }}]", { message: expect.stringContaining("the SLS '***'") }],
    ["{{ raise('no rack') }}", { message: "no rack" }],
    ["{{ raise('bad rack ' ~ grains.rack) }}", { message: "bad rack ***" }],
  ])("%j", async (text, expected) => {
    const files = { "pillar/top.sls": "base: {'*': [a]}", "pillar/a.sls": text };
    expect(await masked({ files, minions: { web1: { rack: "r7" } } })).toMatchObject([expected]);
  });
});

test("no filter, test, function or method quotes an argument in a masked error", async () => {
  const calls = ["pw", "pw, pw", "pw, pw, pw", "d, pw", "pw, d", "[d], pw", "d, pw, pw", "'.', pw", "**d"];
  const names = (...tables) => [...new Set(tables.flatMap((table) => [...table.keys()]))];
  const withInput = (name: string, join: string) =>
    calls.slice(0, -1).map((call) => call.replace(/^([^,]+)(?:, )?(.*)/, `$1 ${join} ${name}($2)`));
  const expressions = [
    ...names(jinjaFilters({}), saltFilters, serializerFilters).flatMap((name) => withInput(name, "|")),
    ...names(jinjaTests({}), saltTests)
      .filter((name) => /^\w+$/.test(name))
      .flatMap((name) => withInput(name, "is")),
    ...[
      ...names(saltFunctions).map((name) => `salt['${name}']`),
      ...Object.entries({ pw: "", d: new Dict(), "[d]": [] }).flatMap(([owner, value]) =>
        Array.from(attributeNames(value), (name) => `${owner}.${name}`),
      ),
    ].flatMap((callee) => calls.map((call) => `${callee}(${call})`)),
  ].filter((expression) => !/dns_check|dnsutil|network\./.test(expression));
  expect(expressions.length).toBeGreaterThan(2000);

  // Each minion picks one line of one file.
  const pieces = chunks(expressions, 50);
  const files = { "pillar/top.sls": "base: {'*': [{{ grains.file }}]}" };
  const minions = {};
  pieces.forEach((piece, n) => {
    const lines = piece.map((text, line) => `{% if line == ${line} %}{% do (${text}) | string %}{% endif %}`);
    const head = "{% set line, pw, d = grains.line, grains.pw, {grains.pw: grains.pw} %}a: 1";
    files[`pillar/f${n}.sls`] = [head, ...lines].join("\n");
    for (const line of piece.keys()) minions[`${n}-${line}`] = { file: `f${n}`, line, pw: SECRET };
  });
  const diagnostics = await masked({ files, minions });
  expect(new Set(diagnostics.map(({ file, line }) => `${file}:${line}`)).size).toBeGreaterThan(1000);
  expect(leaksIn(diagnostics)).toEqual([]);
});

test.each([
  ["a target", "base:\n  '{{ grains.pw }} and':\n    - a"],
  ["a regular expression", "base:\n  '({{ grains.pw }}':\n    - match: pcre\n    - a"],
  ["an address", "base:\n  '{{ grains.pw }}':\n    - match: ipcidr\n    - a"],
  ["a nodegroup", "base:\n  'N@{{ grains.pw }}':\n    - a"],
  ["a matcher", "base:\n  '*':\n    - match: {{ grains.pw }}"],
  ["a section", "{{ grains.pw }}: 1"],
  ["an include", "include: [{{ grains.pw }}]"],
])("a secret that a top file uses as %s is masked", async (_what, top) => {
  const files = { "pillar/top.sls": top, "pillar/a.sls": "a: 1" };
  const diagnostics = await masked({ files, minions: { web1: { pw: SECRET } } });
  expect(diagnostics.some(({ file }) => file === "top.sls")).toBe(true);
  expect(leaksIn(diagnostics)).toEqual([]);
});

test.each([
  [
    "a stack strategy",
    { "s/stack.cfg": "a.yml\nb.yml", "s/a.yml": "a: {b: 1}\n", "s/b.yml": "a: {__: {{ __grains__.pw }} }" },
  ],
  ["a saltclass class", { "c/nodes/web1.yml": "classes: [{{ __grains__.pw }}]" }],
  ["a saltclass reference", { "c/nodes/web1.yml": "pillars: {a: '${ {{- __grains__.pw -}} }'}" }],
])("a secret that is used as %s is masked", async (_what, files) => {
  const source = "s/a.yml" in files ? { stack: "$CASE/s/stack.cfg" } : { saltclass: [{ path: "$CASE/c" }] };
  const config = { pillar_roots: {}, ext_pillar: [source] };
  const [{ errors }] = await compileTree({ files, config, minions: { web1: { pw: SECRET } } });
  expect(leaksIn(errors)).not.toEqual([]);
  expect(leaksIn(errors.map(maskDiagnostic))).toEqual([]);
});
