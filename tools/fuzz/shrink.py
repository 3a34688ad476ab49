"""Cuts a case down while it still shows the same mismatch."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from tools.fuzz.dice import Case

LINE = re.compile(r"[^\n]*\n|[^\n]+")
TAG_OR_TEXT = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|[^{]+|\{", re.DOTALL)


def smaller_texts(text: str) -> Iterator[str]:
    for unit in (LINE, TAG_OR_TEXT):
        parts = unit.findall(text)
        for size in sorted({len(parts) // 2, 5, 3, 2, 1} - {0}, reverse=True):
            for start in range(0, len(parts) - size + 1, 1 if size <= 3 else size):
                yield "".join(parts[:start] + parts[start + size :])


def without_one(mapping: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for dropped in mapping:
        yield {key: value for key, value in mapping.items() if key != dropped}


def smaller_cases(case: Case) -> Iterator[Case]:
    if "sls" in case:
        yield from ({**case, "sls": text} for text in smaller_texts(case["sls"]))
        return
    for part in ("minions", "config", "files"):
        yield from ({**case, part: rest} for rest in without_one(case.get(part, {})))
    for path, text in case["files"].items():
        yield from ({**case, "files": {**case["files"], path: less}} for less in smaller_texts(text))


def shrink(case: Case, still_differs: Callable[[Case], bool], tries: int) -> Case:
    """One pass: after a cut works, it goes on from the same place among the cuts of the smaller case."""
    position = 0
    candidates = list(smaller_cases(case))
    for _ in range(tries):
        if position >= len(candidates):
            break
        if still_differs(candidates[position]):
            case = candidates[position]
            candidates = list(smaller_cases(case))
        else:
            position += 1
    return case
