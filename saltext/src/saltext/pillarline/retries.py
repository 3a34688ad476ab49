from __future__ import annotations

import time
from typing import NamedTuple

FIRST_RETRY = 2.0
LAST_RETRY = 600.0


class Due(NamedTuple):
    """When to try a minion next. One that stays silent is tried less and less often."""

    attempts: int = 0
    at: float = 0

    def later(self) -> Due:
        delay = min(FIRST_RETRY * 2 ** min(self.attempts, 16), LAST_RETRY)
        return Due(self.attempts + 1, time.monotonic() + delay)
