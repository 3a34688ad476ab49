"""What the engine asks of the master that it runs in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

# `config.option` takes one glob, and this is the narrowest that has both pillarenv and saltenv.
ENVIRONMENT_OPTIONS = "[ps][ia]l[lt]*env"


class Fleet(NamedTuple):
    accepted: Callable[[], Iterable[str]]
    # Returns the minions that answered.
    refresh: Callable[[list[str]], Iterable[str]]
    # By minion that answered, the pillarenv and saltenv in its own config.
    read_config: Callable[[list[str]], Mapping[str, Mapping[str, Any]]]


def salt_fleet(opts: dict[str, Any], timeout: float) -> Fleet:
    import salt.client
    import salt.key

    def accepted() -> list[str]:
        with salt.key.get_key(opts) as keys:
            return list(keys.list_status("accepted")["minions"])

    def run(minions: list[str], function: str, **kwargs: Any) -> dict[str, Any]:
        with salt.client.LocalClient(mopts=opts) as client:
            answers = client.cmd(
                minions, function, kwarg=kwargs, tgt_type="list", timeout=timeout, gather_job_timeout=1
            )
        return dict(answers)

    def refresh(minions: list[str]) -> list[str]:
        answers = run(minions, "saltutil.refresh_pillar")
        return [minion for minion in minions if answers.get(minion) is True]

    def read_config(minions: list[str]) -> dict[str, Mapping[str, Any]]:
        only_options = {"omit_grains": True, "omit_pillar": True, "omit_master": True}
        answers = run(minions, "config.option", value=ENVIRONMENT_OPTIONS, wildcard=True, **only_options)
        # False stands for silence. Text is an error, from a minion that is there all the same.
        return {
            minion: answer if isinstance(answer, dict) else {}
            for minion in minions
            if (answer := answers.get(minion, False)) is not False
        }

    return Fleet(accepted, refresh, read_config)


def salt_events(opts: dict[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The master's events, each as its tag and its data."""
    import salt.utils.event

    with salt.utils.event.get_master_event(opts, opts["sock_dir"], listen=True) as bus:
        while True:
            event = bus.get_event(wait=60, full=True, auto_reconnect=True)
            if event and isinstance(event["data"], dict):
                yield event["tag"], event["data"]
