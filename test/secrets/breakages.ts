/** One word, so that it can also be a variable, a tag, an anchor or a file's name. */
export const SECRET = "xyzzyplugh";

const set = (rest: string) => `{% set pw = '${SECRET}' %}\n${rest}\n`;

/** SLS files that hold the secret and fail, or warn, because of it or next to it. */
export const BREAKAGES = {
  "unclosed-quote": `password: "${SECRET}\n`,
  "unclosed-list": `password: [${SECRET}\nnext: 1\n`,
  "colon-in-value": `password: ${SECRET}: more\n`,
  "colon-on-next-line": `password: first half\n  ${SECRET}9: more\n`,
  "bad-indent-after": `password: ${SECRET}\n  next: 1\n`,
  "tab-before": `db:\n\tpassword: ${SECRET}\n`,
  "bad-escape": `password: "${SECRET}\\q"\n`,
  "bad-block": `key: |\n    one\n  ${SECRET}\n`,
  "bad-type": `password: !!int ${SECRET}\n`,
  "bad-binary": `password: !!binary ${SECRET}é\n`,
  "not-a-mapping": `${SECRET}\n`,
  tag: `password: !${SECRET}\n`,
  "tag-and-more": `password: !${SECRET} more\n`,
  "standard-tag": `password: !!${SECRET} more\n`,
  "tag-handle": `password: !${SECRET}!x more\n`,
  directive: `%${SECRET}\n---\na: 1\n`,
  alias: `password: *${SECRET}\n`,
  "anchor-twice": `a: &${SECRET} 1\nb: &${SECRET} 2\n`,
  "merge-key": `a:\n  <<: ${SECRET}\n`,
  "value-of-duplicate": `password: ${SECRET}\npassword: ${SECRET}\n`,
  "computed-duplicate": set("{{ pw }}: 1\n{{ pw }}: 2"),
  "written-duplicate": `tokens:\n  ${SECRET}42: a\n  ${SECRET}42: b\n`,
  "duplicate-with-quotes": set(
    `{% for n in 1, 2 %}{{ ("it's \\"" ~ pw ~ "\\", 'x' " ~ pw) | json }}: 1\n{% endfor %}`,
  ),
  json: `#!json\n{"password": "${SECRET}",}\n`,
  "same-line": `password: ${SECRET} {{ nope }}\n`,
  "unclosed-tag": `password: ab{{ ${SECRET}\n`,
  "unclosed-statement": `password: ab{%${SECRET}\nnext: 1\n`,
  "unclosed-string": `{% set pw = '${SECRET} %}\n`,
  "stray-string": `{% set pw = 1 '${SECRET}' %}\n`,
  "tag-in-string": `{% set pw = nope('a%}${SECRET}{%b') %}\n`,
  int: set("a: {{ '%d' % pw }}"),
  "computed-key": set("a: {{ {}[pw] }}"),
  "written-key": `a: {{ {}['${SECRET}'].b }}\n`,
  "key-error": set("a: {{ {}.pop(pw) }}"),
  "key-with-quotes": set(`a: {{ {}.pop("a' " ~ pw ~ "9 'b") }}`),
  "key-after-quote": set(`a: {{ {}.pop("' " ~ pw) }}`),
  attribute: set("a: {{ pw.nope }}"),
  "computed-attribute": set("a: {{ [{}] | map(attribute=pw) | join }}"),
  "did-you-mean": set(`{% set d = {pw: 1} %}\na: {{ d.${SECRET.slice(0, -1)} }}`),
  format: set("a: {{ ('{' ~ pw ~ '}').format() }}"),
  percent: set("a: {{ ('%(' ~ pw ~ ')s') % {} }}"),
  regex: set("a: {{ 'x' | regex_search('(?P<' ~ pw ~ '>(?P=' ~ pw ~ '2)') }}"),
  address: set("a: {{ salt['network.calc_net'](pw) }}"),
  keyword: set("a: {{ range(**{pw: 1}) }}"),
  filter: set("a: {{ [1] | map(pw) | list }}"),
  function: set("a: {{ salt[pw ~ '.get']() }}"),
  "inner-yaml": set("a: {{ ('a: !' ~ pw ~ ' b') | load_yaml }}"),
  raise: set("{{ raise('bad password ' ~ pw) }}"),
  "raise-format": set("{{ raise('bad %s' % pw) }}"),
  exception: set("{{ salt['test.exception'](pw) }}"),
  "raise-exception": set("{{ salt['test.raise_exception']('ValueError', pw) }}"),
  log: set("{% do salt['log.error'](pw) %}{{ nope }}"),
  include: set("include:\n  - {{ pw }}"),
  "include-options": set("include:\n  - {{ pw }}: 1"),
  import: set("{% import pw as x %}"),
  "import-outside": set("{% import_yaml '../../' ~ pw as x %}"),
  "merge-conflict": set("a: {{ {pw: pw} | update_dict_key_value(pw, {'a': 1}) }}"),
  errors: `_errors: [${SECRET}]\n`,
  "key-of-pgp": set("{{ pw }}: -----BEGIN PGP MESSAGE-----\n_errors: [1]"),
};

export const PYTHON_BREAKAGES = {
  "python-value": `#!py\ndef run():\n    return int("${SECRET}")\n`,
  "python-chain": `#!py\ndef run():\n    try:\n        {}["${SECRET}"]\n    except KeyError as e:\n        raise OSError(f"a\\n{e}")\n`,
  "python-key": `#!py\npw = "${SECRET}"\ndef run():\n    return __opts__[pw]\n`,
  "python-syntax": `#!py\npw = "${SECRET}\n`,
  "python-prints": `#!py\nimport logging, sys\npw = "${SECRET}"\nprint(pw)\nprint(pw, file=sys.stderr)\nlogging.error(pw)\ndef run():\n    sys.exit(pw)\n`,
  "python-dies": `#!py\nimport os\ndef run():\n    os.write(2, b"${SECRET}")\n    os._exit(3)\n`,
};

export function gpgBreakages(encrypt: (plaintext: string) => string) {
  const block = (text: string) => `|\n${encrypt(text).replace(/^/gm, "  ")}\n`;
  return {
    "gpg-bad-yaml": `#!gpg|yaml\n${encrypt(`password: !${SECRET} x: [`)}`,
    "gpg-duplicate": `#!gpg|yaml\n${encrypt(`${SECRET}: 1\n${SECRET}: 2\n`)}`,
    "gpg-include": `#!yaml|gpg\ninclude:\n- ${block(SECRET)}`,
  };
}
