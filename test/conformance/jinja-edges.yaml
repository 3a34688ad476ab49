# Corners of Jinja's scoping, imports, inheritance, whitespace and filters.

# Scopes

- name: loop-else-runs-when-the-only-pass-breaks
  sls: |
    a: "{% for i in [1, 2] %}{{ i }}{% break %}{% else %}else{% endfor %}"
    b: "{% for i in [1, 2] %}{{ i }}{% if i == 2 %}{% break %}{% endif %}{% else %}else{% endfor %}"

- name: loop-filter-runs-between-passes
  sls: |
    {% set ns = namespace(found=false) %}
    x: "{% for i in [1, 2, 3] if not ns.found %}{{ i }}{% set ns.found = i == 2 %}{% endfor %}"

- name: loop-length-of-a-generator
  sls: |
    x: "{% for i in [1, 2, 3, 4] | select('odd') %}{{ loop.nextitem | d('-') }}/{{ loop.revindex }} {% endfor %}"

- name: break-inside-a-set-block-skips-the-assignment
  sls: |
    x: "{% for i in [1, 2, 3] %}{% set t %}{{ i }}{% if i == 2 %}{% break %}{% endif %}{% endset %}{{ t }}{% endfor %}"

- name: break-in-a-macro-inside-a-loop-fails
  sls: |
    {% for i in [] %}{% macro m() %}{% break %}{% endmacro %}{% endfor %}
    x: 1

- name: assigning-to-loop-fails
  sls: |
    {% for i in [] %}{% set loop = 1 %}{% endfor %}
    x: 1

- name: later-set-hides-a-global-from-an-earlier-loop
  sls: |
    x: "{% for i in [1] %}{{ saltenv is defined }}{% endfor %}"
    {% set saltenv = 'mine' %}

- name: set-in-a-branch-not-taken-leaves-the-global
  sls: |
    {% if false %}{% set saltenv = 'mine' %}{% endif %}
    x: {{ saltenv }}

- name: macro-that-outlives-its-loop-loses-the-loop-variable
  sls: |
    {% set kept = [] %}
    {% for i in [1] %}{% macro m() %}{{ i | d('gone') }}{% endmacro %}{% do kept.append(m) %}{% endfor %}
    x: {{ kept[0]() }}
  want: {x: gone}
  why: Jinja hands the template its own marker for an unset variable, which prints as "missing".

- name: with-values-see-only-the-outer-scope
  sls: |
    {% set a = 1 %}
    x: {% with a = 2, b = a %}[{{ a }}, {{ b }}]{% endwith %}

- name: tuple-of-namespace-attributes
  sls: |
    {% set ns = namespace(a=1, b=2) %}{% set ns.a, ns.b = ns.b, ns.a %}
    x: [{{ ns.a }}, {{ ns.b }}]

- name: unknown-filter-in-a-loop-under-an-if-fails
  sls: |
    {% if false %}{% for i in [] %}{{ i | no_such }}{% endfor %}{% endif %}
    x: 1

- name: unknown-filter-in-an-inline-if-not-taken-is-fine
  sls: |
    x: {{ 1 if true else 2 | no_such }}

- name: macro-describes-itself
  sls: |
    {% macro m(a, b=1) %}{{ varargs }}{{ caller() }}{% endmacro %}
    x: {{ [m.name, m.arguments, m.catch_kwargs, m.catch_varargs, m.caller] | tojson }}

- name: repeated-keyword-argument-fails
  sls: |
    {% if false %}{{ dict(a=1, a=2) }}{% endif %}
    x: 1

- name: print-tag
  sls: |
    x: {% print 1, 'a' %}

# Constants that Jinja works out ahead

- name: negative-constant-to-a-variable-power
  sls: |
    {% set n = 2 %}
    x: [{{ (-3) ** n }}, {{ (-3) ** 2 }}]

- name: constant-list-repeats-as-separate-lists
  sls: |
    {% set n = 2 %}{% set apart = [[]] * 2 %}{% set same = [[]] * n %}
    {% do apart[0].append(1) %}{% do same[0].append(1) %}
    x: {{ [apart, same] }}

# Text

- name: comment-opened-at-the-very-end-is-dropped
  sls: "x: 1 {#"

- name: backslash-before-a-non-ascii-letter
  sls: |
    x: {{ '\é \U000020AC' | tojson }}

- name: dotted-integers-are-look-ups
  sls: |
    x: {{ [[1, 2], [3, 4]].1.0 }}

- name: printed-dict-keeps-line-breaks-for-yaml
  sls: |
    x: {{ {'text': 'one\ntwo\t"q"', 'list': ['a\nb'], 'nested': [{'k': 'c\nd'}]} }}

- name: autoescape-escapes-what-is-not-safe
  sls: |
    {% set tag = '<b>' %}
    {% autoescape true %}{% macro m() %}<i>{{ tag }}{% endmacro %}
    x: "{{ tag }} {{ tag | safe }} {{ m() }} {{ tag | safe ~ tag }} {{ [tag, tag | safe] | join('&') }}"
    {% endautoescape %}

# Filters

- name: sort-with-an-attribute-in-place-of-reverse-fails
  sls: |
    x: {{ [{'n': 2}] | sort('n') }}

- name: printing-a-group-fails
  sls: |
    x: "{{ [{'n': 2}] | groupby('n') }}"

