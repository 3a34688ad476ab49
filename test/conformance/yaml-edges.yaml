# Corners of libyaml, Salt's constructor and yamlex, most of them found by test/yaml/against-salt.mjs.

- name: flow-colon-before-a-bracket-fails
  sls: "a: {k:}\n"
- name: flow-colon-before-a-comma-fails
  sls: "a: [k:, b]\n"
- name: flow-value-starting-with-a-colon-fails
  sls: "a: [::1]\n"
- name: flow-key-on-the-line-before-its-colon-fails
  sls: "a: {k\n  : 1}\n"
- name: flow-explicit-key-on-the-line-before-its-colon
  sls: "a: {? k\n  : 1}\n"
- name: flow-lone-question-mark
  sls: "a: [?]\nb: [?,]\nc: [? :]\n"
- name: flow-question-mark-before-an-item-fails
  sls: "a: [?, x]\n"
- name: flow-document-marker-fails
  sls: "a: [1,\n---\n]\n"
- name: flow-tag-before-a-comma
  sls: "a: [!!str, 1]\n"
- name: flow-tag-touching-a-bracket-fails
  sls: "a: [!!str]\n"
- name: flow-anchor-as-a-whole-key
  sls: "a: [&x:b]\n"
- name: quoted-document-marker-fails
  sls: "a: 'x\n---\ny'\n"
- name: quoted-escaped-break-keeps-empty-lines
  sls: "a: \"x\\\n\n  y\"\n"
- name: quoted-escaped-apostrophe-fails
  sls: "a: \"it\\'s\"\n"
- name: tab-on-an-empty-line-fails
  sls: "a: 'x'\n\t\nb: 1\n"
- name: tab-on-an-empty-line-after-a-plain-value
  sls: "a: x\n \t\nb: 1\n"
- name: tab-before-a-comment-fails
  sls: "  \t# c\na: 1\n"
- name: tab-after-an-explicit-colon-fails
  sls: "? a\n:\t1\n"
- name: tab-opening-a-block-scalar-fails
  sls: "a: |\n  \tx\n"
- name: tab-opening-a-block-scalar-with-an-indent
  sls: "a: |2\n  \tx\n"
- name: block-header-in-the-column-of-a-dash
  sls: "a:\n-\n>\n  x\n  y\n"
- name: block-with-an-empty-first-line
  sls: "a: |\n  \n  x\n\n  \nb: >+\n  x\n\n"
- name: block-with-a-wide-empty-first-line-fails
  sls: "a: |\n     \n  x\n"
- name: properties-above-and-beside-a-key
  sls: "a: &m\n  &k x: 1\nb: [*m, *k]\nc: !!set\n  &s\n  ? q\nd: *s\n"
- name: properties-in-the-column-of-a-key-fail
  sls: "a:\n&l\n- 1\n"
- name: properties-on-an-alias-fail
  sls: "a: &x 1\nb: &y\n  *x\n"
- name: end-marker-before-any-document-fails
  sls: "...\na: 1\n"
- name: end-marker-twice
  sls: "a: 1\n...\n...\n"
- name: key-on-the-start-marker-line-fails
  sls: "--- a: 1\n"
- name: directive-for-a-tag-handle
  sls: "%TAG !y! tag:yaml.org,2002:\n---\na: !y!str 1\nb: !!%73tr 2\n"
- name: directive-unknown-fails
  sls: "%FOO\n---\na: 1\n"
- name: directive-for-yaml-1-3-fails
  sls: "%YAML 1.3\n---\na: 1\n"
- name: byte-order-mark-on-a-later-line-is-a-column
  sls: "a:\n\ufeffb: 1\n\ufeff"
- name: line-separator-in-a-folded-block
  sls: "a: >\n  x\u2028  y\n  z\n"
- name: key-of-1024-astral-characters
  sls: "a: [{{ '😀' * 1024 }}: 1]\n"
- name: double-colons
  sls: "a: x::y\nb: [x::y]\nc:: 1\n"
- name: int-of-only-an-underscore-fails
  sls: "a: 0_\n"
- name: int-octal-behind-an-underscore
  sls: "a: 0_010\n"
- name: binary-is-lenient
  sls: "a: [!!binary \"aG k*=ignored\", !!binary \"a=Gk=\", !!binary \"\"]\n"
- name: binary-without-padding-fails
  sls: "a: !!binary aGk\n"
- name: merge-compares-keys-as-text
  sls: "a: &a {1: x, 010: y}\nb: {<<: *a, '1': z, 10: w}\n"
- name: merge-of-equal-keys-spelled-apart-fails
  sls: "a: &a {yes: 1}\nb: {<<: *a, true: 2}\n"
- name: merge-never-builds-an-overridden-value
  sls: "a: {<<: {k: !unknown x}, k: 1}\n"
- name: yamlex-repeated-keys
  sls: "#!yamlex\na: !aggregate [1, 2]\na: !aggregate [2, 3]\nb: !aggregate {x: 1}\nb: !aggregate {y: 2}\nc: {x: 1}\nc: {y: 2}\n!aggregate d: 1\n!aggregate d: 2\ne: !aggregate\n"
- name: yamlex-reset
  sls: "#!yamlex\na: !aggregate [1]\n!reset a: !aggregate [2]\na: !aggregate 3\n"
- name: yamlex-repeated-plain-list-is-emptied
  sls: "#!yamlex\na: [1]\na: [2]\nb: !aggregate {l: [1], l: [2]}\n"
- name: yamlex-integers-are-decimal
  sls: "#!yamlex\na: [0644, -010, 1_000]\n"
- name: yamlex-hexadecimal-fails
  sls: "#!yamlex\na: 0x1F\n"
- name: yamlex-timestamps
  sls: "#!yamlex\na: [2024-02-29, 2024-2-9t8:05:00.50-1:30, 2024-01-01 00:00:00Z]\n"
- name: yamlex-impossible-date-fails
  sls: "#!yamlex\na: 2023-02-29\n"
- name: yamlex-merge-keys-may-overlap
  sls: "#!yamlex\na: &a {p: 1, q: 1}\nb: &b {p: 2}\nc: {<<: [*a, *b], q: 3}\n"
- name: lone-tag-before-a-quoted-star-fails
  sls: "a: ! '*'\n"
- name: yamlex-aggregate-of-a-quoted-star-fails
  sls: "#!yamlex\na: !aggregate '*'\n"
