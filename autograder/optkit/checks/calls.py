"""All that one case of a check asks of the student's code."""

import copy
import sys
from collections.abc import Callable, Hashable, Mapping
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from optkit.loading.guest import ALL_NAMES, MAX_OUTPUT
from optkit.loading.session import INTERFERED, Reply, Session
from optkit.loading.watching import RESULT, WITH_RESULT
from optkit.records import printable
from optkit.values import show
from optkit.values.changes import can_change, updated
from optkit.values.codec import MB, Garbled, encode
from optkit.values.faults import Fault, as_exception, fault_of
from optkit.values.functions import Counted, Stopped
from optkit.values.proxy import COMPARISONS, Proxy, is_proxy, label_of

FUNCTIONS = (FunctionType, MethodType, BuiltinFunctionType, np.ufunc)
MAX_ITERATED = 16  # times the limit for one value, from all of a case's iterators
MAX_SHOWN = 4  # calls
MAX_PRINTED = 100_000  # characters from one call, where a check reads them

Request = tuple[str, str, tuple[Any, ...], dict[str, Any]]  # the answer's name, the operation and its arguments


class Done(NamedTuple):
    """Work that later cases of the exercise need not repeat."""

    result: Any
    fault: Fault | None  # if the student's code ended it
    history: list[Request]
    reply: Reply  # to its last request
    changed: str
    work: object  # keeps its arguments alive, since their ids may be in its key


Shared = dict[Hashable, Done]


