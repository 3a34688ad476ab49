import { describe, expect, test } from "vitest";
import type { Span } from "../../src/values/errors.js";
import { failure, render } from "./render.js";

const at = (span?: Span) => `${span?.file}:${span?.line}:${span?.column}`;

function report(text: string): string {
  const { span, code, message, suggestion } = failure(text);
  const marked = text.split("\n")[span.line - 1].slice(span.column - 1, span.column - 1 + span.length);
  return `${span.line} «${marked}» ${code}: ${message}${suggestion ? ` → ${suggestion}` : ""}`;
}

test.each([
  "a: 1\nb: {{ grains.rack }}",
  "{{ grains['site'].rak + 1 }}",
  "{{ grans.os }}",
  "{% for port in [1] %}{{ prt }}{% endfor %}",
  "{{ grains.os.uper() }}",
  "{{ grains.gateway.ip }}",
  "{{ grains.roles[3] }}",
  "{{ {'a': 1}[grains.os] }}",
  "{{ grains[tier] }}",
  "{% set zone = grains.zone %}\n\n{% if zone %}{% endif %}",
  "{% for i in [1] %}{{ loop.indx }}{% endfor %}",
  "{% for k in grains.items %}{% endfor %}",
  "{% for a, b in [1] %}{% endfor %}",
  "{{ 1 + (2 / 0) }}",
  "{{ 'a' | lowr }}",
  "{{ 1 is defned }}",
  "{{ ['a'] | map('uper') | list }}",
  "{% macro m(port) %}{% endmacro %}{{ m(prot=1) }}",
  "{% include 'absent.jinja' %}",
  "{% inclde 'a' %}",
  "{% if a %}\n{% for b in c %}\n{% endif %}",
  "\n{% if a %}\nb",
  "a: {{ b\nc: 1",
  "{{ [1,\n2) }}",
  "{{ 1 + }}\n{{ 'never closed }}",
  "{% break %}",
  "{{ '\\N{DASH}' }}",
])("reports %j", (text) => {
  expect(report(text)).toMatchSnapshot();
});

test.each([
  "{{ {'a': 1}[secret] }}",
  "{{ secret.nothing }}",
  "{{ {'password': 'hunter2'}.nothing }}",
  "{{ grains.get('absent', 'hunter2').nothing }}",
  "{{ 1 'hunter2' }}",
  "{{ secret() }}",
  "{% set a, b = secret %}",
])("keeps the value out of the message for %s", (text) => {
  expect(failure(text, { data: { secret: "hunter2" } }).message).not.toContain("hunter2");
});

test("counts lines across CRLF, comments and trimmed whitespace", () => {
  expect(at(failure("a\r\n{# one\r\ntwo -#}\r\n\r\n  {{- nope }}").span)).toBe("main.sls:5:7");
});

describe("across files", () => {
  test("the trail runs from the macro call out to the first import", () => {
    const files = {
      "outer.jinja": "\n{% include 'inner.jinja' %}",
      "inner.jinja": "{% from 'lib.jinja' import m %}\n\n{{ m() }}",
      "lib.jinja": "{% macro m() %}\n{{ grains.rack }}{% endmacro %}",
    };
    const error = failure("{% import 'outer.jinja' as outer %}", { files });
    expect([error.span, ...error.trail].map(at)).toEqual([
      "lib.jinja:2:4",
      "inner.jinja:3:4",
      "outer.jinja:2:4",
      "main.sls:1:4",
    ]);
  });

  test("a syntax error in an include is traced to the tag", () => {
    const error = failure("\n{% include 'a' ignore missing %}", { files: { a: "{{ + }}" } });
    expect([error.span, ...error.trail].map(at)).toEqual(["a:1:6", "main.sls:2:4"]);
  });

  test("a name that is not exported names both files", () => {
    const files = { "map.jinja": "{% set nginx = 1 %}" };
    expect(failure("{% from 'map.jinja' import ngnix %}\n{{ ngnix.port }}", { files })).toMatchObject({
      message: 'map.jinja does not export "ngnix" (asked for at main.sls:1)',
      suggestion: "nginx",
      span: { file: "main.sls", line: 2 },
    });
  });

  test("bad imported data is placed in the line that wrote it", () => {
    const files = { "d.json": "[\n{% for i in range(9) %}{{ i }},\n{% endfor %}  oops]" };
    const error = failure("\n{% import_json 'd.json' as d %}", { files });
    expect(error.code).toBe("invalid-json");
    expect([error.span, ...error.trail].map(at)).toEqual(["d.json:3:15", "main.sls:2:4"]);
  });

  test.each([
    "{% load_json as d %}\n[1,\n oops]{% endload %}",
    "{% set d | load_json %}\n[1,\n oops]{% endset %}",
    "{% set text %}\n[1,\n oops]{% endset %}\n{{ text | load_json }}",
  ])("bad data in a block is placed in the block: %j", (text) => {
    expect(at(failure(text).span)).toBe("main.sls:3:2");
  });
});

test("an unknown filter under an if fails only when it is reached", () => {
  expect(render("{% if false %}{{ 1 | nope }}{% endif %}ok").text).toBe("ok");
  expect(failure("{% if true %}{{ 1 | nope }}{% endif %}").code).toBe("unknown-filter");
  expect(failure("{% for i in [] %}{{ 1 | nope }}{% endfor %}").code).toBe("unknown-filter");
});

test("Salt's tags exist only when asked for", () => {
  expect(failure("{% load_text as a %}{% endload %}", { saltTags: false }).code).toBe("template-syntax");
});

test.each([{ block_start_string: "" }, { comment_start_string: "{{" }, { newline_sequence: "x" }])(
  "refuses the options %j by name",
  (syntax) => {
    expect(failure("a", { syntax }).message).toContain(Object.keys(syntax)[0]);
  },
);
