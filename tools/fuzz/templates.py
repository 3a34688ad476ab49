"""Templates: expressions, tags, scoping, imports and white-space control."""

from __future__ import annotations

import re

from tools.fuzz.dice import Case, Dice, forms
from tools.fuzz.expressions import VALUE_TYPES, Expressions

# In these forms BODY is more statements, and NAME is one of a few names, so that scopes shadow each other.
SIMPLE = forms(r"""
    {{ $any }} ;; {{ $str }} ;; {{ NAME | default('unset') }} ;; {{ NAME is defined }} ;; {{ NAME | d(0) }}
    {% set NAME = $any %} ;; {% set NAME = $int %} ;; {% set NAME, NAME = $int, $str %}
    {% set NAME = NAME | d(1) ~ '+' %} ;; {% set ns.total = ns.total + $int %} ;; {{ ns.total }}
    {% do log.append($any) %} ;; {{ log }} ;; {{ log.reverse() }} ;; {% do table.update({$key: $any}) %}
    {% set _ = table.setdefault($key, $int) %} ;; {{ table.pop($key, 'gone') }} ;; {# note #}
    {% raw %} {{ kept }} {% endraw %} ;; {% print $any %} ;; {{ '{{' }} ;; {{ $any, $any }}
    {{ $str if $bool }} ;; {{ $any | e }} ;; {% set NAME = log %} ;; {{ [NAME | d(0), NAME | d(0)] | yaml }}
    text ;; a b ;; é ;; } ;; #
""")
COMPOUND = forms(r"""
    {% if $bool %}BODY{% endif %} ;; {% if $any %}BODY{% else %}BODY{% endif %}
    {% if $bool %}BODY{% elif $any %}BODY{% else %}BODY{% endif %} ;; {% for NAME in $list %}LOOP{% endfor %}
    {% for NAME in range($count) if $bool %}LOOP{% else %}BODY{% endfor %}
    {% for NAME, NAME in $dict.items() %}LOOP{% endfor %}
    {% for NAME in $ints %}LOOP{% else %}BODY{% endfor %}
    {% for n in $ints if n is odd %}{{ n }}LOOP{% endfor %}
    {% for g, members in $records | groupby($field) %}{{ g }}LOOP{% endfor %}
    {% for n in [1, [2, [3]], []] recursive %}{{ loop(n) if n is list else loop.depth }}BODY{% endfor %}
    {% set NAME %}BODY{% endset %} ;; {% set NAME | trim | upper %}BODY{% endset %}
    {% filter upper %}BODY{% endfilter %} ;; {% filter indent(2) | replace($sep, '_') %}BODY{% endfilter %}
    {% with %}BODY{% endwith %} ;; {% with NAME = $any, w = NAME | d(0) %}{{ w }}BODY{% endwith %}
    {% macro m(NAME, p=$any) %}{{ p }}BODY{% endmacro %}BODY{{ m($any) }}{{ m(1, p=$int) | length }}
    {% macro v(p, q=p) %}{{ q }}{{ varargs }}{{ kwargs }}BODY{% endmacro %}{{ v(1, *$ints, z=$any) }}
    {% macro r(n) %}BODY{{ r(n - 1) if n else '.' }}{% endmacro %}{{ r(2) }}
    {% macro w() %}[{{ caller($any) }}]BODY{% endmacro %}{% call(NAME) w() %}BODY{% endcall %}
    {% load_yaml as NAME %} {k: [1, no, {{ $int }}], 0644: ~} {% endload %}
    {% load_text as NAME %}BODY{% endload %} ;; {% load_json as NAME %}{{ $any | json }}{% endload %}
    {% autoescape true %}BODY{% endautoescape %}
    {% set c, j = cycler(1, 'b'), joiner($sep) %}{% for n in $ints %}{{ j() }}{{ c.next() }}{% endfor %}
    {% macro d(p=NAME | d(3)) %}{{ p }}BODY{% endmacro %}{% set NAME = $int %}{{ d() }}{{ d.name }}
    {% if false %}{% set NAME = 1 %}{% endif %}BODY{% for n in [1, 2] %}LOOP{% set NAME = n %}{% endfor %}
""")
IN_LOOP = forms("""
    {{ loop.index }} ;; {{ loop.index0 }}/{{ loop.length }} ;; {{ loop.revindex }}
    {{ ',' if not loop.last }} ;; {{ loop.first }} ;; {{ loop.cycle('a', 'b') }}
    {{ loop.previtem | d('^') }} ;; {{ loop.nextitem | d('end') }} ;; {{ loop.changed($int) }}
    {% if loop.index > $small %}{% break %}{% endif %} ;; {% if loop.first %}{% continue %}{% endif %}
""")
IMPORTS = forms("""
    {% include 'lib.j2' %} ;; {% include ['no.j2', './lib.j2'] %} ;; {% include 'no.j2' ignore missing %}
    {% import 'lib.j2' as lib %}{{ lib.NAME | d('none') }}{{ lib.show($any) }}
    {% from 'lib.j2' import show, NAME %}{{ show(1) }}
    {% from 'lib.j2' import show as s with context %}{{ s($int) }}
    {% import 'lib.j2' as lib with context %}{{ lib }} ;; {% import_text 'lib.j2' as NAME %}
    {% import_yaml 'data.yaml' as NAME %}
    {% import_yaml 'data.yaml' as data %}{% do data.l.append(1) %}{{ data }}
""")
STATE = "{% set ns = namespace(total=0) %}{% set log = [] %}{% set table = {'a': 1} %}"
GAPS = ["", "", "", " ", "\n", "\n", "  \n  ", "\n\n", "\t", "\n    ", "\r\n"]
PRINTERS = ["(X) | string | tojson", "(X) | string | tojson", "[X] | string | tojson", "(X) | tojson", "X"]


