"""A host in this very process, for a student's own machine: no fork, no signals, so it works anywhere."""

import ctypes
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

import numpy as np

from optkit.loading.guest import Guest
from optkit.loading.session import Reply
from optkit.values.functions import Portable, Stopped, assemble

OUT_OF_TIME = "It was still running when its time was up, and was stopped. Does every loop end?"


class _Interrupt(Stopped):
    def __init__(self) -> None:
        super().__init__(OUT_OF_TIME, out_of_time=True)


class _Park(BaseException):
    """Made in the thread that it is thrown into, and never finished: no `except` gets past that."""

    def __init__(self) -> None:
        threading.Event().wait()


class LocalHost:
    def __init__(self, namespace: dict[str, Any] | None = None) -> None:
        self.seconds_left = 0.0
        self.namespace = namespace
        self.guest = Guest(namespace)

    def load(self, *args: Any) -> list[tuple[int, str]]:
        return list(self._watch(lambda: self.guest.load(*args)))

    def call(self, *args: Any) -> Reply:
        name, positional, named, lent = args
        positional, named = list(map(_copy, positional)), {key: _copy(value) for key, value in named.items()}
        return Reply(**self._watch(lambda: self.guest.call(name, positional, named, lent)))

    def discard(self) -> None:
        self.guest = Guest(self.namespace)

    def _watch(self, work: Callable[[], Any]) -> Any:
        outcome: Future[Any] = Future()

        def run() -> None:
            with suppress(_Interrupt):
                try:
                    outcome.set_result(work())
                except BaseException as error:
                    outcome.set_exception(error)

        thread = threading.Thread(target=run, daemon=True)
        output = self.guest.output
        with redirect_stdout(output), redirect_stderr(output), warnings.catch_warnings(action="ignore"):
            started = time.monotonic()
            thread.start()
            try:
                thread.join(max(self.seconds_left, 0))
                finished = outcome.done()
            finally:  # also when the student presses the stop button
                self.seconds_left -= time.monotonic() - started
                for exception in (_Interrupt, _Park):
                    if not outcome.done():
                        identity = ctypes.c_ulong(thread.ident or 0)
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(exception))
                        thread.join(0.2)
        if not finished:
            raise _Interrupt
        return outcome.result()


def _copy(argument: Any) -> Any:
    if isinstance(argument, Portable):
        return assemble(*argument.recipe)
    return argument.copy() if isinstance(argument, np.ndarray) else argument
