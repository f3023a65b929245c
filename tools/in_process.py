"""The checks with no isolation at all: the benchmark's floor, and what otter and nbgrader run in their kernels."""

import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from optkit.checks.attempt import Attempt
from optkit.loading.local import LocalHost
from optkit.loading.session import Session


class DirectHost(LocalHost):
    def _watch(self, work: Any) -> Any:
        return work()


@cache
def _checks(path: str) -> Any:
    import pickle

    return pickle.loads(Path(path).read_bytes())  # collected beforehand, so that the peers are not charged for it


def mark(path: str, exercise: str, points: float, namespace: dict[str, Any]) -> float:
    attempt = Attempt(exercise, Session(DirectHost(namespace), None), pictures=False)
    with warnings.catch_warnings(action="ignore"):
        for public in (True, False):
            attempt.run(_checks(path)[exercise, public], 0)
    return attempt.score(points)


@contextmanager
def when_ready() -> Iterator[None]:
    """Spares the peers a demonstration that a mistake has made endless: otter would wait for ever."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(3)
    with suppress(Exception):
        yield
    signal.alarm(0)
