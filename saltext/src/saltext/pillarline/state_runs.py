"""Tells the service how each state run has ended, for rollouts to go by. Nothing of its output is sent."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from typing import Any, NamedTuple

from saltext.pillarline.homes import Home, Homes
from saltext.pillarline.roster import is_environment

# Each compiles the pillar anew as it starts.
FUNCTIONS = {"state.apply", "state.highstate", "state.sls", "state.sls_id", "state.top"}
# These change neither what is run nor how it ends.
INCIDENTAL = {"__kwarg__", "queue", "concurrent", "test", "mock"}
MOST_KEPT = 100_000
AT_ONCE = 500


class StateRun(NamedTuple):
    minion: str
    name: Home
    what: str
    passed: bool
    # By this machine's clock.
    started_at: float


def split_arguments(given: Any) -> tuple[list[Any], dict[str, Any]]:
    args: list[Any] = []
    kwargs: dict[Any, Any] = {}
    for argument in given if isinstance(given, (list, tuple)) else ():
        if isinstance(argument, Mapping):
            kwargs.update(argument)
        elif isinstance(argument, str) and (pair := re.fullmatch(r"(\w+)=(.*)", argument, re.DOTALL)):
            kwargs[pair[1]] = pair[2]
        else:
            args.append(argument)
    return args, {str(name): value for name, value in kwargs.items() if not str(name).startswith("__pub")}


def start_of(jid: str, results: list[Mapping[str, Any]], now: float) -> float:
    """A job that the minion began by itself gets its id only as it returns, so the durations count too."""
    durations = (result.get("duration") for result in results)
    start = now - sum(each for each in durations if isinstance(each, (int, float)) and 0 < each < 1e9) / 1000
    with contextlib.suppress(ValueError):
        published = datetime.strptime(jid[:20], "%Y%m%d%H%M%S%f").replace(tzinfo=timezone.utc)
        start = min(start, published.timestamp())
    return start


def read_run(tag: str, data: Mapping[str, Any], homes: Homes) -> StateRun | None:
    """None for any other event, and for a run that shows nothing: a dry one, or one that never began."""
    minion, function, returned = str(data.get("id")), str(data.get("fun")), data.get("return")
    if function not in FUNCTIONS or not re.fullmatch(rf"salt/job/[^/]+/ret/{re.escape(minion)}", tag):
        return None
    args, kwargs = split_arguments(data.get("fun_args"))
    is_dry = any(str(kwargs.get(flag)).lower() == "true" for flag in ("test", "mock"))
    results = (
        [each for each in returned.values() if isinstance(each, Mapping)]
        if isinstance(returned, Mapping)
        else []
    )
    if is_dry or any(result.get("result", False) is None for result in results):
        return None
    if not results and re.search(r"is running as PID|is currently disabled|has been disabled", str(returned)):
        return None

    home = homes.of(minion) or Home()
    name = Home(*(str(kwargs[part]) if kwargs.get(part) else getattr(home, part) for part in Home._fields))
    if not all(map(is_environment, name)):
        return None
    if "mods" in kwargs:
        args.insert(0, kwargs.pop("mods"))
    if function == "state.apply":
        function = "state.sls" if args else "state.highstate"
    options = sorted((key, str(value)) for key, value in kwargs.items() if key not in INCIDENTAL)
    what = hashlib.sha256(json.dumps([function, args, options], default=str).encode()).hexdigest()[:8]
    passed = (
        isinstance(returned, Mapping)
        and not data.get("retcode")
        and all(each.get("result") for each in results)
    )
    return StateRun(minion, name, what, passed, start_of(str(data.get("jid")), results, time.time()))


class StateRuns:
    """Keeps what the service has yet to hear, for as long as the engine runs."""

    def __init__(self, homes: Homes, send: Callable[[dict[str, Any]], Any]) -> None:
        self.homes = homes
        self.send = send
        self.waiting: deque[StateRun] = deque(maxlen=MOST_KEPT)
        self.sending: list[StateRun] = []
        self.has_news = threading.Event()

    def note_event(self, tag: str, data: Mapping[str, Any]) -> None:
        if run := read_run(tag, data, self.homes):
            self.waiting.append(run)
            self.has_news.set()

    def send_some(self) -> None:
        """Waits for one if there is none."""
        self.has_news.clear()
        if not self.sending and not self.waiting:
            self.has_news.wait()
        while self.waiting and len(self.sending) < AT_ONCE:
            self.sending.append(self.waiting.popleft())
        runs = [
            {
                "minion": run.minion,
                **run.name._asdict(),
                "what": run.what,
                "passed": run.passed,
                "started_seconds_ago": max(0.0, time.time() - run.started_at),
            }
            for run in self.sending
        ]
        self.send({"runs": runs})
        self.sending = []
