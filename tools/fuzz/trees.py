"""Whole trees: top files, matchers, includes, merge strategies, environments and stacks.

They stay clear of the deliberate differences in docs/compatibility.md. So a file that reads its include's
`defaults` is included from one place, and several top files are read only one at a time.
"""

from __future__ import annotations

import json
from typing import Any

from tools.fuzz.dice import Case, Dice, forms

MINIONS = {
    "web1.ams": {
        "os": "Debian",
        "roles": ["web", "cache"],
        "cpus": 4,
        "site": {"dc": "ams"},
        "ipv4": ["10.1.2.3"],
    },
    "web2": {
        "os": "Debian",
        "roles": ["web"],
        "cpus": 4.0,
        "site": {"dc": "fra", "row": 2},
        "ipv4": ["10.2.0.1"],
    },
    "db1.ams": {"os": "Rocky", "roles": "db", "cpus": "4", "virt": True, "disks": [{"kind": "ssd"}, "tape"]},
    "LB-3": {"os": "Ubuntu", "roles": [], "cpus": 1, "site": {"dc": "ams"}, "mac": "aa:bb", "virt": None},
}
NODEGROUPS = {
    "fronts": "web* or L@LB-3,db9",
    "nested": "N@fronts and G@os:Debian",
    "hosts": ["web2", "db1.ams"],
}

TARGETS = {
    "glob": forms("* ;; * ;; * ;; web* ;; *.ams ;; web? ;; [dw]*1.* ;; web2 ;; lb-* ;; *[!0-9]"),
    "pcre": forms(r"web\d ;; .*ams$ ;; (?i)lb ;; (db|web)1\. ;; eb ;; \w+$"),
    "list": forms("web2,db1.ams ;; LB-3 ;; web1,web2"),
    "grain": forms("""
        os:Debian ;; os:deb* ;; roles:web ;; roles:d? ;; site:dc:ams ;; site:row ;; site:*:fra ;; cpus:4
        virt:true ;; virt:None ;; mac:aa:bb ;; disks:kind:ssd ;; disks:tape ;; roles:0:web ;; site:*
        absent:*
    """),
    "grainpcre": forms(r"os:(debian|UBU) ;; roles:^c ;; site:dc:.m ;; cpus:\d$"),
    "pillar": forms("tier:prod ;; app:port:8* ;; tier:*"),
    "ipcidr": forms("10.1.0.0/16 ;; 10.2.0.1 ;; 10.0.0.0/8 ;; 2001:db8::/32"),
    "nodegroup": list(NODEGROUPS),
    "word": forms("""
        $glob ;; $glob ;; E@$pcre ;; L@$list ;; G@$grain ;; G@$grain ;; P@$grainpcre ;; S@$ipcidr ;; I@$pillar
        N@$nodegroup
    """),
    "compound": forms("""
        $word ;; $word ;; not $word ;; $word and $word ;; $word or $word ;; $word and not $word
        $word or $word and $word ;; ( $word or $word ) and $word ;; not ( $word and $word ) ;; $word not $word
    """),
}
MATCHERS = [
    "glob",
    "glob",
    "pcre",
    "list",
    "grain",
    "grainpcre",
    "pillar",
    "ipcidr",
    "nodegroup",
    *["compound"] * 4,
]

SLS_FILES = {
    "a": "a.sls",
    "b": "b.sls",
    "c": "c/init.sls",
    "c.d": "c/d.sls",
    "c.e": "c/e/init.sls",
    "c.e.f": "c/e/f.sls",
    "g": "g.sls",
}
SCALARS = forms("""
    1 ;; 2 ;; 1.0 ;; true ;; x ;; y ;; null ;; '' ;; prod ;; 80 ;; {{ grains.os }}
    {{ grains.cpus | tojson }} ;; {{ grains.id }} ;; {{ sls }} ;; {{ saltenv }}
    '{{ slspath }} {{ tpldir }} {{ tplfile }} {{ slsdotpath }}' ;; {{ grains.roles | tojson }}
    {{ salt['grains.get']('site:dc', 'none') }} ;; {{ pillar.get('tier', 'unset') | tojson }}
    {{ 'virt' in grains }}
""")
STACK_SCALARS = forms("""
    1 ;; 2 ;; 1.0 ;; x ;; null ;; prod ;; {{ minion_id }} ;; {{ __grains__.os }}
    {{ stack.get('tier', 0) | json }} ;; {{ pillar.get('app') | json }} ;; '{{ absent }}'
    {{ __salt__['grains.get']('site:dc', 'none') }} ;; {{ stack | length }}
""")
KEYS = ["app", "app", "port", "tier", "users"]
STACK_STRATEGIES = ["merge-last", "merge-first", "overwrite", "remove"]


