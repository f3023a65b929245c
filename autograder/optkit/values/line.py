"""Requests between the checks and a student's code, in both directions, and the objects that each lends the other."""

import itertools
import math
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any

from optkit.values.codec import Garbled, decode, encode
from optkit.values.faults import MAIN, as_exception, describe, read_fault
from optkit.values.functions import Counted, OverBudget, Stopped
from optkit.values.portable import Portable, assemble, travelled
from optkit.values.proxy import OPERATIONS, PROTOCOLS, Perform, Proxy, abilities, is_proxy, proxy_type

MAX_NESTING = 16  # of requests within requests
ROOT = 0  # the handle of the one object that is lent from the start
HEADER = struct.Struct("<B?I")  # the operation, whether keyword arguments come last, and the handle of its target
NAMES = list(OPERATIONS)
CODES = {name: code for code, name in enumerate(NAMES)}
RETURNED, RAISED = b"=", b"!"
NEVER_LENT = (ModuleType, FrameType, CodeType, TracebackType)  # each leads to the checks' secrets


class End:
    """One end of the line. `exchange` carries a request to the other end's `respond`, and brings back its reply."""

    exchange: Callable[[bytes], bytes]

    def __init__(self) -> None:
        self.lent: dict[int, Any] = {}
        self.depth = 0
        self.received = 0  # bytes
        self.send_limit = self.receive_limit = math.inf
        self.watch: Callable[[], None] | None = None
        self.perform: Perform = self._perform
        self._handles: dict[int, int] = {}  # by the id of what is lent
        self._proxies: dict[int, Proxy] = {}
        self._numbers = itertools.count(ROOT + 1)

    def request(self, operation: str, handle: int, args: Sequence[Any], kwargs: dict[str, Any] | None = None) -> Any:
        header = HEADER.pack(CODES[operation], bool(kwargs), handle)
        reply = self.exchange(header + encode([*args, kwargs] if kwargs else args, self._lend, self.send_limit))
        values = self.decode(reply[1:])
        if len(values) != 1:
            raise Garbled
        if reply.startswith(RETURNED):
            return values[0]
        try:
            fault = read_fault(values[0])
        except ValueError:
            raise Garbled from None
        raise as_exception(fault)

    def respond(self, request: bytes) -> bytes:
        if len(request) < HEADER.size or request[0] >= len(NAMES) or self.depth == MAX_NESTING:
            raise Garbled
        code, has_keywords, handle = HEADER.unpack_from(request)
        args = self.decode(request[HEADER.size :])
        self.depth += 1
        try:
            kwargs = args.pop() if has_keywords else {}
            value = self._operate(NAMES[code], self._find(handle), args, kwargs)
            return RETURNED + encode([value], self._lend, self.send_limit)
        except BaseException as error:
            if not self._tells(error):
                raise
            return RAISED + encode([tuple(describe(error))], self._lend)
        finally:
            self.depth -= 1

    def encode(self, value: Any) -> bytes:
        return encode([value], self._lend)

    def decode(self, data: bytes) -> list[Any]:
        self.received += len(data)
        return decode(data, self._borrow, self.receive_limit, self.watch)

    def forget(self) -> None:
        """Takes back all that was lent."""
        self.lent = {handle: value for handle, value in self.lent.items() if handle == ROOT}
        self._handles.clear()
        self._proxies.clear()

    def _operate(self, operation: str, target: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        return OPERATIONS[operation](target, *args, **kwargs)

    def _tells(self, error: BaseException) -> bool:
        """Whether the other end is told of an exception. If not, it ends the exchange."""
        return isinstance(error, OverBudget) or not isinstance(error, Stopped | Garbled)

    def _perform(self, operation: str, proxy: Proxy, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.request(operation, proxy._handle, args, kwargs)

    def _find(self, handle: int) -> Any:
        if handle not in self.lent:
            raise RuntimeError("something that was given to an earlier call was kept, and used in this one")
        return self.lent[handle]

    def _lend(self, value: Any) -> tuple[str, Sequence[Any]]:
        if is_proxy(value):
            return "yours", [value._handle]
        kind: type = type(value)
        return "mine", [self._handle(value), kind.__name__, abilities(kind), _label(value)]

    def _handle(self, value: Any) -> int:
        if id(value) not in self._handles:
            self._handles[id(value)] = handle = next(self._numbers)
            self.lent[handle] = value
        return self._handles[id(value)]

    def _borrow(self, name: str, parts: Iterator[Any]) -> Any:
        match name, list(parts):
            case "yours", [int(handle)]:
                return self.lent.get(handle) if handle != ROOT else None
            case "mine", [int(handle), str(kind), str(able), str(label)] if 0 <= handle < 2**32:
                if handle not in self._proxies:
                    self._proxies[handle] = proxy_type(kind[:60], able[:300])(self.perform, handle, label[:100])
                return self._proxies[handle]
        raise ValueError("no such kind")


class StudentEnd(End):
    """The end in the student's process. It does as it is asked."""

    def __init__(self, limit: float) -> None:
        super().__init__()
        self.send_limit = limit

    def _borrow(self, name: str, parts: Iterator[Any]) -> Any:
        if name == "portable":
            return assemble(*parts)
        if name == "counted":
            return travelled(partial(self.request, "call", next(parts)), *parts)
        return super()._borrow(name, parts)


class CheckEnd(End):
    """The end with the checks. It takes no code, and what it lends gives away nothing beyond its public face."""

    def __init__(self, limit: float) -> None:
        super().__init__()
        self.receive_limit = limit + 2**16  # the two ends count a message's envelope differently
        self.observer: Perform | None = None  # makes the requests that a check itself asks of a proxy
        self._before: dict[int, tuple[Any, dict[str, Any]]] = {}  # the attributes of objects that an answer has set

    def forget(self) -> None:
        """Also puts attributes back, since the same object may serve the next student."""
        super().forget()
        while self._before:
            target, attributes = self._before.popitem()[1]
            vars(target).clear()
            vars(target).update(attributes)

    def _perform(self, operation: str, proxy: Proxy, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self.observer and not self.depth:
            return self.observer(operation, proxy, args, kwargs)
        return super()._perform(operation, proxy, args, kwargs)

    def _operate(self, operation: str, target: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if operation in ("str", "repr"):
            return _label(target)
        if operation == "getattr" and args == ["__name__"]:
            return _label(target)
        if operation in ("getattr", "setattr"):
            if type(args[0]) is not str or args[0].startswith("_") or not _is_the_assignments(type(target)):
                raise AttributeError(f"{_label(target)} has no attribute that an answer may use by that name")
            if operation == "setattr":
                self._before.setdefault(id(target), (target, dict(vars(target))))
        elif operation not in PROTOCOLS and operation != "contents":
            raise TypeError(f"{_label(target)} cannot be used in that way")
        return OPERATIONS[operation](target, *args, **kwargs)

    def _tells(self, error: BaseException) -> bool:
        return isinstance(error, Exception | OverBudget)

    def _lend(self, value: Any) -> tuple[str, Sequence[Any]]:
        if type(value) is Portable:
            return "portable", [value.recipe]
        if type(value) is Counted and value.travels and type(value.function) is Portable:
            refuse = self._handle(value.refuse)
            return "counted", (refuse, value.function.recipe, value.budget, value.name, value.takes_arrays)
        if issubclass(type(value), NEVER_LENT):
            raise TypeError(f"a {type(value).__name__} cannot be given to a student's code")
        return super()._lend(value)


def _is_the_assignments(kind: type) -> bool:
    """Whether the checks define this class. Their modules are forgotten once loaded, unlike a library's."""
    return kind.__module__ == MAIN or kind.__module__ not in sys.modules


def _label(value: Any) -> str:
    kind = type(value)
    if kind is Counted or isinstance(value, type) or kind.__name__ in ("function", "module"):
        return str(getattr(value, "__qualname__", value.__name__))
    if kind.__name__ == "method":
        return str(getattr(value, "__qualname__", "method"))
    package = str(kind.__module__).partition(".")[0]
    return kind.__name__ if package in (MAIN, "builtins") else f"{package}.{kind.__name__}"
