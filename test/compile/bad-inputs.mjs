// Input that must fail the minion `bad` by a limit. Each entry makes its files only when asked, since some are large.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");
const filesOf = (count, file) => Object.fromEntries(Array.from({ length: count }, (_, n) => file(n)));
const forever = (body, setUp = "") =>
  `${setUp}{% for i in range(99999) %}{% for j in range(99999) %}${body}{% endfor %}{% endfor %}`;
const doubled = (start, next, use = "1") =>
  `{% set n = namespace(v=${start}) %}{% for i in range(80) %}{% set n.v = ${next} %}{% endfor %}x: {{ ${use} }}`;
const aliasBomb = (levels, indent = "") =>
  `${indent}a0: &a0 [x, x]\n${lines(levels, (n) => `${indent}a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`)}`;
const BACKTRACKS = `'${"a".repeat(60)}!'`;
const LONG_TEXT = "{% set s = 'a' * 2000000 %}";

/** Texts that are bad wherever a template can stand. */
const TEMPLATES = {
  "nested loops": () => forever(""),
  "a macro that calls itself": () => "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
  "a text that doubles": () => doubled("'ab'", "n.v + n.v"),
  "an alias bomb": () => aliasBomb(12),
  "deep brackets": () => `x: ${"[".repeat(50_000)}${"]".repeat(50_000)}`,
  "a file over the limit": () => `x: ${"a".repeat(17 * 2 ** 20)}`,
};

