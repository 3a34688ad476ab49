"""The functions and utilities of a Salt that is installed for this Python."""

from __future__ import annotations

import copy
import functools
import importlib
import importlib.util
from collections.abc import Mapping
from typing import Any

from .functions import Function
from .remote_dict import RemoteDict


class SaltMissingError(ImportError):
    def __init__(self) -> None:
        super().__init__("Salt is not installed for this Python; set PILLARLINE_PYTHON to one that has it")


class RunnerError(RuntimeError):
    """A runner raised."""


class InstalledSalt:
    """Salt's loaders for one minion. Shared ones would carry cached tokens to the next."""

    def __init__(self, opts: RemoteDict, pillar: RemoteDict) -> None:
        self._configured = opts
        self._pillar = pillar
        self.context: dict[str, Any] = {}

    def function(self, name: str) -> Function:
        function = self.functions[name]
        return functools.partial(_run_runner, function) if name == "saltutil.runner" else function

    @functools.cached_property
    def utils(self) -> Mapping[str, Function]:
        return self._load("utils")

    @functools.cached_property
    def functions(self) -> Mapping[str, Function]:
        return self._load("minion_mods", utils=self.utils)

    def _load(self, loader_name: str, **options: object) -> Mapping[str, Function]:
        make = getattr(_salt_module("loader"), loader_name)
        loader = make(self._opts, context=self.context, **options)
        loader.pack["__pillar__"] = self._pillar
        functions: Mapping[str, Function] = loader
        return functions

    @functools.cached_property
    def _opts(self) -> dict[str, Any]:
        configured = copy.deepcopy(self._configured)
        opts: dict[str, Any] = _salt_module("config").apply_master_config(configured)
        opts.update(id=self._configured["id"], file_client="local", __role="master")
        return opts


def _run_runner(runner: Function, /, *args: object, **keywords: object) -> object:
    """Salt returns a runner's traceback as its result, which would be published as pillar."""
    result = runner(*args, **keywords)
    if isinstance(result, str) and result.startswith("Exception occurred in runner "):
        raise RunnerError(result)
    return result


def is_installed() -> bool:
    # A folder called `salt` on the path, as state trees often are, is found too, but has no origin.
    spec = importlib.util.find_spec("salt")
    return spec is not None and spec.origin is not None


def _salt_module(name: str) -> Any:
    if not is_installed():
        raise SaltMissingError
    return importlib.import_module(f"salt.{name}")
