"""Many submissions at once, on this machine's cores or on a Dask cluster, through one executor interface."""

import gc
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from optgrade.errors import UserError
from optgrade.grading.job import Job
from optgrade.grading.unpack import Files
from optgrade.grading.worker import Start, grade_files, inherit
from optgrade.model.results import Result, grader_error

Key = TypeVar("Key")
LULL_SECONDS = 2  # without a result, after which the pool is checked


class Task(NamedTuple):
    """One submission's arguments to `grade_with`."""

    files: Files
    only: Collection[str] = ()
    passes: Collection[str] = ()


class Pool(NamedTuple):
    executor: Executor
    width: int  # how many it grades at once
    check: Callable[[], None] = lambda: None  # raises UserError if no more results can come


Workers = Callable[[], AbstractContextManager[Pool]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_graders(job: Job, count: int) -> Iterator[Pool]:
    """Workers for one job. What each would have to load is loaded once, before they are forked."""
    _require_fork()
    with closing(Start(job)) as start:
        if count > 1:
            start.load_for_workers()
        with local_workers(count, partial(inherit, start)) as pool:
            yield pool


@contextmanager
def local_workers(count: int, on_start: Callable[[], None] = lambda: None) -> Iterator[Pool]:
    _require_fork()
    context = multiprocessing.get_context("fork")
    pin = count == cores() and hasattr(os, "sched_setaffinity")
    executor = ProcessPoolExecutor(count, context, _start_worker, (context.Value("i") if pin else None, on_start))
    others = set(multiprocessing.active_children())
    try:
        yield Pool(executor, count)
    except BaseException:  # such as Ctrl-C, which must not wait for a slow submission
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()  # its sandbox sees that, and cleans up
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def _require_fork() -> None:
    if "fork" not in multiprocessing.get_all_start_methods():
        raise UserError("Grading needs Linux, or macOS with --no-sandbox. On Windows, use WSL2 or a container.")


def _start_worker(turn: Any, on_start: Callable[[], None]) -> None:
    gc.freeze()  # or the collector would copy every page that the parent has filled
    on_start()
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


def grade_all(
    job: Job, tasks: Iterable[tuple[Key, Task]], workers: Workers, meanwhile: Callable[[], None] = lambda: None
) -> Generator[tuple[Key, Result], None, None]:
    """Yields results as they finish. Tasks are read only a few ahead, so memory stays flat.

    `meanwhile` is work for this process to do while it waits for the first result.
    """
    waiting = iter(tasks)
    while orphans := (yield from _run(job, waiting, workers, meanwhile)):
        # A worker died and took the pool along. Trying each of these alone shows which one is to blame.
        for orphan in orphans:
            if (yield from _run(job, iter([orphan]), workers, meanwhile)):
                yield orphan[0], grader_error("the worker process died twice on this submission")


def _run(
    job: Job, waiting: Iterator[tuple[Key, Task]], workers: Workers, meanwhile: Callable[[], None]
) -> Generator[tuple[Key, Result], None, list[tuple[Key, Task]]]:
    """Returns the tasks that were being graded when the pool broke, if it did."""
    running: dict[Future[Result], tuple[Key, Task]] = {}
    orphans: list[tuple[Key, Task]] = []
    with workers() as pool:
        for turn in itertools.count():
            room = 0 if orphans else 2 * pool.width - len(running)
            for key, task in itertools.islice(waiting, room):
                try:
                    running[pool.executor.submit(grade_files, job, *task)] = key, task
                except BrokenExecutor:
                    orphans.append((key, task))
                except Exception:
                    pool.check()
                    raise
            if not running:
                break
            if turn == 0:
                meanwhile()
            done = wait(running, LULL_SECONDS, FIRST_COMPLETED).done
            if not done:
                pool.check()
            for future in done:
                key, task = running.pop(future)
                try:
                    result = future.result()
                except UserError:
                    raise
                except BrokenExecutor:
                    orphans.append((key, task))
                    continue
                except Exception as error:
                    pool.check()  # the failure may be the cluster's, and not this submission's
                    result = grader_error(repr(error))
                yield key, result
    return orphans
