"""Answers against-salt.mjs: one JSON request a line in, what real Salt makes of it out."""

from __future__ import annotations

import datetime
import json
import logging
import struct
import sys
from typing import Any

import salt.serializers.yaml
import salt.serializers.yamlex
import salt.utils.yaml
import salt.utils.yamlencoding
import yaml
from salt.utils.aggregation import Aggregate
from salt.utils.odict import OrderedDict

DUMPERS = {
    "utils": salt.utils.yaml.safe_dump,
    "serializer": salt.serializers.yaml.serialize,
}


def describe(value: Any, seen: list[Any]) -> Any:
    """The twin of `describe` in describe.mjs."""
    mark = "!" if isinstance(value, Aggregate) else ""
    if isinstance(value, (dict, list)):
        for number, earlier in enumerate(seen):
            if earlier is value:
                return ["again", number]
        seen.append(value)
    if isinstance(value, dict):
        return [mark + "dict", *([describe(k, seen), describe(v, seen)] for k, v in value.items())]
    if isinstance(value, (list, tuple)):
        kind = "tuple" if isinstance(value, tuple) else mark + "list"
        return [kind, *(describe(item, seen) for item in value)]
    if isinstance(value, set):
        return ["set", len(value)]
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, float):
        return ["float", "nan" if value != value else struct.pack(">d", value).hex()]
    if isinstance(value, datetime.date):
        return str(value)
    if value is None or isinstance(value, (bool, str)):
        return value
    return [type(value).__name__, str(value)]


def walk(value: Any) -> None:
    """Fails where Salt does after loading: on a cycle, and on parser objects that a tag leaked."""
    if isinstance(value, yaml.Node):
        raise TypeError("a node cannot be serialised")
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            walk(item)


def load(text: str, ordered: bool = True) -> Any:
    kind = OrderedDict if ordered else dict
    data = salt.utils.yaml.load(text, lambda s: salt.utils.yaml.SaltYamlSafeLoader(s, dictclass=kind))
    walk(data)
    return data


def answer(mode: str, text: str, ordered: bool = True, dumper: str = "", **options: Any) -> Any:
    if mode == "load":
        return describe(load(text), [])
    if mode == "yamlex":
        return describe(salt.serializers.yamlex.deserialize(text), [])
    if mode == "quote":
        encoding = salt.utils.yamlencoding
        return [encoding.yaml_dquote(text), encoding.yaml_squote(text)]
    return DUMPERS[dumper](load(text, ordered), **options)


logging.disable()
load("")  # The renderer's first load changes the loader's class for good.
for line in sys.stdin:
    try:
        print(json.dumps({"value": answer(**json.loads(line))}))
    except Exception as error:  # Salt fails with many types, and any of them is a refusal.
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}))