class Data:
    """Flow-style YAML over so few keys that files collide."""

    def __init__(self, dice: Dice, scalars: list[str], dialect: str = "yaml") -> None:
        self.dice = dice
        self.scalars = scalars
        self.dialect = dialect
        self.anchors: list[str] = []

    def entries(self, depth: int) -> list[str]:
        dice = self.dice
        entries = [f"{key}: {self.value(depth)}" for key in dict.fromkeys(dice.some(KEYS, 1, 3))]
        if self.dialect == "stack" and dice.chance(0.3):
            entries.insert(0, f"__: {dice.choice(STACK_STRATEGIES)}")
        return entries

    def value(self, depth: int) -> str:
        dice = self.dice
        shape = (
            dice.pick("scalar", "list", "mapping", "mapping", "mapping", "alias") if depth > 0 else "scalar"
        )
        tag = "!aggregate " if self.dialect == "yamlex" and dice.chance(0.5) else ""
        if shape == "alias" and self.anchors:
            return f"*{dice.choice(self.anchors)} "
        if shape == "list":
            items = [self.value(dice.pick(0, 0, depth - 1)) for _ in range(dice.randint(0, 3))]
            if self.dialect == "stack" and dice.chance(0.3):
                items.insert(0, f"{{__: {dice.choice(STACK_STRATEGIES)}}}")
            text = f"{tag}[{', '.join(items)}]"
        elif shape == "mapping":
            text = f"{tag}{{ {', '.join(self.entries(depth - 1)) if dice.chance(0.9) else ''} }}"
        else:
            return dice.choice(self.scalars)
        if not dice.chance(0.25):
            return text
        self.anchors.append(f"n{len(self.anchors)}")
        return f"&{self.anchors[-1]} {text}"


def top_section(dice: Dice) -> dict[str, list[Any]]:
    section: dict[str, list[Any]] = {}
    for _ in range(dice.randint(1, 5)):
        matcher = dice.choice(MATCHERS)
        entry: list[Any] = dice.some([*SLS_FILES, "c.*"], 1, 3)
        if matcher not in ("glob", "compound") or dice.chance(0.3):
            entry.insert(dice.pick(0, 0, 1), {"match": matcher.replace("grainpcre", "grain_pcre")})
        if dice.chance(0.1):
            entry.append({"order": dice.pick(-1, 1, 2, "3")})
        if dice.chance(0.05):
            entry += ["absent", {"ignore_missing": dice.chance(0.8)}]
        section[dice.fill(f"${matcher}", TARGETS)] = entry
    return section


def top_file(dice: Dice, environments: list[str]) -> str:
    sections = {environment: top_section(dice) for environment in environments}
    return "".join(
        f"{environment}:\n"
        + "".join(f"  {json.dumps(target)}: {json.dumps(entry)}\n" for target, entry in section.items())
        for environment, section in sections.items()
    )


