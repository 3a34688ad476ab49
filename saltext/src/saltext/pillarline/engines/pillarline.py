"""A master engine that refreshes the minions whose pillar has changed, keeps the inventory true,
and tells the service how state runs end.

    engines:
      - pillarline: {}

It connects to Redis and the service as the `pillarline` entry of `ext_pillar` does.
"""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from saltext.pillarline.fleet import salt_events, salt_fleet
from saltext.pillarline.follower import Follower
from saltext.pillarline.homes import Homes
from saltext.pillarline.pillar.pillarline import (
    PillarlineError,
    Redis,
    master_name,
    read_settings,
    send_report,
)
from saltext.pillarline.roster import Roster
from saltext.pillarline.state_runs import StateRuns

if TYPE_CHECKING:
    __opts__: dict[str, Any]

log = logging.getLogger(__name__)

RETRY_SECONDS = 5.0


def keep_doing(what: str, step: Callable[[], None]) -> None:
    """Redis, the service or the master may be away. Each step leaves undone work for the next."""
    last_failure = None
    while True:
        try:
            step()
            last_failure = None
        except Exception as error:
            if str(error) != last_failure:
                log.error("pillarline: cannot %s, and will keep trying: %s", what, error)
            last_failure = str(error)
            time.sleep(RETRY_SECONDS)


def start(
    batch_size: int = 100,
    batch_wait: float = 1,
    refresh_timeout: float = 10,
    environments: Sequence[Mapping[str, str]] = (),
    **connection: Any,
) -> None:
    if batch_size < 1:
        raise PillarlineError("batch_size must be at least 1")
    opts = dict(__opts__)
    sources = (source["pillarline"] for source in opts.get("ext_pillar") or [] if "pillarline" in source)
    settings = read_settings({**next(sources, {}), **connection})
    fleet = salt_fleet(opts, refresh_timeout)
    homes = Homes(fleet.read_config, opts, environments)
    cache = Path(opts["cachedir"])

    def send_keys(report: dict[str, Any]) -> dict[str, Any]:
        return send_report(
            settings, "master", {"master": master_name(opts), **report}, settings.compile_timeout
        )

    if not settings.api_url:
        log.warning("pillarline: api_url is not set, so a minion whose key is deleted stays in the inventory")
    roster = Roster(
        fleet, homes, send_keys if settings.api_url else None, cache / "pillarline-keys.json", batch_size
    )
    follower = Follower(Redis(settings), fleet, homes, cache / "pillarline-engine.json", batch_size)

    state_runs = StateRuns(
        homes, lambda body: send_report(settings, "state-runs", body, settings.compile_timeout)
    )

    def listen() -> None:
        for tag, data in salt_events(opts):
            roster.note_event(tag, data)
            if settings.api_url:
                state_runs.note_event(tag, data)

    def report() -> None:
        roster.step()
        time.sleep(max(batch_wait, 0.1))

    def refresh() -> None:
        follower.read_publishes()
        if follower.refresh_batch():
            time.sleep(batch_wait)

    for work in [
        ("read the master's events", listen),
        ("report the master's keys", report),
        ("report how state runs ended", state_runs.send_some),
    ]:
        threading.Thread(target=keep_doing, args=work, daemon=True).start()
    log.info("pillarline: following publishes in process %d", os.getpid())
    keep_doing("refresh minions", refresh)
