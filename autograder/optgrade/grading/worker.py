"""The task that an executor runs for each submission. A process keeps its sandbox from one to the next."""

import logging
import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress
from multiprocessing.util import Finalize
from pathlib import Path

import psutil

from optgrade.errors import UserError
from optgrade.grading.job import Job, engine_digest
from optgrade.grading.unpack import Files
from optgrade.model.results import Result, grader_error
from optgrade.model.versions import installed_versions
from optgrade.sandbox.launch import Disturbed, WarmProcess

MAX_TRIES = 3
log = logging.getLogger(__name__)


class Start:
    """The slow part of starting: the warm process and the collected checks. Workers that are forked later share it.

    Raises UserError if the checks do not load. Close it after use.
    """

    def __init__(self, job: Job) -> None:
        if (
            job.engine != engine_digest()
            or not job.pack.versions.items() <= installed_versions(job.pack.versions).items()
        ):
            raise UserError("A worker has another version of optgrade or of its libraries. Install the same on all.")
        self.job = job
        with ExitStack() as cleanup:
            self.warm = WarmProcess(
                confined=job.confined,
                limits=job.pack.limits,
                imports=job.imports(),
                warm_up=job.pack.sources.get("warm_up.py", ""),
                data=job.pack.data,
                secrets=list(map(Path, job.secrets)),
            )
            cleanup.callback(self.warm.close)
            from optgrade.grading.assignment import Assignment  # while the warm process does its own importing

            self.assignment = Assignment(job.pack)
            cleanup.callback(self.assignment.close)
            _ = self.assignment.suites
            self.close = cleanup.pop_all().close

    def load_for_workers(self) -> None:
        """What each worker would load. Until the warm process has done its imports, that costs no time."""
        from optgrade.grading import grader  # noqa: F401
        from optgrade.sandbox.ahead import import_ahead

        with suppress(Exception):  # a worker or the warm process meets the same fault, and reports it
            self.assignment.work([])  # which compiles the lesson's own cells
            # The reference needs these too. A first solve might start threads, which a fork would lose.
            import_ahead(self.job.imports(), warm_up="")


class Grader:
    """Raises UserError if the sandbox does not hold or the checks do not load. Close it after use."""

    def __init__(self, job: Job, start: Start | None = None) -> None:
        self.job = job
        with ExitStack() as cleanup:
            start = start or cleanup.enter_context(closing(Start(job)))
            sandbox = cleanup.enter_context(closing(start.warm.open_sandbox()))
            self.assignment = cleanup.enter_context(closing(start.assignment.in_a_new_folder()))
            from optgrade.sandbox.host import SandboxHost

            self.host = SandboxHost(sandbox)
            self.close: Callable[[], None] = Finalize(self, cleanup.pop_all().close, exitpriority=0)  # or at exit

    def grade(self, files: Files, only: Collection[str] = (), passes: Collection[str] = ()) -> Result:
        from optgrade.grading.grader import grade_with

        return grade_with(self.host, self.assignment, files, only, passes)


class _Slot:
    """A process's one grader. Collecting checks changes sys.modules, so threads take turns."""

    lock = threading.Lock()
    grader: Grader | None = None
    inherited: Start | None = None


def inherit(start: Start) -> None:
    """In a new worker, which would otherwise make a Start of its own."""
    _Slot.inherited = start


def grade_files(job: Job, files: Files, only: Collection[str] = (), passes: Collection[str] = ()) -> Result:
    """Grades in this process. A fault of ours withholds this one mark, and the next gets a new sandbox.

    A grader error is never final: each run tries it again.
    """
    with _Slot.lock:
        if _Slot.grader and _Slot.grader.job != job:
            shut_down()
        for _ in range(MAX_TRIES):
            try:
                _Slot.grader = _Slot.grader or Grader(job, _Slot.inherited)
                return _Slot.grader.grade(files, only, passes)
            except (Disturbed, psutil.NoSuchProcess):
                shut_down()
            except UserError:
                raise
            except Exception as error:
                log.debug("grader error", exc_info=True)
                shut_down()
                return grader_error(f"{type(error).__name__}: {error}")
        return grader_error(f"The sandbox was killed from outside {MAX_TRIES} times. Is this machine short of memory?")


def shut_down() -> None:
    _Slot.inherited = None  # its warm process may be what has failed
    if _Slot.grader:
        _Slot.grader.close()
        _Slot.grader = None