class Calls:
    """A change that the student's code makes to an argument or an earlier result is made here too, for the case."""

    def __init__(
        self,
        session: Session,
        lent: Mapping[str, Counted],
        shared: Shared,
        *,
        in_place: bool,
        adapt: Callable[[Any], Any] | None = None,
    ) -> None:
        self.session, self.lent, self.in_place = session, lent, in_place
        self.adapt = adapt  # for hints: what to pass in place of each argument
        self.shared = shared
        self.history: list[Request] = []
        self.reply: Reply | None = None  # to the latest request
        self.must_raise: tuple[int, str] | None = None  # the request of which `raises` asked that, and the class
        self.changed = ""  # the first array that was changed although it must not be
        self.received = 0  # bytes
        self.may_tell_more = False  # whether what came back could hold the inputs of other cases
        self.leaves_traces = False  # in the student's namespace
        self.heard = ""  # what was printed while the check was reading that
        self._stdout = sys.stdout
        self._is_over = False
        self._number = 0
        self._inputs: dict[object, Any] = {}
        self._originals: dict[int, tuple[Any, Any]] = {}
        self._counted: list[Counted] = []
        self._iterated = 0

    def perform(self, name: str, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """On the named answer, or without a name, on the first argument."""
        args, kwargs = self._with_counters(args, kwargs)
        self.history.append((name, operation, args, kwargs))
        self.reply = None
        self.reply = reply = self._request(name, operation, args, kwargs)
        self.may_tell_more |= self.session.host.has_seen_inputs
        travellers = [each for each in (*args, *kwargs.values()) if type(each) is Counted and each.travels]
        for counted, calls in zip(travellers, reply.counts, strict=False):
            counted.calls = max(counted.calls, min(calls, counted.budget + 1))
        for counted in self._counted:
            counted.enforce_budget()
        for place, parameter, value in reply.changes:
            self._carry_back(place, parameter, value)
        self._hear(reply)
        if reply.fault:
            raise as_exception(reply.fault)
        original = self._inputs.get(reply.same)
        return reply.value if original is None or not self._mirrors(original) else original

    def share(self, key: Hashable, work: Callable[[], Any]) -> Any:
        """The work's result. If an earlier case has done that work, it is as if this one had made its requests."""
        if done := self.shared.get(key):
            self.history += done.history
            self.reply, self.changed, self.may_tell_more = done.reply, self.changed or done.changed, True
            self._hear(done.reply)
            if done.fault:
                raise as_exception(done.fault)
            return done.result
        first = len(self.history)

        def keep(result: Any, fault: Fault | None) -> None:
            if self.reply and self.received < MB and not _holds_a_proxy(result):
                self.shared[key] = Done(result, fault, self.history[first:], self.reply, self.changed, work)

        try:
            result = work()
        except Exception as error:
            if fault := fault_of(error):
                keep(None, fault)
            raise
        keep(result, None)
        return result

    def close(self) -> None:
        self._is_over = True
        self._inputs.clear()
        for value, before in reversed(self._originals.values()):
            updated(value, before)
        if self.reply and self.reply.fault and self.reply.fault.is_a("MemoryError"):
            self.session.host.discard()  # or what it hoarded would starve the next exercise
        elif self.leaves_traces:
            self.session.host.discard()
        if self._number:  # otherwise all its replies were shared ones
            self.session.host.release()

    def describe(self) -> str:
        """The latest call as the student would type it, after those that made and used its object."""
        shown = [entry for entry in self.history if entry[1] != "getattr"] or self.history
        if self.history and self.history[-1][0]:
            shown = self.history[-1:]
        elif self.history and self.history[-1][1] == "getattr":
            shown.append(self.history[-1])
        if len(shown) <= MAX_SHOWN:
            return "\n".join(_as_typed(*entry) for entry in shown)
        first, *last = (_as_typed(*entry) for entry in (shown[0], *shown[1 - MAX_SHOWN :]))
        return "\n".join([first, f"… {len(shown) - MAX_SHOWN} more …", *last])

    @property
    def _is_listening(self) -> bool:
        """Whether the check has redirected its output, to read what the answer prints."""
        return sys.stdout is not self._stdout

    def _hear(self, reply: Reply) -> None:
        if self._is_listening:
            sys.stdout.write(reply.printed)
            self.heard += reply.printed

    def _request(self, name: str, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Reply:
        host = self.session.host
        for key, argument in (*enumerate(args if name else args[1:]), *kwargs.items()):
            if can_change(argument):
                self._inputs[self._number, key] = argument
        try:
            if not self._number:
                self.session.prepare(self.lent)
            end = host.end
            end.observer, received = self._on_proxy, end.received
            output_limit = MAX_PRINTED if self._is_listening else MAX_OUTPUT
            self._number += 1
            reply = self.session.perform(self._number - 1, name, operation, args, kwargs, self.lent, output_limit)
            if operation in WITH_RESULT:
                self._inputs[self._number - 1, RESULT] = reply.value
            self.received += end.received - received
            self._iterated += end.received - received if operation == "next" else 0
            if self._iterated > MAX_ITERATED * host.limits.value_mb * MB:
                raise Stopped("It kept yielding values, far more than this case needs. Does every loop end?")
        except (Stopped, Garbled) as stop:
            host.discard()
            raise stop if isinstance(stop, Stopped) else Stopped(INTERFERED) from None
        return reply

    def _on_proxy(self, operation: str, proxy: Proxy, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if operation in ("contents", *COMPARISONS) and self._is_over:
            return None
        if operation == "contents":  # no call of the student's code, so the feedback does not show it
            return self._request("", operation, (proxy,), {}).value
        return self.perform("", operation, (proxy, *args), kwargs)

    def _with_counters(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Every function gets a budget, so that an endless loop around it ends soon."""
        args = tuple(map(_counted, args))
        args = tuple(map(self.adapt, args)) if self.adapt else args
        kwargs = {key: _counted(value) for key, value in kwargs.items()}
        given = (*args, *kwargs.values())
        counters = [each for each in given if type(each) is Counted]
        takes_arrays = any(type(each) is np.ndarray for each in given)
        for counted in (*counters, *self.lent.values()):
            counted.takes_arrays = takes_arrays
        self._counted += [counted for counted in counters if counted not in self._counted[-8:]]
        return args, kwargs

    def _mirrors(self, original: Any) -> bool:
        """An array that must stay as it is does so here, and the checks that follow judge the right input."""
        return self.in_place or type(original) is not np.ndarray

    def _carry_back(self, place: Any, parameter: str, value: Any) -> None:
        original, is_result = self._inputs.get(place), RESULT in place
        if original is not None and (is_result or self._mirrors(original)):
            self._originals.setdefault(id(original), (original, copy.deepcopy(original)))
            updated(original, value)
        elif not (is_result or self.in_place or self.changed):
            self.changed = printable(parameter, 40)


def _holds_a_proxy(value: Any) -> bool:
    """A proxy lasts for one case."""
    objects = []

    def note(other: Any) -> tuple[str, tuple[()]]:
        objects.append(other)
        return "", ()

    encode([value], note)
    return any(map(is_proxy, objects))


def _counted(argument: Any) -> Any:
    is_function = type(argument) in FUNCTIONS or type(argument).__name__ in ("partial", "Answer")
    return Counted(argument) if is_function else argument


def _as_typed(name: str, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    if name == ALL_NAMES:
        return "".join(map(str, args[:1]))
    if not name:
        name, args = printable(label_of(args[0]), 60), args[1:]
    if operation in ("getattr", "setattr"):
        return " = ".join([f"{name}.{args[0]}", *map(show, args[1:])])
    shown = [*map(show, args), *(f"{key}={show(value)}" for key, value in kwargs.items())]
    if operation in ("get", "defaults"):
        return name
    if operation == "call":
        return f"{name}({', '.join(shown)})"
    return f"{operation}({', '.join([f'<{name}>', *shown])})"
