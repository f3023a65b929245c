"""Slow work, each piece in a process of its own, so that pages stay quick and it can be stopped at any moment."""

import logging
import multiprocessing
import secrets
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from optgrade.errors import UserError
from optgrade.services.grade import Progress

log = logging.getLogger(__name__)
# A server with threads must not fork. Its processes are forks of a helper that has imported what they need.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["optgrade.services.desk.tasks"])


def start_helper() -> None:
    """Returns when it has done its imports, which the first job would otherwise wait for."""
    first = PROCESSES.Process()
    first.start()
    first.join()


class Job:
    """Runs `task(progress, *arguments)`. It carries on if the desk is killed, so that no work is left half done.

    `then` is called in this process once it has ended, for whatever reason.
    """

    def __init__(self, task: Callable[..., Any], *arguments: Any, then: Callable[[], None] = lambda: None) -> None:
        self.id, self.task = secrets.token_hex(4), task
        self.total = self.done = 0
        self.result: Any = None
        self.error = ""
        self.finished = self._stopped = False
        reader, writer = PROCESSES.Pipe(duplex=False)
        self._process = PROCESSES.Process(target=_run, args=(writer, task, arguments))
        self._process.start()
        writer.close()
        self._listener = threading.Thread(target=self._listen, args=(reader, then), daemon=True)
        self._listener.start()

    @property
    def running(self) -> bool:
        return self._listener.is_alive()

    def wait(self) -> None:
        self._listener.join()

    def stop(self) -> None:
        """Whatever it has not committed, to the gradebook or to the files, is dropped."""
        self._stopped = True
        self._process.terminate()

    def _listen(self, reader: Connection, then: Callable[[], None]) -> None:
        with reader, suppress(EOFError, OSError):
            while True:
                setattr(self, *reader.recv())
        self._process.join()
        if not self.finished and not self._stopped:
            self.error = "It ended unexpectedly. What was stored is safe, and the desk's terminal has the cause."
        then()


def _run(writer: Connection, task: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    for ending in (signal.SIGINT, signal.SIGHUP):  # the desk decides what Ctrl-C ends
        signal.signal(ending, signal.SIG_IGN)

    def tell(field: str, value: object) -> None:
        with suppress(BrokenPipeError):
            writer.send((field, value))

    try:
        tell("result", task(_progress(tell), *arguments))
    except (UserError, OSError) as error:
        log.debug("", exc_info=True)
        tell("error", str(error))
    tell("finished", True)


def _progress(tell: Callable[[str, int], None]) -> Progress:
    @contextmanager
    def progress(total: int) -> Iterator[Callable[[], object]]:
        done = iter(range(1, total + 1))
        tell("done", 0)
        tell("total", total)
        yield lambda: tell("done", next(done, total))

    return progress
