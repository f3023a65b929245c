"""Several requests at a time, as each one mostly waits."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
AT_A_TIME = 8  # Canvas throttles a token at twelve


def in_parallel(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[tuple[Item, Outcome]]:
    """Each item with its outcome, as they finish. After an error nothing more is begun.

    The items are taken in the caller's thread, and only as they are needed.
    """
    waiting = iter(items)
    with ThreadPoolExecutor(AT_A_TIME) as pool:
        running = {pool.submit(work, item): item for item in islice(waiting, AT_A_TIME)}
        while running:
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(finished), finished.result()
                for item in islice(waiting, 1):
                    running[pool.submit(work, item)] = item
