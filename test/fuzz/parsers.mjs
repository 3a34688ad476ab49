// Damages sound texts at random, and feeds them to each parser of outside input.
const TEMPLATES = [
  "{%- set a = {'k': [1, 2.5e3, 0x1f, \"x\\n\\u00e9\"]} -%}\n{{ a.k[0] | default('z') ~ 'é' }} {# note #}\n",
  "{% for k, v in {'a': 1}.items() if v is not none %}{{ k }}: {{ '%5s' % v }}\n{% else %}-{% endfor %}",
  "{% macro m(a, b=1) %}{{ a ** b }}{{ caller() if caller }}{% endmacro %}{% call m(2) %}x{% endcall %}",
  "{% raw -%} {{ {% endraw %}\r\n  {%+ if 1 < 2 <= 3 and not () %}{{ 'ab'[::-1] }}{% elif 0 %}{% endif %}",
  "{% load_yaml as d %}a: 1{% endload %}{% filter upper | trim %}{{ d | json }}{% endfilter %}\n# set z = 1\n",
];
const YAML = [
  "%YAML 1.1\n---\na: &x {b: [1, 0644, 1.5e+3, ~], 'c''d': \"e\\x41\\\n  f\"}\ng:\n  <<: *x\n  h: !!binary aGk=\n...\n",
  "a:\n  - b: 1\n    c: [x, y]  # note\n  -\n  - - 1:20\nd: |+2\n    text\n\ne: >-\n  folded\n  text\n",
  "? a\n: !!set {b, c}\nd: !aggregate [1]\n!reset e: 2001-12-14 21:59:43.10 -5\nf: plain\n  more é\r\ng: 1_000\n",
];
const TARGETS = [
  "G@os:Deb* and not ( L@a,b or E@w(e|b)+\\d{1,3}$ ) or N@group",
  "P@roles:(?i)[a-z]+ and S@10.0.0.0/8 or J|@a|b and I@*:a:[!x]? or S@::1",
];
const RECORDS = [
  '{"a": [1, -1.0e+3, 12345678901234567890, NaN, null, "\\u00e9\\n"], "b": {"$pillarline:bytes": "aGk="}}',
  '{"$pillarline:dict": [[1, {"$pillarline:float": "inf"}], [[1, 2], {"$pillarline:set": [{"$pillarline:tuple": [true]}]}]]}',
];
const STRAYS = [
  ...Array.from("\0\t\n\r \"'\\#%&*-:<>[]{}()|!?,.0_é\ufeff\u2028\ud800😀"),
  "{{",
  "{%",
  "%}",
  ": ",
  "- ",
];

/** Xorshift, so that a seed gives the same texts everywhere. */
export function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % below;
  };
}

/** One in a hundred also has a short piece repeated thousands of times, which shows up work that is not linear. */
export function damaged(samples, random) {
  const pick = (items) => items[random(items.length)];
  let text = pick(samples);
  for (let edits = 1 + random(3); edits > 0; edits--) {
    const [at, other] = [random(text.length + 1), pick(samples)];
    const from = random(other.length);
    const patch = pick(["", pick(STRAYS), other.slice(from, from + 1 + random(12))]);
    text = text.slice(0, at) + patch + text.slice(at + random(4));
  }
  if (random(100) > 0) return text;
  const at = random(text.length + 1);
  return (
    text.slice(0, at) +
    pick([pick(STRAYS), text.slice(at, at + 1 + random(4))]).repeat(30_000) +
    text.slice(at)
  );
}

/**
 * For each parser, its samples and a function that says whether it took a text. Any error but one for users escapes.
 * `load` imports a module of the product by its path under src/.
 */
export async function parsers(load) {
  const paths =
    "jinja/environment salt/filters/index salt/matchers/target values/json/codec values/errors values/meter yaml/load yaml/yamlex";
  const product = Object.assign({}, ...(await Promise.all(paths.split(" ").map(load))));
  const { Environment, saltFilters, compileTarget, decodeValue, encodeExactly, RenderError, meter } = product;
  const takes = (parse) => (text) => {
    try {
      meter.run({ ...product.DEFAULT_LIMITS, steps: 200_000, seconds: 0.2 }, () => parse(text));
      return true;
    } catch (error) {
      if (error instanceof RenderError) return false;
      throw new Error(`crashed on ${JSON.stringify(text.slice(0, 500))}`, { cause: error });
    }
  };
  const environments = [{}, { lstrip_blocks: true, trim_blocks: true, line_statement_prefix: "#" }].map(
    (syntax) => new Environment({ syntax, filters: saltFilters, saltTags: true }),
  );
  const grains = decodeValue('{"os": "Debian", "roles": ["web", {"a": 1}], "ipv4": ["10.0.0.1"]}');
  const minion = { grains, pillar: grains, minionId: () => "web1", warn() {} };
  const nodegroups = decodeValue('{"group": "web* or db*"}');
  return {
    Jinja: [TEMPLATES, takes((text) => environments[text.length % 2].compile(text, "x.sls").render())],
    YAML: [YAML, takes(product.loadYaml)],
    yamlex: [YAML, takes(product.loadYamlex)],
    targets: [TARGETS, takes((text) => compileTarget(text, "compound", nodegroups)(minion))],
    records: [RECORDS, takes((text) => encodeExactly(decodeValue(text)))],
  };
}