class Statements:
    def __init__(self, dice: Dice, extra: list[str]) -> None:
        self.dice = dice
        self.expressions = Expressions(dice)
        self.simple = SIMPLE + extra * 2

    def body(self, depth: int, in_loop: bool = False) -> str:
        parts = (self.statement(depth, in_loop) for _ in range(self.dice.randint(1, 3)))
        return "".join(self.dice.choice(GAPS) + part for part in parts) + self.dice.choice(GAPS)

    def statement(self, depth: int, in_loop: bool) -> str:
        dice = self.dice
        nests = depth > 0 and dice.chance(0.5)
        form = dice.choice(COMPOUND if nests else IN_LOOP if in_loop and dice.chance(0.4) else self.simple)
        form = re.sub(r"\{[%#]|[%#]\}|\{\{(?= )|(?<= )\}\}", lambda mark: self.controlled(mark[0]), form)
        form = re.sub("NAME", lambda _: dice.pick("x", "y", "z"), form)
        form = self.expressions.fill(form, dice.pick(0, 0, 1))
        return re.sub("BODY|LOOP", lambda hole: self.body(depth - 1, hole[0] == "LOOP"), form)

    def controlled(self, delimiter: str) -> str:
        sign = self.dice.pick("", "", "", "", "-", "-", "+" if delimiter in ("{%", "{#", "#}") else "")
        return delimiter + sign if delimiter.startswith("{") else sign + delimiter


def expression_case(dice: Dice) -> Case:
    expressions = Expressions(dice)
    lines = []
    for name in dice.some(["u", "v", "w"], 0, 2):
        kind = dice.choice(VALUE_TYPES)
        lines.append(f"{{% set {name} = {expressions.draw(kind, 1)} %}}")
        expressions.variables.setdefault(kind, []).append(name)
    for index in range(dice.randint(1, 4)):
        text = expressions.draw(dice.choice([*VALUE_TYPES, "str", "str", "any", "any"]), dice.randint(1, 3))
        lines.append(f"k{index}: {{{{ {dice.choice(PRINTERS).replace('X', text)} }}}}")
    return {"sls": "\n".join(lines) + "\n"}


def statement_text(dice: Dice, extra: list[str]) -> str:
    """The output goes through JSON, so that YAML hides none of its white space."""
    body = Statements(dice, extra).body(dice.randint(1, 3))
    ending = "{{ [x | d(none), y | d(none), ns.total, log, table] | string | tojson }}"
    return f"{STATE}\ntext: {{% filter tojson %}}{body}{{% endfilter %}}\nafter: {ending}\n"


def importing_case(dice: Dice) -> Case:
    library = Statements(dice, [])
    macro = f"{{% macro show(p) %}}{{{{ p }}}}{library.body(1)}{{% endmacro %}}"
    main = statement_text(dice, IMPORTS)
    if dice.chance(0.5):
        # At the top level a template's names are exported, and seen by the files that it includes.
        main = main.replace(
            "text:", "{% set x = 'outer' %}{% if true %}{% set z = [0] %}{% endif %}\ntext:", 1
        )
    if dice.chance(0.2):
        # Kept out of macros, where our result deliberately differs from Jinja's.
        main += "{% filter upper %}{% include 'data.yaml' without context %}{% endfilter %}\n"
    options = {
        name: True for name in ("trim_blocks", "lstrip_blocks", "keep_trailing_newline") if dice.chance(0.4)
    }
    files = {
        "pillar/top.sls": "base: {'*': [main]}\n",
        "pillar/main.sls": main.replace("{% endfilter %}\nafter", "{% endfilter %}{{ '\\n' }}after"),
        "pillar/lib.j2": STATE + library.body(2) + macro + dice.choice(GAPS),
        "pillar/data.yaml": "l: [{{ grains.num_cpus }}]\nmode: 0755\n",
    }
    return {"config": {"jinja_sls_env": options, "allow_undefined": dice.chance(0.2)}, "files": files}


def generate(dice: Dice) -> Case:
    if dice.chance(0.6):
        return expression_case(dice)
    return {"sls": statement_text(dice, [])} if dice.chance(0.5) else importing_case(dice)
