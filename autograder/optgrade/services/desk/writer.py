"""Keeps the output files in step with the desk.

Writing them takes seconds in a large class, and holds the gradebook. So a change is only stored, and the files
are written a moment later, as one set. The next change does not wait for that: it stops it, and starts it again.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from optgrade.services.desk.background import Job
from optgrade.services.desk.tasks import Place, write_files

PAUSE_SECONDS = 1.0


class Writer:
    def __init__(self, place: Place) -> None:
        self.place = place
        self._job: Job | None = None
        self._turn = threading.RLock()

    @property
    def problem(self) -> str:
        """Why the last attempt failed, if it did."""
        return self._job.error if self._job else ""

    @contextmanager
    def aside(self) -> Iterator[None]:
        """The gradebook is free in the block, and the files are written after it."""
        with self._turn:
            if self._job:
                self._job.stop()
            try:
                yield
            finally:
                self._job = Job(write_files, self.place, PAUSE_SECONDS)

    def catch_up(self) -> None:
        """Starts writing, unless that is under way."""
        with self._turn:
            if not (self._job and self._job.running):
                self._job = Job(write_files, self.place, 0)

    def wait(self) -> None:
        while self._job and self._job.running:
            self._job.wait()
            with self._turn:  # a change that stopped it has yet to start the next
                pass
