"""YAML documents in every style, some of them slightly damaged."""

from __future__ import annotations

from tools.fuzz.dice import Case, Dice, forms

WORDS = forms(r"""
    a ;; web ;; two words ;; é😀 ;; yes ;; No ;; on ;; OFF ;; y ;; true ;; TRUE ;; tRue ;; null ;; Null ;; ~
    None ;; 0 ;; 7 ;; -12 ;; +3 ;; 00 ;; 0644 ;; 089 ;; -010 ;; 0o17 ;; 0x1F ;; 0b101 ;; 1_000 ;; 0_7
    12345678901234567890 ;; 22:22 ;; 1:30:00 ;; 80:80 ;; 1:2.5 ;; 1.0 ;; 1.10 ;; .5 ;; 5. ;; -0.0 ;; 1e3
    1.0e+3 ;; 1.5E-7 ;; 1_0.5 ;; .inf ;; -.INF ;; .nan ;; 1.2.3 ;; 10.0.0.1 ;; 2024-01-31
    2024-01-31 10:00:00 ;; 2024-01-31T10:00:00Z ;; a:b ;; a#b ;; it's ;; a"b ;; http://host:80/p ;; /etc/x
    C:\tmp ;; -x ;; --flag=1 ;; a - b ;; a&b ;; a*b ;; a!b ;; 50% ;; a@b ;; a  b ;; <a> ;; _ ;; u'a'
""")
BLOCK_ONLY_WORDS = forms("a, b ;; a[0] ;; x{y} ;; ?x ;; :x ;; what? ;; ::1")
KEYS = forms("""
    a ;; b ;; c ;; name ;; port ;; two words ;; é ;; 80 ;; 0644 ;; 1.5 ;; on ;; no ;; ~ ;; a.b ;; a:b ;; '22'
    "q k" ;; ''
""")
ESCAPES = forms(r"""
    \n ;; \t ;; \\ ;; \" ;; \x41 ;; \u00e9 ;; \U0001F600 ;; \e ;; \/ ;; \_ ;; \N ;; \0 ;; ' ;; # ;; : x
""")
TAGGED = forms("""
    !!str 12 ;; !!str yes ;; !!str ;; !!int '12' ;; !!int 010 ;; !!float 1 ;; !!bool 'on' ;; !!null '' ;; ! 12
    !!binary aGk= ;; !!timestamp 2024-01-01 ;; !!python/unicode x ;; !!set {a, b} ;; !!pairs [a: 1, a: 2]
    !!seq [1] ;; !!map {}
""")
DAMAGE = [*" \n\t:-#,'\"[]{}&*!|>?%@`\\\r\x85\u2028\ufeff", ": ", "- ", "\n  ", "---\n", "...\n", "", "", ""]


