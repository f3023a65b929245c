"""The checks with no isolation at all: the benchmark's floor, and what otter and nbgrader run in their kernels."""

import resource
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from optkit.checks.attempt import Attempt
from optkit.loading.cells import Cell
from optkit.loading.guest import Guest
from optkit.loading.local import LocalHost
from optkit.loading.session import Reply, Session
from optkit.loading.work import Work
from optkit.settings import Limits, Notebook
from optkit.student.kernel import UNKNOWN
from optkit.values.codec import MB
from optkit.values.faults import Fault
from optkit.values.line import ROOT


class DirectHost(LocalHost):
    def _watched(self, guest: Guest, request: bytes) -> bytes:
        self.guest = guest
        return guest.end.respond(request)


class DirectSession(Session):
    """Calls the answer itself, on copies of the arrays: nothing is encoded, and functions are passed as they are."""

    def perform(
        self, number: int, name: str, operation: str, args: Any, kwargs: Any, lent: Any, limit: int = 0
    ) -> Reply:
        if not hasattr(self.host, "guest"):
            self.host.end.request("str", ROOT, ())  # which makes the guest
        guest = self.host.guest
        args, kwargs = tuple(map(_copy, args)), {key: _copy(value) for key, value in kwargs.items()}
        with redirect_stdout(guest.output):
            value, same, fault, changes, printed, _ = guest.perform(number, name, operation, args, kwargs, lent, limit)
        return Reply(value, same, fault and Fault(*fault), tuple(changes), printed)


def _copy(argument: Any) -> Any:
    return argument.copy() if isinstance(argument, np.ndarray) else argument


@cache
def _checks(path: str) -> Any:
    import pickle

    return pickle.loads(Path(path).read_bytes())  # collected beforehand, so that the peers are not charged for it


@contextmanager
def within_memory() -> Iterator[None]:
    """As much as the sandbox allows. A mistake in broadcasting can double an array on each step, and kill a kernel."""
    before, allowance = resource.getrlimit(resource.RLIMIT_DATA), int(Limits().memory_mb * MB)
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + allowance, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def mark(path: str, exercise: str, points: float, namespace: dict[str, Any]) -> float:
    values = () if callable(namespace.get(exercise, len)) else (exercise,)
    work = Work([Cell("the notebook", UNKNOWN)], Notebook("", (), (exercise,), values))
    session = DirectSession(DirectHost(namespace), replace(work.first, is_running=True))
    attempt = Attempt(_checks(path)[exercise], work, session, pictures=False)
    with warnings.catch_warnings(action="ignore"), within_memory():
        attempt.run(public=True)
        attempt.run(public=False)
    return attempt.result().score


@contextmanager
def when_ready() -> Iterator[None]:
    """Spares the peers a demonstration that a mistake has made endless: otter would wait for ever."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(3)
    with suppress(Exception), within_memory():
        yield
    signal.alarm(0)
