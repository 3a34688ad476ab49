"""Seeded choices, and text drawn from a grammar."""

from __future__ import annotations

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

#: A case in the format of test/conformance.
Case = dict[str, Any]
Grammar = Mapping[str, Sequence[str]]

HOLE = re.compile(r"\$([a-z]{2,})\b")


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *options: T) -> T:
        return self.choice(options)

    def some(self, options: Sequence[T], least: int, most: int) -> list[T]:
        return self.sample(options, min(self.randint(least, most), len(options)))

    def fill(self, text: str, grammar: Grammar) -> str:
        """Replace each `$name` with one of the grammar's forms for that name."""
        return HOLE.sub(lambda hole: self.fill(self.choice(grammar[hole[1]]), grammar), text)


def forms(text: str) -> list[str]:
    """Split a block of text into alternatives, at line breaks and at ` ;; `."""
    return [form for line in text.strip().split("\n") for form in line.strip().split(" ;; ")]