def write_root(dice: Dice, root: str, files: dict[str, str], dialect: str, share: float = 1.0) -> None:
    for position, (name, path) in enumerate(SLS_FILES.items()):
        if not dice.chance(share):
            continue
        later = list(SLS_FILES)[position + 1 :] if dice.chance(0.95) else list(SLS_FILES)
        relative = {"c": [".d", ".e", ".[de]"], "c.d": [".e"], "c.e": [".f"], "a": [".b", "c.*", "c/d"]}.get(
            name, []
        )
        includes: list[Any] = dice.some(later + relative, 0, 2) if dice.chance(0.6) else []
        includes = [
            {sls: {"key": dice.pick("app", "app:users", "sub")}} if dice.chance(0.25) else sls
            for sls in includes
        ]
        if dice.chance(0.15):
            own = f"only_{root}_{position}"
            files[f"{root}/{own}.sls"] = "app: {port: {{ port | default(0) }}, from: {{ sls }} }\n"
            includes.append(
                {own: {"defaults": {"port": dice.pick(81, [1], "x")}, "key": dice.pick(None, "users")}}
            )
        lines = Data(dice, SCALARS, dialect).entries(3) if dice.chance(0.93) else []
        if lines and dice.chance(0.15):
            lines.append(f"{{% if grains.os == 'Debian' %}}only: {name}{{% endif %}}")
        if includes:
            lines.insert(dice.pick(0, len(lines)), f"include: {json.dumps(includes)}")
        files[f"{root}/{path}"] = "".join(f"{line}\n" for line in lines)


def write_stack(dice: Dice, files: dict[str, str]) -> Any:
    names = ["one.yml", "two.yml", "os/Debian.yml", "os/Rocky.yml"]
    for name in names:
        files[f"stack/{name}"] = "".join(
            f"{line}\n" for line in Data(dice, STACK_SCALARS, "stack").entries(3)
        )
    for config in ("main", "other"):
        listed = dice.some([*names, "os/{{ __grains__.os }}.yml", "os/*.yml", "absent.yml", "t*"], 1, 4)
        marker = dice.pick("", "- ")
        files[f"stack/{config}.cfg"] = "".join(f"{marker}{item}\n" for item in listed)
    main, other = "$CASE/stack/main.cfg", "$CASE/stack/other.cfg"
    return dice.pick(main, main, [main, other], {"grains:os": {"Debian": main, "Rocky": [other, main]}})


def generate(dice: Dice) -> Case:
    strategy = dice.pick("smart", "smart", "recurse", "overwrite", "aggregate", "none")
    dialect = "yamlex" if strategy in ("aggregate", "smart") and dice.chance(0.3) else "yaml"
    config: dict[str, Any] = {"pillar_source_merging_strategy": strategy, "nodegroups": NODEGROUPS}
    config |= {
        option: True for option in ("pillar_merge_lists", "pillar_includes_override_sls") if dice.chance(0.35)
    }
    if dialect == "yamlex":
        config["renderer"] = "jinja|yamlex"
    files: dict[str, str] = {}
    case: Case = {
        "config": config,
        "minions": {name: MINIONS[name] for name in dice.some(list(MINIONS), 1, 3)},
    }

    roots = {"base": ["pillar"]}
    write_root(dice, "pillar", files, dialect)
    if dice.chance(0.2):
        roots["base"].insert(dice.pick(0, 1), "overlay")
        write_root(dice, "overlay", files, dialect, share=0.4)
    if dice.chance(0.3):
        roots["dev"] = dice.pick(["dev"], ["dev", "pillar"])
        write_root(dice, "dev", files, dialect, share=0.5 if "pillar" in roots["dev"] else 1.0)
        if "pillar" in roots["dev"] or dice.chance(0.5):
            case["pillarenv"] = dice.pick("base", "dev")
            files["dev/top.sls"] = top_file(dice, ["dev"])
    files["pillar/top.sls"] = top_file(dice, dice.some(list(roots), 2, 2))
    if dice.chance(0.1):
        files["pillar/top.sls"] += "include: [more]\n"
        files["pillar/more.sls"] = top_file(dice, ["base"])
    for path in ("pillar/top.sls", "pillar/more.sls", "dev/top.sls"):
        if dialect == "yamlex" and "ipcidr" in files.get(path, ""):
            # yamlex's strings print with quotes, so Salt never reads one as an address.
            files[path] = "#!yaml\n" + files[path]
    config["pillar_roots"] = roots

    if dice.chance(0.35):
        config["ext_pillar"] = [{"stack": write_stack(dice, files)}]
        config["ext_pillar_first"] = dice.chance(0.4)
    return {**case, "files": files}
