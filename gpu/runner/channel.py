"""Talks to the supervisor: one line of JSON a message."""

from __future__ import annotations

import json
import math
import os
import socket
import threading
from collections.abc import Sequence
from typing import Any, Protocol

Message = dict[str, Any]

CHANNEL_FD = 3


def plain(value: Any) -> Any:
    """`value` as strict JSON can hold it. A number that is not finite becomes its name."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, str):
        return value.encode(errors="replace").decode().replace("\0", "\\0")
    if isinstance(value, dict):
        return {plain(key): plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    return value


class Line(Protocol):
    """A way to the supervisor, for events."""

    def send(self, message: Message) -> None: ...

    def ask(self, message: Message) -> Message: ...


class Channel:
    """Any thread may `send` and `ask`. Only the session's loop may `receive`."""

    def __init__(self) -> None:
        self._sending, self._asking = threading.Lock(), threading.Lock()
        self._socket = socket.socket(fileno=CHANNEL_FD)
        self._unread = bytearray()
        self.received_fd = -1

    def send(self, message: Message, fds: Sequence[int] = ()) -> None:
        line = json.dumps(plain(message)).encode() + b"\n"
        with self._sending:
            sent = socket.send_fds(self._socket, [line], fds) if fds else 0
            self._socket.sendall(line[sent:])

    def ask(self, message: Message) -> Message:
        """Sends an event that the supervisor answers."""
        with self._asking:
            self.send(message)
            return self.receive()

    def receive(self) -> Message:
        while b"\n" not in self._unread:
            chunk, fds, _, _ = socket.recv_fds(self._socket, 1 << 18, 1)
            if not chunk:
                os._exit(0)
            self._unread += chunk
            self.received_fd = fds[0] if fds else self.received_fd
        line, _, self._unread = self._unread.partition(b"\n")
        return json.loads(line)
