"""Calls between two processes, in both directions. Data is copied; a function stays put and lends a handle."""

import builtins
import itertools
import os
import struct
import threading
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
from msgspec.msgpack import Ext

from optkit.values import MAX_ITEMS, Opaque, plain
from optkit.values.functions import Portable, Stopped, assemble

MAX_MESSAGE = 5_000_000
MAX_NESTING = 16  # of calls within calls
CALL, RETURN, RAISE = range(3)
FLOAT, ARRAY, MY_FUNCTION, YOUR_FUNCTION, OPAQUE, PORTABLE = range(6)
DTYPES = [np.dtype(kind) for kind in (np.float64, np.int64, np.bool_, np.complex128)]
LENGTH, DOUBLE = struct.Struct("<I"), struct.Struct("<d")


class Garbled(BaseException):
    """The other side hung up, or sent something that is not a message."""


class Channel:
    """One end of a socket. `watch` is called between reads and writes, with whether one timed out."""

    def __init__(self, fd: int, *, trusting: bool, watch: Callable[[bool], None] = lambda waited: None) -> None:
        self.fd, self.trusting, self.watch = fd, trusting, watch
        self.functions: dict[int | str, Callable[..., Any]] = {}
        self._numbers = itertools.count()
        self._buffer = bytearray()
        self._depth = 0
        self._lock = threading.RLock()  # a student's threads may share a handle
        self.encode = msgspec.msgpack.Encoder(enc_hook=self._to_ext).encode
        self.decode = msgspec.msgpack.Decoder(ext_hook=self._from_ext).decode

    def invoke(self, function: int | str, args: Any, kwargs: Any) -> Any:
        """Calls a function of the other side, and serves its calls to ours meanwhile."""
        with self._lock:
            self._send([CALL, function, args, kwargs])
            return self.serve()

    def serve(self) -> Any:
        """Serves calls until a result arrives."""
        while True:
            match self._receive():
                case [0, int() | str() as function, list() as args, dict() as kwargs] if self._depth < MAX_NESTING:
                    self._answer(function, args, kwargs)
                case [1, value]:
                    return value
                case [2, str() as kind, str() as message]:
                    raise _exception(kind, message)
                case _:
                    raise Garbled

    def _answer(self, function: int | str, args: list[Any], kwargs: dict[str, Any]) -> None:
        self._depth += 1
        try:
            if function not in self.functions:
                raise RuntimeError("a function given to an earlier call was kept, and used in this one")
            value = self.functions[function](*args, **kwargs)
            self._send([RETURN, value if isinstance(function, str) else _sendable(value)])
        except (Stopped, Garbled):
            raise
        except BaseException as error:
            if not (self.trusting or isinstance(error, Exception)):
                raise
            self._send([RAISE, type(error).__name__, str(error)[:1000]])
        finally:
            self._depth -= 1

    def _send(self, message: list[Any]) -> None:
        body = self.encode(message)
        if len(body) > MAX_MESSAGE and self.trusting:
            raise ValueError(f"the value is larger than the {MAX_MESSAGE // 10**6} MB that can be sent")
        data = memoryview(LENGTH.pack(len(body)) + body)
        while data:
            try:
                data = data[os.write(self.fd, data) :]
                if data:
                    self.watch(False)
            except BlockingIOError:
                self.watch(True)
            except OSError:
                raise Garbled from None

    def _receive(self) -> Any:
        self._fill(LENGTH.size)
        end = LENGTH.size + LENGTH.unpack_from(self._buffer)[0]
        if end > LENGTH.size + MAX_MESSAGE and not self.trusting:
            raise Garbled
        self._fill(end)
        body = self._buffer[LENGTH.size : end]
        del self._buffer[:end]
        try:
            return self.decode(body)
        except Exception:
            raise Garbled from None

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size:
            try:
                chunk = os.read(self.fd, 65536)
            except BlockingIOError:
                self.watch(True)
                continue
            except OSError:
                raise Garbled from None
            if not chunk:
                raise Garbled
            self._buffer += chunk
            self.watch(False)

    def _to_ext(self, value: Any) -> Ext:
        if type(value) is np.float64:
            return Ext(FLOAT, DOUBLE.pack(value))
        if isinstance(value, np.ndarray | np.generic):
            if value.dtype not in DTYPES:
                value = np.asarray(plain(value))
            header = struct.pack(f"<BB{value.ndim}I", DTYPES.index(value.dtype), value.ndim, *value.shape)
            return Ext(ARRAY, header + value.tobytes())
        if isinstance(value, Opaque):
            return Ext(OPAQUE, value.kind.encode())
        if isinstance(value, Portable):
            return Ext(PORTABLE, self.encode(value.recipe))
        if getattr(value, "channel", None) is self:
            return Ext(YOUR_FUNCTION, LENGTH.pack(value.handle))
        self.functions[number := next(self._numbers)] = value
        return Ext(MY_FUNCTION, LENGTH.pack(number))

    def _from_ext(self, code: int, data: memoryview) -> Any:
        if code == FLOAT:
            return np.float64(DOUBLE.unpack(data)[0])
        if code == ARRAY:
            shape = struct.unpack_from(f"<{data[1]}I", data, 2)
            if max(shape, default=0) > MAX_ITEMS:
                raise ValueError
            dtype, flat = DTYPES[data[0]], data[2 + 4 * len(shape) :]
            array = np.frombuffer(flat, np.uint8) != 0 if dtype == np.bool_ else np.frombuffer(flat, dtype)
            return array.reshape(shape).copy() if shape else array.reshape(())[()]
        if code == MY_FUNCTION:
            return self._remote(LENGTH.unpack(data)[0])
        if code == YOUR_FUNCTION:
            return self.functions.get(LENGTH.unpack(data)[0])
        if code == PORTABLE and self.trusting:  # code is accepted in one direction only
            return assemble(*self.decode(data))
        return Opaque(bytes(data[:200]).decode(errors="replace"))

    def _remote(self, handle: int) -> Callable[..., Any]:
        def function(*args: Any, **kwargs: Any) -> Any:
            named = {key: _sendable(value) for key, value in kwargs.items()}
            return self.invoke(handle, list(map(_sendable, args)), named)

        vars(function).update(channel=self, handle=handle)
        return function


def _sendable(value: Any) -> Any:
    if type(value) in (np.ndarray, np.float64) and value.dtype == np.float64 and value.size <= MAX_ITEMS:
        return value  # nearly every call, and encoding copies it anyway
    return plain(value, functions=True)


def _exception(kind: str, message: str) -> Exception:
    known = np.linalg.LinAlgError if kind == "LinAlgError" else getattr(builtins, kind, None)
    if (
        isinstance(known, type)
        and issubclass(known, Exception)
        and not issubclass(known, UnicodeError | ExceptionGroup)
    ):
        return known(message)
    return RuntimeError(f"{kind}: {message}")
