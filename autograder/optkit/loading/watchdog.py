"""Stopping code that runs away on a student's own machine, with no fork and no signals, so that it works anywhere."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from optkit.values.codec import MB
from optkit.values.faults import MAIN, Fault
from optkit.values.functions import Stopped

TICK = 0.05


class Interrupt(Stopped):
    """Thrown into a thread from outside."""

    def __init__(self) -> None:
        super().__init__("It was stopped.")


class Insistent(Interrupt):
    """For code that catches everything. It is raised again at the first line of the handler."""

    def __init__(self) -> None:
        super().__init__()
        for frame, _ in traceback.walk_stack(sys._getframe(1)):
            if frame.f_globals.get("__name__") == MAIN and frame.f_code.co_name != "<module>":
                frame.f_trace = _raise_again
        sys.settrace(lambda *_: None)


class _Park(BaseException):
    """Made in the thread that it is thrown into, and never finished: no `except` gets past that."""

    def __init__(self) -> None:
        threading.Event().wait()


def _raise_again(frame: FrameType, event: str, argument: Any) -> Any:
    if event == "line" and sys.exception():
        raise Interrupt
    return _raise_again


def throw(thread: threading.Thread, exception: type[BaseException] | None) -> None:
    """Raises the exception in that thread at its next line. None withdraws one that is still on its way."""
    thrown = ctypes.py_object(exception) if exception else None
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), thrown)


def end_for_good(thread: threading.Thread, has_ended: Callable[[], bool]) -> None:
    for exception in (Interrupt, Insistent, _Park):
        if not has_ended():
            throw(thread, exception)
            thread.join(0.2)


def students_line(thread: threading.Thread) -> Fault:
    """Where the thread is in the student's own code."""
    top = sys._current_frames().get(thread.ident or 0)
    for frame, line in traceback.walk_stack(top) if top else ():
        if frame.f_globals.get("__name__") == MAIN:
            return Fault("Stopped", "", frame.f_code.co_filename, line or 0, frame.f_code.co_qualname)
    return Fault("Stopped")


class Allowance:
    """The time and the memory that some code may take from now on."""

    def __init__(self, seconds: float, memory_mb: float) -> None:
        self.started = time.monotonic()
        self.seconds, self.memory_mb = seconds, memory_mb
        self._baseline: int | None = None

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() - self.started > self.seconds

    @property
    def out_of_memory(self) -> bool:
        """Counted from the first time that this is asked, which a quick call never lives to see."""
        with suppress(ImportError):
            import psutil

            used = int(psutil.Process().memory_info().rss)
            self._baseline = self._baseline or used
            return used - self._baseline > self.memory_mb * MB
        return False