- name: wordwrap-at-hyphens-and-dashes
  sls: |
    x: {{ 'a well-known long--dashed extraordinarily-long text' | wordwrap(9) | tojson }}
    y: {{ 'a well-known extraordinarily-long text' | wordwrap(9, false, '|', false) | tojson }}

- name: pprint-breaks-long-values
  sls: |
    x: {{ {'b': range(30) | list, 'a': ('word ' * 20, {2: none, 'k': 1})} | pprint | tojson }}

- name: urlize-leaves-punctuation-outside
  sls: |
    x: {{ 'see www.a.com, (http://b.org/x_(y)) me@x.io ftp://h' | urlize(12, true, extra_schemes=['ftp://']) | tojson }}

# Salt's tags

- name: load-block-is-a-macro-of-its-own
  sls: |
    {% macro m() %}{% load_yaml as got %}{{ kwargs }}{% endload %}{{ [got, kwargs] }}{% endmacro %}
    x: {{ m(a=1) }}

- name: profile-block-shares-its-scope
  sls: |
    {% profile as 'set-up' %}{% set a = 1 %}{% endprofile %}
    x: {{ a }}

# Other templates

- name: include-sees-loop-only-if-the-body-uses-it
  files:
    pillar/top.sls: &top "base: {'*': [main]}"
    pillar/main.sls: |
      a: "{% for i in [7] %}{% include 'part.jinja' %}{% endfor %}"
      b: "{% for i in [7] %}{{ loop.index }} {% include 'part.jinja' %}{% endfor %}"
      c: "{% for i in [7] %}{% include ['absent', 'part.jinja'] without context %}{% endfor %}"
      d: "{% include 'absent' ignore missing %}"
    pillar/part.jinja: "{{ i | d('none') }} {{ loop is defined }}"

- name: import-is-shared-unless-it-takes-the-context
  files:
    pillar/top.sls: *top
    pillar/main.sls: |
      {% from 'lib.jinja' import seen as first %}{% do first.append(1) %}
      {% from 'lib.jinja' import seen as second %}
      {% from 'lib.jinja' import seen as fresh with context %}
      x: {{ [second, fresh] }}
    pillar/lib.jinja: "{% set seen = [] %}"

- name: imported-names-are-not-exported-again-but-loaded-data-is
  files:
    pillar/top.sls: *top
    pillar/main.sls: |
      {% import 'middle.jinja' as middle %}
      x: {{ [middle.a is defined, middle.lib is defined, middle.data, middle._own is defined] }}
    pillar/middle.jinja: |
      {% from 'lib.jinja' import a %}{% import 'lib.jinja' as lib %}
      {% import_yaml 'data.yaml' as data %}{% set _own = 1 %}
    pillar/lib.jinja: "{% set a = 1 %}"
    pillar/data.yaml: "k: {{ 1 + 1 }}"

- name: imported-macro-keeps-the-tpldir-of-its-import
  files:
    pillar/top.sls: *top
    pillar/main.sls: |
      {% from 'one/lib.jinja' import where %}{% import 'two/lib.jinja' as other %}
      x: [{{ where() }}, {{ tpldir }}]
    pillar/one/lib.jinja: "{% macro where() %}{{ tpldir }}{% endmacro %}"
    pillar/two/lib.jinja: ""

- name: module-may-be-piped-to-load-yaml
  files:
    pillar/top.sls: *top
    pillar/main.sls: |
      {% import 'data.yaml' as data %}
      x: {{ data | load_yaml }}
    pillar/data.yaml: "k: [1, 2]"

- name: three-levels-of-inheritance
  files:
    pillar/top.sls: *top
    pillar/main.sls: |
      before: 1
      {% extends 'middle.jinja' %}
      dropped: 1
      {% set port = 443 %}
      {% block roles %}{{ super() }}, web, {{ super.super() }}{% endblock %}
      {% block row %}r{{ i }}{% endblock %}
    pillar/middle.jinja: |
      {% extends 'base.jinja' %}{% block roles %}{{ super() }}, app{% endblock %}
    pillar/base.jinja: |
      roles: [{% block roles %}base{% endblock %}]
      again: [{{ self.roles() }}]
      port: {{ port }}
      rows: [{% for i in [1, 2] %}{% block row scoped required %}{% endblock %},{% endfor %}]

- name: required-block-left-empty-fails
  files:
    pillar/top.sls: *top
    pillar/main.sls: "x: {% block body required %}{% endblock %}"

- name: template-that-includes-itself-fails
  files:
    pillar/top.sls: *top
    pillar/main.sls: "{% include 'main.sls' %}"

- name: line-statements-and-other-delimiters
  config:
    jinja_sls_env:
      line_statement_prefix: "%"
      line_comment_prefix: "//"
      variable_start_string: "${"
      variable_end_string: "}"
      trim_blocks: true
      lstrip_blocks: true
  files:
    pillar/top.sls: *top
    pillar/main.sls: |
      text: |
        % for i in [1,
                    2]:
        ${ {'n': i}.n } // a note
          {% if i == 1 %}
        {{ one }}
          {%+ endif +%}
        % endfor

- name: include-without-context-escapes-a-filter-block
  files:
    pillar/top.sls: *top
    pillar/main.sls: |
      x: {% filter upper %}a{% include 'part.jinja' without context %}{% include 'part.jinja' %}{% endfilter %}
    pillar/part.jinja: "b"
