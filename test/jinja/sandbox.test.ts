import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RenderError } from "../../src/values/errors.js";
import { failure, render } from "./render.js";

describe("no JavaScript is within reach", () => {
  const names = [
    "constructor",
    "__proto__",
    "prototype",
    "__class__",
    "toString",
    "typeName",
    "call",
    "slots",
  ];
  const owners = [
    "'a'",
    "1",
    "1.5",
    "none",
    "[]",
    "()",
    "{}",
    "range",
    "range(1)",
    "namespace()",
    "m",
    "loop",
  ];

  test.each([...owners, "lib", "self", "cycler(1)", "'a' | safe", "[] | select", "{}.get"])(
    "from %s",
    (owner) => {
      const checks = names.flatMap((name) => [`o.${name}`, `o['${name}']`, `o | attr('${name}')`]);
      const text =
        `{% import 'lib' as lib %}{% macro m() %}{% endmacro %}{% for _ in [1] %}{% set o = ${owner} %}` +
        `{{ [${checks.join()}] | select('defined') | list }}{% endfor %}`;
      expect(render(text, { files: { lib: "" } }).text).toBe("[]");
    },
  );

  test.each(names)("%s is no variable, filter, test or tag", (name) => {
    const codes = [`{{ ${name} }}`, `{{ 1 | ${name} }}`, `{{ 1 is ${name} }}`, `{% ${name} %}`];
    expect(codes.map((text) => failure(text).code)).toEqual([
      "undefined-value",
      "unknown-filter",
      "unknown-filter",
      "template-syntax",
    ]);
  });

  test("such names are ordinary keys and variables", () => {
    const text =
      "{% set __proto__ = dict(__proto__=1, constructor=2) %}{{ __proto__ }}{{ __proto__.constructor }}";
    expect(render(text).text).toBe("{'__proto__': 1, 'constructor': 2}2");
  });
});

describe("limits", () => {
  const deep = 20_000;

  test.each([
    ["brackets", `{{ ${"[".repeat(deep)}${"]".repeat(deep)} }}`],
    ["signs", `{{ ${"-".repeat(deep)}1 }}`],
    ["not", `{{ ${"not ".repeat(deep)}1 }}`],
    ["else", `{{ ${"1 if 0 else ".repeat(deep)}1 }}`],
    ["a sum", `{{ 1${" + 1".repeat(deep)} }}`],
    ["or", `{{ 1${" or 1".repeat(deep)} }}`],
    ["filters", `{{ 1${" | int".repeat(deep)} }}`],
    ["targets", `{% set ${"(".repeat(deep)}a${")".repeat(deep)} = 1 %}`],
    ["tags", "{% if 1 %}".repeat(deep)],
    ["a macro", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"],
    ["a loop", "{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}"],
    ["a block", "{% block b %}{{ self.b() }}{% endblock %}"],
    ...["include 'again'", "import 'again' as a", "extends 'again'"].map((tag) => [tag, `{% ${tag} %}`]),
  ])("depth stops %s", (_name, text) => {
    const error = failure(text, { files: { again: text } });
    expect(error.message).toContain("limits.depth");
    expect(error.trail.length).toBeLessThan(3);
  });

  test("depth allows what is just within it", () => {
    const text = "{% macro m(n) %}{{ m(n - 1) if n > 1 else 'end' }}{% endmacro %}{{ m(levels) }}";
    expect(render(text, { data: { levels: 256 } }).text).toBe("end");
    expect(failure(text, { data: { levels: 257 } }).code).toBe("limit-exceeded");
  });

  test("long flat constructs are not deep", () => {
    expect(render(`{% if 0 %}${"{% elif 0 %}".repeat(2000)}{% else %}a{% endif %}`).text).toBe("a");
    expect(render(`{{ 1${" ~ 1".repeat(2000)} }}`).text).toHaveLength(2001);
  });

  test("a full stack is a limit, not a crash", () => {
    const text = `{% macro m() %}{{ ${"[".repeat(200)}m()${"]".repeat(200)} }}{% endmacro %}{{ m() }}`;
    expect(failure(text).code).toBe("limit-exceeded");
  });

  test("a generator that reads itself is an error", () => {
    const text = "{% set l = [] %}{% set g = l | map('list') %}{% do l.append(g) %}{{ g | list }}";
    expect(failure(text).code).toBe("template-error");
  });

  test.each([
    ["steps", "{% set l = [1] %}{% for i in l %}{% do l.append(1) %}{% endfor %}"],
    ["steps", "{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(60) }}"],
    ["steps", "{{ [] | slice(10 ** 12) | select | list }}"],
    ["steps", "{{ 1 }}".repeat(9000)],
    ["text_bytes", "{% for i in range(999) %}0123456789{% endfor %}"],
    [
      "text_bytes",
      "{% set n = namespace(s='a') %}{% for i in range(60) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
    ],
    ["text_bytes", "{{ ('a\n' * 900) | indent(900) }}"],
    ["list_items", "{{ [1] | batch(10 ** 9, 0) | list }}"],
    ["integer_digits", `{{ ${"9".repeat(5000)} }}`],
  ])("%s stops runaway %#", (limit, text) => {
    expect(failure(text, { limits: { steps: 50_000, text_bytes: 5000 } }).message).toContain(
      `limits.${limit}`,
    );
  });
});

test("any soup of Jinja's pieces renders or fails with a span inside the text", () => {
  const words = (text: string) => fc.constantFrom(...text.split(" "));
  const tag = words(
    "if elif else endif for endfor set endset macro endmacro call endcall filter endfilter with endwith " +
      "block endblock raw endraw do break print include import from extends load_text endload autoescape",
  );
  const piece = words(
    "a a grains loop 1 1.5 0x 'a' ' \\ ( ) [ ] { } , : . | ~ + - * ** % == = in not is if else as or upper é 😀 \n",
  );
  const inside = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(" "));
  const part = fc.oneof(
    fc.tuple(tag, inside).map(([name, rest]) => `{% ${name} ${rest} %}`),
    inside.map((text) => `{{ ${text} }}`),
    words("{{ }} {% %} {%- -%} {# #} {%+ \n \r # text"),
  );
  const syntax = fc.constantFrom({}, { lstrip_blocks: true, line_statement_prefix: "#" });
  fc.assert(
    fc.property(fc.array(part, { maxLength: 4 }), syntax, (parts, syntax) => {
      const text = parts.join("");
      let line: number;
      try {
        line = render(text, { syntax }).spanAt(0).line;
      } catch (error) {
        if (!(error instanceof RenderError)) throw error;
        line = error.span.line;
      }
      expect(line).toBeLessThanOrEqual(text.split(/[\r\n]/).length);
    }),
    { seed: 31, numRuns: 2000 },
  );
});
