"""A minion's home is the pillarenv and saltenv of the pillar that it keeps in memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple


class Home(NamedTuple):
    pillarenv: str | None = None
    saltenv: str | None = None


class Homes:
    """No request says whether it is a minion's usual one, so each minion is asked once after it starts."""

    def __init__(
        self,
        read_config: Callable[[list[str]], Mapping[str, Mapping[str, Any]]],
        master_options: Mapping[str, Any],
        stated: Sequence[Mapping[str, str]] = (),
    ) -> None:
        self.read_config = read_config
        self.master_options = master_options
        self.stated = [(entry.get("minions", "*"), self._home_from(entry)) for entry in stated]
        self.found: dict[str, Home] = {}

    def of(self, minion: str) -> Home | None:
        stated = (home for pattern, home in self.stated if fnmatchcase(minion, pattern))
        return next(stated, self.found.get(minion))

    def find(self, minions: Sequence[str]) -> None:
        """Asks those that have none yet. One that is silent stays without."""
        if unknown := [minion for minion in minions if self.of(minion) is None]:
            self.found.update(
                {minion: self._home_from(own) for minion, own in self.read_config(unknown).items()}
            )

    def forget(self, minion: str) -> None:
        self.found.pop(minion, None)

    def _home_from(self, own: Mapping[str, Any]) -> Home:
        """As the master fills in what a request leaves out."""
        master = self.master_options
        inherited = own.get("saltenv") if master.get("pillarenv_from_saltenv") else master.get("pillarenv")
        parts = (own.get("pillarenv") or inherited, own.get("saltenv") or master.get("saltenv"))
        return Home(*(str(part) if part else None for part in parts))
