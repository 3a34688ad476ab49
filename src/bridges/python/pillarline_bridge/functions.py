"""`__salt__` and `__utils__`, and the way that a loaded module offers its functions."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

Function = Callable[..., Any]


class Functions(Mapping[str, Function]):
    """Finds each function when it is asked for, as `table["a.b"]` or as `table.a.b`."""

    def __init__(self, find: Callable[[str], Function], names: Callable[[], Iterable[str]]) -> None:
        self._find = find
        self._names = names

    def __getitem__(self, name: str) -> Function:
        if not isinstance(name, str):
            raise KeyError(name)
        return self._find(name)

    def __getattr__(self, module: str) -> _Module:
        if module.startswith("_"):
            raise AttributeError(module)
        return _Module(self, module)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True


class _Module:
    def __init__(self, functions: Functions, name: str) -> None:
        self._functions = functions
        self._name = name

    def __getattr__(self, member: str) -> Function:
        try:
            return self._functions[f"{self._name}.{member}"]
        except KeyError as missing:
            error = AttributeError(*missing.args)
            vars(error).update(vars(missing))
            raise error from None


def exported_functions(module: ModuleType, file_name: str) -> dict[str, Function] | str:
    """The module's functions by their full names, or the reason that `__virtual__` declined."""
    members = vars(module)
    name = file_name
    if "__virtual__" in members:
        verdict, reason = members["__virtual__"](), None
        if isinstance(verdict, tuple):
            verdict, reason = verdict[:2]
        if not verdict:
            return str(reason or "It gave no reason.")
        if verdict != file_name:
            name = members.get("__virtualname__", file_name if verdict is True else verdict)

    renamed = members.get("__func_alias__", {})
    functions: dict[str, Function] = {}
    for member in members.get("__load__", members.get("__all__", dir(module))):
        function = getattr(module, member)
        is_function = inspect.isfunction(function) or isinstance(function, functools.partial)
        if is_function and not member.startswith("_"):
            for prefix in (name, *members.get("__virtual_aliases__", ())):
                functions.setdefault(f"{prefix}.{renamed.get(member, member)}", function)
    return functions