class Document:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        #: The anchors that are complete, and whether each is on a mapping.
        self.anchors: dict[str, bool] = {}

    def line_end(self) -> str:
        return self.dice.pick(*["\n"] * 12, " \n", "  # note\n", "\n\n", "\n# note\n", "\n      # note\n")

    def scalar(self, indent: int, in_flow: bool) -> str:
        dice = self.dice
        word = dice.choice(WORDS if in_flow else WORDS + BLOCK_ONLY_WORDS)
        fold = dice.pick("\n", "\n", "\n\n", " \n") + " " * (indent + dice.randint(1, 3))
        style = dice.pick(*["plain"] * 8, "single", "double", "folded", "tagged", "alias")
        if style == "single":
            return "'" + (word + dice.pick("", "", " ", fold + "b")).replace("'", "''") + "'"
        if style == "double":
            escaped = word.replace("\\", "\\\\").replace('"', '\\"')
            return f'"{escaped}{dice.choice(ESCAPES)}{dice.pick("", "", fold, chr(92) + fold.lstrip(" "))}z"'
        if style == "alias" and self.anchors:
            return f"*{dice.choice(list(self.anchors))} "
        return (
            dice.choice(TAGGED) if style == "tagged" else word + fold + "more" if style == "folded" else word
        )

    def block_scalar(self, indent: int) -> str:
        dice = self.dice
        step = dice.randint(1, 4)
        header = dice.pick("|", ">") + dice.pick("", "", "-", "+") + dice.pick("", "", "", str(step))
        lines = [
            "first",
            *(
                dice.pick("text", "", "  deeper", "# kept", "k: v ", "\ttab")
                for _ in range(dice.randint(0, 4))
            ),
        ]
        return (
            header
            + dice.pick("\n", "\n", " # note\n", "\n\n")
            + "".join((line and " " * (indent + step) + line) + "\n" for line in lines)
        )

    def flow(self, indent: int, depth: int) -> str:
        dice = self.dice
        if depth <= 0:
            return self.scalar(indent, in_flow=True)
        comma = dice.pick(", ", ", ", ",", " , ", ",\n" + " " * dice.randint(0, indent + 3))
        keys = dice.some(KEYS, 0, 3)
        is_mapping = dice.chance(0.5)
        items = [
            (f"{key}: " if is_mapping or dice.chance(0.1) else "")
            + self.flow(indent, dice.randint(0, depth - 1))
            for key in keys
        ]
        inside = comma.join(items) + (comma if items and dice.chance(0.15) else "")
        return f"{{ {inside}}}" if is_mapping else f"[{inside}]"

    def value(self, indent: int, depth: int, after_key: bool) -> str:
        """What follows a `key:` or a `-`, to the end of its last line."""
        dice = self.dice
        shape = dice.pick(
            "scalar",
            "scalar",
            "scalar",
            "flow",
            "block",
            "empty",
            *["mapping", "mapping", "list"] * min(depth, 2),
        )
        anchor = f"n{dice.randrange(10**6)}" if dice.chance(0.15) else ""
        if shape in ("mapping", "list"):
            inner = indent + dice.pick(2, 2, 4, 1, 0 if shape == "list" and after_key else 3)
            text = self.mapping(inner, depth - 1) if shape == "mapping" else self.sequence(inner, depth - 1)
            is_compact = not after_key and not anchor and inner > indent + 1 and dice.chance(0.7)
            text = text[indent + 1 :] if is_compact else self.line_end() + text
        elif shape == "block":
            text = " " + self.block_scalar(indent)
        else:
            inline = (
                ""
                if shape == "empty"
                else self.flow(indent, 2)
                if shape == "flow"
                else self.scalar(indent, in_flow=False)
            )
            text = dice.pick(" ", " ", " ", "   ", "\n" + " " * (indent + 2)) + inline + self.line_end()
        if not anchor or text.lstrip().startswith("*"):
            return text
        self.anchors[anchor] = shape == "mapping"
        return f" &{anchor}{text}"

    def mapping(self, indent: int, depth: int) -> str:
        dice = self.dice
        margin = " " * indent
        text = ""
        for key in dice.some(KEYS, 1, 4):
            bases = [f"*{name}" for name, is_mapping in self.anchors.items() if is_mapping]
            if bases and "<<" not in text and dice.chance(0.4):
                merged = dice.pick(dice.choice(bases), f"[{', '.join(dice.some(bases, 1, 2))}]")
                text += f"{margin}<<: {merged}\n"
            head = f"? {key}\n{margin}:" if dice.chance(0.03) else key + dice.pick(":", ":", ":", " :")
            text += margin + head + self.value(indent, depth, after_key=True)
        return text

    def sequence(self, indent: int, depth: int) -> str:
        return "".join(
            " " * indent + "-" + self.value(indent, depth, after_key=False)
            for _ in range(self.dice.randint(1, 3))
        )


def generate(dice: Dice) -> Case:
    text = Document(dice).mapping(dice.pick(0, 0, 0, 2), dice.randint(0, 3))
    text = (
        dice.pick("", "", "", "---\n", "%YAML 1.1\n---\n", "# note\n\n")
        + text
        + dice.pick("", "", "", "", "...\n")
    )
    if dice.chance(0.25):
        place = dice.randrange(len(text))
        text = text[:place] + dice.choice(DAMAGE) + text[place + dice.pick(0, 1) :]
    if dice.chance(0.05):
        text = dice.pick(text.replace("\n", "\r\n"), text.rstrip("\n"))
    return {"sls": dice.pick("", "#!yaml\n") + text}
