"""Makes sure that users' code, and whatever it starts, ends when pillarline does."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import signal
import sys
import threading
import time
from typing import NoReturn

STACK_DUMP_SECONDS = 0.5


def fork_worker() -> None:
    """Return in a new process, while this one stays behind to watch it.

    A thread would not do: code stuck in C, as in a runaway regex, lets no other thread run.
    """
    worker = os.fork()
    if worker != 0:
        _supervise(worker)
    os.setpgid(0, 0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    # The stack tells pillarline which line crashed, or was running when the time ran out.
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)


def _supervise(worker: int) -> NoReturn:
    with contextlib.suppress(OSError):
        os.setpgid(worker, worker)
    threading.Thread(target=_stop_when_input_closes, args=(worker,), daemon=True).start()
    _, status = os.waitpid(worker, 0)
    _signal_group(worker, signal.SIGKILL)
    os._exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


def _stop_when_input_closes(worker: int) -> None:
    os.read(sys.stdin.fileno(), 1)
    _signal_group(worker, signal.SIGTERM)
    time.sleep(STACK_DUMP_SECONDS)
    _signal_group(worker, signal.SIGKILL)


def _signal_group(group: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, number)
