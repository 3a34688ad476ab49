"""Lines of JSON on file descriptor 3, which leaves stdout to users' code."""

from __future__ import annotations

import builtins
import json
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

DESCRIPTOR = 3
ERROR_NUMBER = "pillarline_error_number"


class Abort(BaseException):
    """The minion has already failed, so `except Exception` must not carry on."""


class Channel:
    """Requests nest: while a question waits for its answer, pillarline may send another request."""

    def __init__(self, handle: Callable[[Channel, Message], Message]) -> None:
        os.set_inheritable(DESCRIPTOR, False)
        connection = socket.socket(fileno=DESCRIPTOR)
        connection.setblocking(True)
        self._stream = connection.makefile("rwb")
        self._handle = handle
        self._turn = threading.RLock()
        self._pid = os.getpid()

    def serve(self) -> None:
        self._send({"ready": True})
        self._serve_until_answered()

    def ask(self, question: str, **fields: object) -> Message:
        with self._turn:
            self._send({"ask": question, **fields})
            answer = self._serve_until_answered()
        if "error" in answer:
            raise _exception_for(answer["error"])
        return answer

    def _serve_until_answered(self) -> Message:
        while line := self._stream.readline():
            message: Message = json.loads(line)
            if "do" not in message:
                return message
            self._send(self._handle(self, message))
        os._exit(0)

    def _send(self, message: Message) -> None:
        # A process that users' code forked would answer twice, and so answer for another minion.
        if os.getpid() != self._pid:
            os._exit(1)
        self._stream.write(json.dumps(message).encode("ascii") + b"\n")
        self._stream.flush()


def _exception_for(error: Message) -> BaseException:
    kind = Abort if error["type"] is None else getattr(builtins, error["type"], RuntimeError)
    exception: BaseException = (ValueError if issubclass(kind, UnicodeError) else kind)(error["message"])
    setattr(exception, ERROR_NUMBER, error["number"])
    return exception