const SLS = {
  "a loop over a list that grows": () => "{% set l = [1] %}{% for i in l %}{% do l.append(i) %}{% endfor %}",
  "a loop that prints": () => forever("k{{ i }}_{{ j }}: 1\n"),
  "a huge range": () => "x: {{ range(10 ** 12) | list }}",
  "macros that fork": () => "{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}x: {{ m(99) }}",
  "a file that includes itself": () => "{% include 'x.sls' %}",
  "a file that imports itself as data": () => "{% import_yaml 'x.sls' as x %}",
  "a stack that fills within the depth limit": () =>
    `{% macro m() %}{{ ${"[".repeat(200)}m()${"]".repeat(200)} }}{% endmacro %}{{ m() }}`,
  "generators that nest": () =>
    "{% set n = namespace(g=[1]) %}{% for i in range(99999) %}{% set n.g = n.g | select %}{% endfor %}x: {{ n.g | list }}",
  "a list that doubles": () => doubled("[1]", "n.v + n.v"),
  "a repeated text": () => "x: {{ 'a' * 10 ** 10 }}",
  "a repeated list": () => "x: {{ [0] * 10 ** 10 }}",
  "many long texts": () => forever("{% do l.append((s ~ j).upper()) %}", `${LONG_TEXT}{% set l = [] %}`),
  "many long byte strings": () => forever("{% do l.append(s.encode()) %}", `${LONG_TEXT}{% set l = [] %}`),
  "many long lists": () => forever("{% do l.append([j] * 900000) %}", "{% set l = [] %}"),
  "many dicts": () =>
    forever("{% do l.append(d.copy()) %}", "{% set l = [] %}{% set d = dict.fromkeys(range(99999)) %}"),
  "a huge power": () => "x: {{ 9 ** (9 ** 9) }}",
  "repeated squaring": () => doubled("3", "n.v * n.v"),
  "arithmetic on large integers": () =>
    forever("{% set y = (b // 7 ** 2000) | string %}", "{% set b = 7 ** 5000 %}"),
  "a long numeral": () => `x: ${"9".repeat(1_000_000)}`,
  "a long sexagesimal numeral": () => `x: 1${":59".repeat(1_000_000)}`,
  "a format width": () => "x: {{ '%2000000000d' % 1 }}",
  "a format specification": () => "x: {{ '{:>2000000000}'.format(1) }}",
  center: () => "x: {{ 'a' | center(10 ** 10) }}",
  indent: () => "x: {{ ('a\n' * 99999) | indent(99999) }}",
  batch: () => "x: {{ [1] | batch(10 ** 10, 0) | list }}",
  permutations: () => "x: {{ range(30) | permutations | list | length }}",
  "the hosts of a large network": () => "x: {{ '2001:db8::/32' | network_hosts }}",
  "sorting in a loop": () => forever("{% set y = l | sort %}", "{% set l = range(99999) | list %}"),
  "searching a list in a loop": () => forever("{{ '' if -1 in l }}", "{% set l = range(99999) | list %}"),
  "searching a list of long texts": () => `${LONG_TEXT}x: {{ (s ~ 'b') in [s ~ 'c'] * 999999 }}`,
  "sorting long texts": () =>
    `${LONG_TEXT}x: {{ ([s ~ 'b', s ~ 'c'] * 99999) | sorted_ignorecase | length }}`,
  "comparing shared lists": () =>
    doubled("([1], [1])", "([n.v[0], n.v[0]], [n.v[1], n.v[1]])", "n.v[0] == n.v[1]"),
  "printing shared lists": () => doubled("[1]", "[n.v, n.v]", "n.v"),
  "shared lists as YAML": () => doubled("[1]", "[n.v, n.v]", "n.v | yaml"),
  "shared lists as JSON": () => doubled("[1]", "[n.v, n.v]", "n.v | json"),
  "merging shared dicts": () =>
    doubled("{}", "{'a': n.v, 'b': n.v}", "salt.slsutil.merge(n.v, n.v) | length"),
  "shared lists left in the grains": () =>
    doubled("[1]", "[n.v, n.v]", "grains.update(x=n.v) or grains.x | length"),
  "a list that holds itself": () => "{% set l = [] %}{% do l.append(l) %}x: {{ l | json }}",
  "a query that doubles": () => `x: {{ [1] | json_query('@${" | [@, @][]".repeat(40)}') | length }}`,
  regex_match: () => `x: {{ ${BACKTRACKS} | regex_match('(a+)+$') }}`,
  regex_replace: () => `x: {{ ${BACKTRACKS} | regex_replace('(a|aa)*$b', '') }}`,
  "the test match": () => `x: {{ ${BACKTRACKS} is match('(a*)*$') }}`,
  "a row of optional letters": () => "x: {{ ('a' * 200) | regex_match('a?' * 200 ~ 'a' * 200) }}",
  "a quadratic regular expression": () => `${LONG_TEXT}x: {{ s | regex_search('a*b') }}`,
  "a glob in a loop": () =>
    forever("{{ '' if s | check_whitelist_blacklist(['*a' * 20 ~ '*b']) }}", "{% set s = 'a' * 9999 %}"),
  "an alias bomb of long texts": () => `a: &a ${"x".repeat(2 ** 20)}\nb: [${"*a, ".repeat(5000)}]`,
  "an alias bomb of merges": () =>
    `a0: &a0 {x: 1}\n${lines(40, (n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`)}`,
  "an alias bomb in yamlex": () => `#!yamlex\n${aliasBomb(12)}`,
  "an alias bomb in load_yaml": () => `{% load_yaml as y %}\n${aliasBomb(12)}\n{% endload %}x: 1`,
  "deep indentation": () => lines(3000, (n) => `${" ".repeat(n)}k:`),
  "deep dashes": () => `x:\n${"- ".repeat(100_000)}1`,
  "deep JSON": () => `#!json\n${'{"a":'.repeat(100_000)}`,
  "deep parentheses": () => `x: {{ ${"(".repeat(100_000)}1${")".repeat(100_000)} }}`,
  "deep tags": () => "{% if 1 %}".repeat(100_000),
  "a deep include key": () => `include: [{ok: {key: "${"a:".repeat(100_000)}a"}}]`,
  "millions of small mappings": () => `x: [${"[{}, {}, {}, {}, {}, {}, {}, {}],".repeat(400_000)}]`,
  "millions of small JSON objects": () => `#!json\n{"x": [${"[{},{},{},{},{},{},{},{}],".repeat(600_000)}1]}`,
  "millions of tags": () => "{{a.b}}".repeat(2_000_000),
  "keys that share a hash": () => lines(400_000, (n) => `0x${(n + 1).toString(16)}0000000000000000: 1`),
  "a list of missing includes": () => `include:\n${lines(300_000, (n) => `- m${n}`)}`,
};

const TARGETS = {
  pcre: `'${"(|)".repeat(60)}bad!':\n    - match: pcre`,
  grain_pcre: "'long:(a+)+$':\n    - match: grain_pcre",
  compound: "'bad and P@long:(a+)+$':",
  "deep parentheses": `? '${"( ".repeat(50_000)}bad${" )".repeat(50_000)}'\n  :`,
  "many colons": `? 'G@${"a:".repeat(50_000)}a'\n  :`,
};

const inSls = (text) => ({ files: { "pillar/x.sls": text } });
const inTop = (text) => ({
  files: {
    "pillar/top.sls":
      "{% if grains.id == 'bad' %}{% include 'more.sls' %}{% else %}base: {'*': [ok]}{% endif %}",
    "pillar/more.sls": text,
  },
});
const inStack = (text) => ({
  config: { ext_pillar: [{ stack: "stack/stack.cfg" }] },
  files: { "stack/stack.cfg": "{{ minion_id }}.yml", "stack/bad.yml": text },
});
const inSaltclass = (text, classes = {}) => ({
  config: { ext_pillar: [{ saltclass: [{ path: "classes" }] }] },
  files: { "classes/nodes/bad.yml": text, ...classes },
});
const inFileTree = (text) => ({
  config: {
    ext_pillar: [{ file_tree: { root_dir: "$CASE/tree", template: true, render_default: "jinja|yaml" } }],
  },
  files: { "tree/hosts/bad/key": text },
});
const PLACES = {
  "an SLS": inSls,
  "a top file": inTop,
  stack: inStack,
  saltclass: inSaltclass,
  file_tree: inFileTree,
};

