"""Follows the stream of publishes, and refreshes the minions whose pillar has changed."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from saltext.pillarline import state_file
from saltext.pillarline.fleet import Fleet
from saltext.pillarline.homes import Home, Homes
from saltext.pillarline.pillar.pillarline import (
    PillarlineError,
    Redis,
    as_hash,
    check_format,
    environment_name,
    find_environment,
    open_record,
    read_minion_keys,
    read_slots,
    record_under,
)
from saltext.pillarline.retries import Due

log = logging.getLogger(__name__)

STREAM = "pillarline:publishes"
ENTRIES_PER_READ = 100
LONGEST_WAIT = 5.0
# A pending minion is compiled by the refresh itself.
SOUND = ("ok", "pending")


class Position(NamedTuple):
    """The last publish that was handled."""

    id: str = "0-0"
    epoch: str | None = None
    sequence: int = 0

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(map(int, self.id.split("-")))


def position_of(entry_id: str, fields: Mapping[str, str]) -> Position:
    check_format(fields)
    return Position(entry_id, fields["epoch"], int(fields["sequence"]))


class Follower:
    """Keeps its place in the stream and the minions still to refresh on disk, so a restart loses neither."""

    def __init__(self, redis: Redis, fleet: Fleet, homes: Homes, path: Path, batch_size: int) -> None:
        self.redis = redis
        self.fleet = fleet
        self.homes = homes
        self.path = path
        self.batch_size = batch_size
        self.position: Position | None = None
        self.pending: dict[str, Due] = {}
        try:
            state = json.loads(path.read_text(encoding="utf-8"))
            self.position = Position(*state["position"])
            self.pending = dict.fromkeys(state["pending"], Due())
        except FileNotFoundError:
            pass
        except (ValueError, KeyError, TypeError):
            self._queue_everyone(f"{path} is damaged")

    def read_publishes(self, longest_wait: float = LONGEST_WAIT) -> None:
        """Queues the minions of new publishes. Waits for one only while no refresh is due."""
        if self.position is None:
            self.position = self._newest()
            self._save()
        wait = max(0.001, min([longest_wait, *(due.at - time.monotonic() for due in self.pending.values())]))
        options = ("COUNT", str(ENTRIES_PER_READ), "BLOCK", str(round(wait * 1000)))
        (streams,) = self.redis.read(
            ("XREAD", *options, "STREAMS", STREAM, self.position.id), blocks_for=wait
        )
        if streams:
            for entry_id, fields in streams[0][1]:
                self._take(self.position, entry_id, as_hash(fields))
            self._save()
        elif (newest := self._newest()).order < self.position.order:
            # Redis was emptied, restored or failed over, and XREAD would skip the ids up to ours.
            self.position = newest
            self._queue_everyone("the stream of publishes went backwards")
            self._save()

    def refresh_batch(self) -> bool:
        """Refreshes the minions most due, and returns whether there were any."""
        now = time.monotonic()
        due = sorted(
            (minion for minion, due in self.pending.items() if due.at <= now), key=self.pending.__getitem__
        )
        if not due:
            return False
        accepted = set(self.fleet.accepted())
        batch = [minion for minion in due if minion in accepted][: self.batch_size]
        self.homes.find(batch)
        # Checked last of all: refreshing a minion that has failed since would wipe its good pillar.
        verdicts = {minion: self._may_refresh(minion) for minion in batch}
        compiled = [minion for minion in batch if verdicts[minion]]
        silent = set(compiled).difference(self.fleet.refresh(compiled)) if compiled else set()
        for minion in [*batch, *(minion for minion in due if minion not in accepted)]:
            tried = self.pending.pop(minion)
            if minion in silent or verdicts.get(minion, False) is None:
                self.pending[minion] = tried.later()
        self._save()
        if compiled:
            log.info(
                "pillarline: refreshed %d minions; %d did not answer",
                len(compiled) - len(silent),
                len(silent),
            )
        return bool(compiled)

    def _take(self, previous: Position, entry_id: str, fields: Mapping[str, str]) -> None:
        self.position = position_of(entry_id, fields)
        is_same_epoch = previous.epoch in (None, self.position.epoch)
        if not is_same_epoch or self.position.sequence != previous.sequence + 1:
            self._queue_everyone("some publishes were missed")
        homes = {minion: self.homes.of(minion) for minion in json.loads(fields["changed"])}
        changed = environment_name(fields["pillarenv"], fields["saltenv"])
        reached = {
            home for home in set(homes.values()) if home is None or self._environment_of(home) == changed
        }
        self.pending.update({minion: Due() for minion, home in homes.items() if home in reached})

    def _queue_everyone(self, reason: str) -> None:
        log.warning("pillarline: %s, so every minion that compiled will be refreshed", reason)
        self.pending = dict.fromkeys(self.fleet.accepted(), Due())

    def _environment_of(self, home: Home) -> str:
        return find_environment(self.redis, environment_name(*home), lambda _env: [])[0]

    def _may_refresh(self, minion: str) -> bool | None:
        """None if it is too early to say: its home is unknown, or a switch is about to fail it."""
        if (home := self.homes.of(minion)) is None:
            return None
        name = environment_name(*home)
        slots = read_slots(self.redis, minion, name)
        now, upcoming = (
            self._status(slot, slots.key, minion, name) for slot in (slots.current, slots.upcoming)
        )
        return now in SOUND and (upcoming in (None, *SOUND) or None)

    def _status(self, slot: Mapping[str, str], key: str, minion: str, name: str) -> str | None:
        try:
            record = open_record(slot, key, read_minion_keys(self.redis.settings, minion))
        except PillarlineError as error:
            log.error("pillarline: %s is not refreshed, since it would get an error: %s", minion, error)
            return "failed"
        return record_under(record, name).get("status")

    def _newest(self) -> Position:
        (entries,) = self.redis.read(("XREVRANGE", STREAM, "+", "-", "COUNT", "1"))
        return position_of(entries[0][0], as_hash(entries[0][1])) if entries else Position()

    def _save(self) -> None:
        state_file.save(self.path, {"position": self.position, "pending": [*self.pending]})
