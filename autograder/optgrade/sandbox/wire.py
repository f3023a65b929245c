"""Carries one end's requests and replies over a socket."""

import os
import struct
import threading
from collections.abc import Callable

from optkit.values.codec import Garbled
from optkit.values.line import End

FRAME = struct.Struct("<?I")  # whether it is a request, and its length


class HungUp(BaseException):
    """The other process has closed its end."""


class Wire:
    def __init__(self, fd: int, end: End, wait: Callable[[bool], None] | None = None) -> None:
        """On a socket that does not block, `wait(to_write)` returns once it is ready."""
        self.fd, self.end, self.wait = fd, end, wait
        self._unread = b""
        self._lock = threading.RLock()  # a student's threads may share a proxy

    def exchange(self, request: bytes) -> bytes:
        with self._lock:
            self._send(True, request)
            return self.serve()

    def serve(self) -> bytes:
        """Answers requests until a reply arrives."""
        while True:
            is_request, length = FRAME.unpack(self._receive(FRAME.size))
            if length > self.end.receive_limit:
                raise Garbled
            message = self._receive(length)
            if not is_request:
                return message
            self._send(False, self.end.respond(message))

    def _send(self, is_request: bool, message: bytes) -> None:
        unsent = memoryview(FRAME.pack(is_request, len(message)) + message)
        while unsent:
            try:
                unsent = unsent[os.write(self.fd, unsent) :]
            except BlockingIOError:
                assert self.wait
                self.wait(True)
            except OSError:
                raise HungUp from None

    def _receive(self, size: int) -> bytes:
        if len(self._unread) < size:
            chunks, missing = [self._unread], size - len(self._unread)
            while missing > 0:
                chunks.append(self._read())
                missing -= len(chunks[-1])
            self._unread = b"".join(chunks)
        message, self._unread = self._unread[:size], self._unread[size:]
        return message

    def _read(self) -> bytes:
        """Reads before it waits: on a shared core, the other end has mostly replied by now."""
        if self.end.watch:
            self.end.watch()
        while True:
            try:
                if chunk := os.read(self.fd, 65536):
                    return chunk
                raise HungUp
            except BlockingIOError:
                assert self.wait
                self.wait(False)
            except OSError:
                raise HungUp from None
