"""The lesson's experiments, which run on a student's answers and so must not run away with them."""

import io
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TextIO

from optkit import MANIFEST
from optkit.loading.watchdog import TICK, Allowance, Insistent, Interrupt, throw
from optkit.settings import Limits
from optkit.student.bundle import open_bundle

MAX_PRINTED = 20_000  # characters from one experiment
LINE = 100  # what the end of a line counts as


@contextmanager
def when_ready() -> Iterator[None]:
    """Wraps an experiment. It waits until the answers that it uses are written, and stops one that never ends.

    with when_ready():
        plot(gradient_descent(J, grad, START))
    """
    limits = open_bundle(Path.cwd()).limits if Path(MANIFEST).is_file() else Limits()
    watch = _Watch(Allowance(limits.load_seconds, limits.memory_mb))
    tracer = sys.gettrace()
    try:
        with redirect_stdout(_Cut(sys.stdout)):
            try:
                watch.start()
                yield
            finally:
                watch.finish()
    except Interrupt as stop:
        watch.finish()
        sys.settrace(tracer)
        print(f"\nStopped {watch.reason}{_students_line(stop)}")
        print("Does every loop end? The exercise's check says more.")
    except NotImplementedError as error:
        if error.args:  # a library's, with its reason: a stub gives none
            raise
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        name = frame.f_code.co_qualname.partition(".")[0]
        print(f"Still to do: write {'the exercise above' if name == '<module>' else name}, then run this cell again.")


class _Watch(threading.Thread):
    def __init__(self, allowance: Allowance) -> None:
        super().__init__(daemon=True)
        self.allowance, self.watched = allowance, threading.current_thread()
        self.reason = ""
        self._finished = threading.Event()

    def run(self) -> None:
        while not self._finished.wait(TICK):
            if self.reason:
                throw(self.watched, Insistent)
            elif self.allowance.out_of_time or self.allowance.out_of_memory:
                slow = self.allowance.out_of_time
                self.reason = f"after {self.allowance.seconds:g} seconds" if slow else "for using too much memory"
                throw(self.watched, Interrupt)
            self._finished.wait(0.3 if self.reason else 0)  # time for the exception to arrive

    def finish(self) -> None:
        self._finished.set()


class _Cut(io.TextIOBase):
    """Passes on the start of what is printed."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.room = stream, MAX_PRINTED

    def write(self, text: str) -> int:
        if self.room >= 0:
            self.stream.write(text[: self.room])
            self.room -= len(text) + LINE * text.count("\n")
            if self.room < 0:
                self.stream.write("\n… (the rest is not shown)\n")
        return len(text)

    def flush(self) -> None:
        if self.room >= 0:
            self.stream.flush()


def _students_line(stop: Interrupt) -> str:
    frames = [
        entry for entry in traceback.walk_tb(stop.__traceback__) if entry[0].f_globals.get("__name__") == "__main__"
    ]
    if not frames:
        return "."
    [place] = traceback.StackSummary.extract(iter(frames[-1:]))
    return f", in {place.name}, line {place.lineno}: {place.line}"