const references = (count, value) =>
  `pillars:\n  r0: ${"x".repeat(50)}\n${lines(count, (n) => `  r${n + 1}: ${value(`\${r${n}}`)}`)}`;

const OTHERS = {
  "a long include chain": () => ({
    files: {
      "pillar/x.sls": "include: [c0]",
      ...filesOf(1200, (n) => [`pillar/c${n}.sls`, `include: [c${n + 1}]`]),
    },
  }),
  "includes that fork by their defaults": () => ({
    files: {
      "pillar/x.sls": "include: [{c0: {defaults: {p: a}}}]",
      ...filesOf(60, (n) => [
        `pillar/c${n}.sls`,
        `include: [${[0, 1].map((side) => `{c${n + 1}: {key: k${side}, defaults: {p: '{{ p }}${side}'}}}`).join()}]`,
      ]),
      "pillar/c60.sls": "x: 1",
    },
  }),
  "merges of alias-heavy files": () => {
    const heavy = `d0: &d0 {x: 1}\n${lines(17, (n) => `d${n + 1}: &d${n + 1} {a: *d${n}, b: *d${n}}`)}`;
    return {
      files: { "pillar/x.sls": "include: ['h.*']", ...filesOf(400, (n) => [`pillar/h/f${n}.sls`, heavy]) },
    };
  },
  "nodegroups that double": () => ({
    config: { nodegroups: { g0: "a*", ...filesOf(60, (n) => [`g${n + 1}`, `N@g${n} or N@g${n}`]) } },
    ...inTop("base:\n  'N@g60': [ok]"),
  }),
  "a long chain of classes": () =>
    inSaltclass(
      "classes: [c0]",
      filesOf(1200, (n) => [`classes/classes/c${n}.yml`, `classes: [c${n + 1}]`]),
    ),
  "references that double a text": () => inSaltclass(references(60, (earlier) => earlier + earlier)),
  "references that double a list": () =>
    inSaltclass(references(60, (earlier) => `['${earlier}', '${earlier}']`)),
  "a long chain of references": () =>
    inSaltclass(`pillars:\n${lines(20_000, (n) => `  r${n}: \${r${n + 1}}`)}`),
  "stack layers that double the data": () => ({
    config: inStack("").config,
    files: {
      "stack/stack.cfg": `{% if minion_id == 'bad' %}${"twice.yml\n".repeat(60)}{% endif %}`,
      "stack/twice.yml": "l: {{ stack.get('l', [1]) | json }}",
    },
  }),
  "a grain that sets the length of loops": () => ({
    grains: '{"n": 99999}',
    files: {
      "pillar/ok.sls":
        "{% set r = range(grains.get('n', 1)) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}ok: 1",
    },
  }),
  "deep grains": () => ({ grains: `{"g": ${"[".repeat(100_000)}${"]".repeat(100_000)}}` }),
  "a grain that is a huge list": () => ({ grains: `{"g": [${"1,".repeat(2_000_000)}1]}` }),
  "a grain that is a huge number": () => ({ grains: `{"g": ${"9".repeat(1_000_000)}}` }),
};

export const BAD_INPUTS = [
  ...Object.entries(PLACES).flatMap(([place, put]) =>
    Object.entries(TEMPLATES).map(([name, text]) => [`${name} in ${place}`, () => put(text())]),
  ),
  ...Object.entries(SLS).map(([name, text]) => [name, () => inSls(text())]),
  ...Object.entries(TARGETS).map(([name, target]) => [
    `a target: ${name}`,
    () => inTop(`base:\n  ${target}\n    - ok`),
  ]),
  ...Object.entries(OTHERS),
];

/** Writes every file of a case, for the minions `before`, `bad` and `after`. */
export function writeCase(
  folder,
  { files = {}, config = {}, grains = `{"long": "${"a".repeat(60)}!"}` },
  limits = {},
) {
  const all = {
    "master.yml": JSON.stringify({
      pillar_roots: { base: ["pillar"] },
      pillarline: { limits },
      ...config,
    }).replace("$CASE", folder),
    "minions.json": `{"before": {}, "bad": ${grains}, "after": {}}`,
    "pillar/top.sls": "base: {'*': [ok], bad: [x]}",
    "pillar/ok.sls": "ok: 1",
    "pillar/x.sls": "",
    ...files,
  };
  for (const [path, text] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}
