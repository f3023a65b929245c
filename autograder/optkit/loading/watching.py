"""Notices, in the student's process, what a call changes: its arguments, and the result of the call before."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from optkit.values.changes import can_change, is_buffer

MAX_WATCHED = 16  # inputs of earlier calls, which an object may have kept and change later
RESULT = "return"  # in place of an argument's keyword
WITH_RESULT = ("call", "next")  # the operations whose result is watched: what is returned, and what is yielded

Key = tuple[int, int | str]  # the number of the request, and the argument's position or keyword


@dataclass
class _Watched:
    key: Key
    value: Any
    state: object
    function: Any


class Watcher:
    def __init__(self, encode: Callable[[Any], bytes]) -> None:
        self._encode = encode
        self._inputs: list[_Watched] = []
        self._results: list[_Watched] = []  # of the call before, during this one
        self._latest: tuple[int, Any] | None = None  # the case's latest result, with its request's number

    def start(self, number: int, *, holds_objects: bool) -> None:
        """Begins a request. The first of a case has the number 0."""
        del self._inputs[MAX_WATCHED if holds_objects else 0 :]
        self._results = []
        self._latest = self._latest if number else None

    def watch_arguments(self, number: int, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        arguments: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
        for key, argument in arguments:
            if can_change(argument):
                self._inputs.append(_Watched((number, key), argument, self._state_of(argument), function))

    def watch_latest_result(self) -> None:
        """An answer that hands out one buffer each time is about to overwrite it."""
        if self._latest:
            (number, result), self._latest = self._latest, None
            self._results = [_Watched((number, RESULT), result, self._state_of(result), None)]

    def note_result(self, number: int, result: Any) -> None:
        if is_buffer(result) and self.key_of(number, result) is None:
            self._latest = number, result

    def key_of(self, number: int, value: Any) -> Key | None:
        """If the value is an argument of that request."""
        return next((each.key for each in self._inputs if each.value is value and each.key[0] == number), None)

    def changes(self) -> list[tuple[Key, str, Any]]:
        """Each changed value, with its key and its parameter's name."""
        changes = []
        for each in self._inputs + self._results:
            if (state := self._state_of(each.value)) != each.state:
                each.state = state
                changes.append((each.key, _parameter(each.function, each.key[1]), each.value))
        return changes

    def _state_of(self, value: Any) -> object:
        if type(value) is np.ndarray and not value.dtype.hasobject:  # as most are, and this is far quicker
            return value.dtype, value.shape, value.tobytes()
        return self._encode(value)


def _parameter(function: Any, key: int | str) -> str:
    if isinstance(key, str):
        return key
    with suppress(Exception):
        return list(inspect.signature(function).parameters)[key]
    return f"number {key + 1}"
