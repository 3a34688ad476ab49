"""Values as tagged JSON: the counterpart of `encodeExactly` and `decodeValue` in codec.ts."""

from __future__ import annotations

import base64
import datetime
import json
import math
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

TAG = "$pillarline:"

_READERS: dict[str, Callable[[Any], object]] = {
    f"{TAG}bytes": base64.b64decode,
    f"{TAG}dict": dict,
    f"{TAG}float": float,
    f"{TAG}ordered": OrderedDict,
    f"{TAG}set": set,
    f"{TAG}tuple": tuple,
}


class NotDataError(TypeError):
    """An object that has no counterpart in a template or a pillar."""

    def __init__(self, value: object) -> None:
        super().__init__(f"a value of type {type(value).__name__} is not pillar data")


def encode(value: object) -> str:
    return json.dumps(_tagged(value))


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_untagged)


def _tagged(value: object) -> object:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {f"{TAG}float": repr(float(value))}
    if isinstance(value, (bytes, bytearray)):
        return {f"{TAG}bytes": base64.b64encode(value).decode("ascii")}
    if isinstance(value, Mapping):
        return _tagged_mapping(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return str(value)
    if isinstance(value, tuple):
        return {f"{TAG}tuple": [_tagged(item) for item in value]}
    if isinstance(value, (set, frozenset)):
        return {f"{TAG}set": [_tagged(item) for item in value]}
    if isinstance(value, (Sequence, Iterator, MappingView)):
        return [_tagged(item) for item in value]  # type: ignore[union-attr]
    raise NotDataError(value)


def _tagged_mapping(mapping: Mapping[object, object]) -> object:
    ordered = isinstance(mapping, OrderedDict)
    if not ordered and all(isinstance(key, str) and not key.startswith(TAG) for key in mapping):
        return {key: _tagged(item) for key, item in mapping.items()}
    pairs = [[_tagged(key), _tagged(item)] for key, item in mapping.items()]
    return {f"{TAG}{'ordered' if ordered else 'dict'}": pairs}


def _untagged(fields: dict[str, Any]) -> object:
    if len(fields) == 1:
        [(key, content)] = fields.items()
        if key in _READERS:
            return _READERS[key](content)
    return fields
