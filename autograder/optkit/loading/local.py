"""A host in this very process, for a student's own machine. Values cross by the same codec as in the sandbox."""

import threading
import time
import warnings
from concurrent.futures import Future
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

from optkit.loading.guest import Guest
from optkit.loading.session import OUT_OF_TIME, Host
from optkit.loading.watchdog import TICK, Allowance, Interrupt, end_for_good, students_line
from optkit.settings import Limits
from optkit.values.codec import MB
from optkit.values.faults import Fault
from optkit.values.functions import Stopped
from optkit.values.line import CheckEnd, StudentEnd

OUT_OF_MEMORY = "It used more memory than the limit allows, and was stopped. Does a list or an array grow without end?"


class Runaway(Stopped):
    """A call that was stopped, with the line that it had reached and what it had printed."""

    def __init__(self, reason: str, place: Fault, printed: str) -> None:
        super().__init__(reason, out_of_time=True)
        self.place, self.printed = place, printed


class LocalHost(Host):
    def __init__(self, namespace: dict[str, Any] | None = None, limits: Limits | None = None) -> None:
        super().__init__(limits or Limits())
        self.namespace = namespace

    def _connect(self) -> CheckEnd:
        ours, theirs = CheckEnd(self.limits.value_mb * MB), StudentEnd(self.limits.value_mb * MB)
        guest = Guest(theirs, self.namespace)
        theirs.exchange = ours.respond
        ours.exchange = lambda request: theirs.respond(request) if ours.depth else self._exchange(guest, request)
        return ours

    def _exchange(self, guest: Guest, request: bytes) -> bytes:
        with redirect_stdout(guest.output), redirect_stderr(guest.output), warnings.catch_warnings(action="ignore"):
            return self._watched(guest, request)

    def _watched(self, guest: Guest, request: bytes) -> bytes:
        """Answers the request in a thread of its own, which can be stopped."""
        if self.seconds_left < 0:  # many quick calls add up, as from a generator that never ends
            raise Stopped(OUT_OF_TIME, out_of_time=True)
        outcome: Future[bytes] = Future()

        def run() -> None:
            with suppress(Interrupt):
                try:
                    outcome.set_result(guest.end.respond(request))
                except BaseException as error:
                    outcome.set_exception(error)

        thread = threading.Thread(target=run, daemon=True)
        allowance = Allowance(self.seconds_left, self.limits.memory_mb)
        thread.start()
        try:
            thread.join(TICK)
            while not outcome.done():
                if allowance.out_of_time or allowance.out_of_memory:
                    reason = OUT_OF_TIME if allowance.out_of_time else OUT_OF_MEMORY
                    raise Runaway(reason, students_line(thread), guest.output.getvalue())
                thread.join(TICK)
        finally:  # also when the student presses the stop button
            self.seconds_left -= time.monotonic() - allowance.started
            end_for_good(thread, outcome.done)
        return outcome.result()
