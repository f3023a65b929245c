"""Many submissions at once, on this machine's cores or on a Dask cluster, through one executor interface."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from optgrade.errors import UserError
from optgrade.grading.job import Job
from optgrade.grading.unpack import Files
from optgrade.grading.worker import grade_files
from optgrade.model.results import Result, grader_error

Key = TypeVar("Key")
Workers = Callable[[], AbstractContextManager[tuple[Executor, int]]]  # opens an executor, and says how wide it is


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(count: int) -> Iterator[tuple[Executor, int]]:
    if "fork" not in multiprocessing.get_all_start_methods():
        raise UserError("Grading needs Linux, or macOS with --no-sandbox. On Windows, use WSL2 or a container.")
    context = multiprocessing.get_context("fork")
    pin = count == cores() and hasattr(os, "sched_setaffinity")
    executor = ProcessPoolExecutor(count, context, _start_worker, (context.Value("i") if pin else None,))
    try:
        yield executor, count
    finally:
        executor.shutdown(cancel_futures=True)


def _start_worker(turn: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    if turn:
        # A check and its sandbox take turns, and on one core a round trip costs a third as much.
        with turn.get_lock():
            os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[turn.value]})
            turn.value += 1
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def cluster_workers(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise UserError('--scheduler needs Dask: pip install ".[cluster]" in the optgrade checkout.') from None
    try:
        client: Any = Client(address, timeout=15, set_as_default=False)  # type: ignore[no-untyped-call]
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler with a worker answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), sum(client.nthreads().values())


def grade_all(
    job: Job, submissions: Iterable[tuple[Key, Files]], workers: Workers
) -> Generator[tuple[Key, Result], None, None]:
    """Yields results as they finish. Submissions are read only a few ahead, so memory stays flat."""
    waiting = iter(submissions)
    while orphans := (yield from _run(job, waiting, workers)):
        # A worker died and took the pool along. Trying each of these alone shows which one is to blame.
        for orphan in orphans:
            if (yield from _run(job, iter([orphan]), workers)):
                yield orphan[0], grader_error("the worker process died twice on this submission")


def _run(job: Job, waiting: Iterator[tuple[Key, Files]], workers: Workers) -> Any:
    running: dict[Future[Result], tuple[Key, Files]] = {}
    orphans: list[tuple[Key, Files]] = []
    with workers() as (executor, width):
        while True:
            for item in itertools.islice(waiting, 0 if orphans else 2 * width - len(running)):
                try:
                    running[executor.submit(grade_files, job, item[1])] = item
                except BrokenExecutor:
                    orphans.append(item)
            if not running:
                return orphans
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                item = running.pop(future)
                error = future.exception()
                if isinstance(error, UserError):
                    raise error
                if isinstance(error, BrokenExecutor):
                    orphans.append(item)
                else:
                    yield item[0], grader_error(repr(error)) if error else future.result()
