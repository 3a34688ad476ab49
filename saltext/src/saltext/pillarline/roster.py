"""Tells the service whose keys this master has, and where each of those minions lives."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from saltext.pillarline import state_file
from saltext.pillarline.fleet import Fleet
from saltext.pillarline.homes import Home, Homes
from saltext.pillarline.retries import Due

# `salt-key` deletes keys one by one, and the service is to judge them together.
SETTLE_SECONDS = 2.0
LONGEST_SETTLE_SECONDS = 20.0
# A key's file can also be removed with no event.
LIST_SECONDS = 60.0


def is_environment(name: str | None) -> bool:
    """Whether the service takes this as a pillarenv or a saltenv."""
    return name is None or (len(name) <= 255 and name.isprintable() and not re.search(r"^[-/]|\.\.", name))


class Roster:
    """Sends the whole list each time, so a missed event or report costs only time."""

    def __init__(
        self,
        fleet: Fleet,
        homes: Homes,
        send: Callable[[dict[str, Any]], Mapping[str, Any]] | None,
        path: Path,
        batch_size: int,
    ) -> None:
        self.fleet = fleet
        self.homes = homes
        self.send = send
        self.path = path
        self.batch_size = batch_size
        self.accepted: set[str] = set()
        self.retries: dict[str, Due] = {}
        self.list_at = 0.0
        self.settled_at = 0.0
        self.has_new_homes = False
        try:
            # The keys that it has had since the service last heard from it.
            self.had = set(json.loads(path.read_text(encoding="utf-8")))
        except (FileNotFoundError, ValueError, TypeError):
            self.had = set()

    def note_event(self, tag: str, data: Mapping[str, Any]) -> None:
        minion, now = str(data.get("id")), time.monotonic()
        is_new_key = tag == "salt/auth" and data.get("act") == "accept" and minion not in self.accepted
        if tag == "salt/key" or is_new_key:
            self.list_at = min(self.list_at, now)
            self.settled_at = min(now + SETTLE_SECONDS, self.list_at + LONGEST_SETTLE_SECONDS)
        elif tag == f"salt/minion/{minion}/start":
            self.homes.forget(minion)
            self.retries.pop(minion, None)

    def step(self) -> None:
        """Does what is due. Call it every second or so."""
        now = time.monotonic()
        try:
            if now >= max(self.list_at, self.settled_at):
                self._report()
        finally:
            self._find_homes(now)

    def _find_homes(self, now: float) -> None:
        unknown = (minion for minion in self.accepted if self.homes.of(minion) is None)
        due = sorted(
            (retry, minion) for minion in unknown if (retry := self.retries.get(minion, Due())).at <= now
        )
        batch = due[: self.batch_size]
        self.retries.update({minion: retry.later() for retry, minion in batch})
        self.homes.find([minion for _, minion in batch])
        self.has_new_homes |= any(self.homes.of(minion) for _, minion in batch)
        if self.has_new_homes and all(retry.attempts for retry, _ in due[self.batch_size :]):
            self.has_new_homes, self.list_at = False, min(self.list_at, time.monotonic())

    def _report(self) -> None:
        self.list_at = math.inf
        seconds = 0.0
        try:
            self.accepted = set(self.fleet.accepted())
            self._remember(self.had | self.accepted)
            answer = self.send(self._describe()) if self.send else {}
            for minion in self.had - self.accepted:
                self.homes.forget(minion)
                self.retries.pop(minion, None)
            # The service knows of keys that came and went while this engine was down.
            self._remember(self.accepted.union(answer.get("unlisted", ())))
            seconds = 0 if self.had != self.accepted else answer.get("again_seconds", LIST_SECONDS)
        finally:
            self.list_at = min(self.list_at, time.monotonic() + seconds)

    def _describe(self) -> dict[str, Any]:
        by_home: dict[Home, list[str]] = {}
        for minion in self.accepted:
            # One minion's answer must not get the whole report refused.
            if (home := self.homes.of(minion)) and all(map(is_environment, home)):
                by_home.setdefault(home, []).append(minion)
        return {
            "accepted": sorted(self.accepted),
            "deleted": sorted(self.had - self.accepted),
            "homes": [{**home._asdict(), "minions": minions} for home, minions in by_home.items()],
        }

    def _remember(self, minions: set[str]) -> None:
        if minions != self.had:
            self.had = minions
            state_file.save(self.path, sorted(minions))
