"""The grader's side of the sandbox: proves it, and keeps each call within its limits."""

import math
import select
import signal
import socket
import time
from typing import Any

import psutil

from optgrade.sandbox import usage
from optgrade.sandbox.launch import Disturbed, NoSandbox, Sandbox
from optgrade.sandbox.wire import HungUp, Wire
from optkit.loading.session import INTERFERED, OUT_OF_TIME, Host
from optkit.values.codec import MB, Garbled
from optkit.values.functions import Stopped
from optkit.values.line import ROOT, CheckEnd

TICK = 0.02  # seconds between two looks at the process
WHILE_RUNNING = 4  # times the scratch limit. Whether a look catches a brief excess is luck, so that one is allowed.
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)  # student code can send no signal
OUT_OF_WALL_TIME = "Not finished: the submission as a whole ran out of time."


class SandboxHost(Host):
    """The kit's Host, in forks of a warm process. Time is CPU time and idle waiting, so a busy machine costs none."""

    grace = 1.5

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox.setup.limits)
        self.sandbox = sandbox
        self.ready = sandbox.wait_until_ready()
        self.is_overdue = False
        self._deadline = math.inf
        self._line: socket.socket | None = None
        if sandbox.setup.confined:
            self._prove()

    def start_submission(self) -> None:
        self.discard()
        self.stuck.clear()
        self.is_overdue, self._deadline = False, time.monotonic() + self.limits.wall_seconds

    def discard(self) -> None:
        self._reap()

    def release(self) -> None:
        super().release()
        if self._line:
            self._check_scratch(1)

    def _prove(self) -> None:
        self.seconds_left = 30
        try:
            faults = self.end.request("call", ROOT, ("probe", [*self.sandbox.setup.secrets, self.ready.canary]))
        except (Stopped, Garbled):
            faults = ["the kernel refused the system call filter"]
        self.discard()
        if faults:
            raise NoSandbox("; ".join(dict.fromkeys(faults)))

    def _connect(self) -> CheckEnd:
        if self.is_overdue:
            raise Stopped(OUT_OF_WALL_TIME, out_of_time=True)
        pid, self._line = self.sandbox.fork()
        self._process = psutil.Process(pid)
        self._their_cpu, self._next_look = 0.0, time.monotonic() + TICK
        end = CheckEnd(self.limits.value_mb * MB)
        wire = Wire(self._line.fileno(), end, self._wait)

        def exchange(request: bytes) -> bytes:
            if not end.depth:
                self._our_cpu = time.thread_time()  # what the check did meanwhile is not the student's
            try:
                return wire.exchange(request)
            except HungUp:
                raise self._cause_of_death() from None

        end.exchange, end.watch = exchange, self._look_if_due
        return end

    def _wait(self, to_write: bool) -> None:
        """Looks at fixed times, whatever the messages do, so the share of looks that find it idle is a true one."""
        sockets: tuple[list[Any], list[Any]] = ([], [self._line]) if to_write else ([self._line], [])
        while True:
            self._look_if_due()
            if any(select.select(*sockets, [], max(self._next_look - time.monotonic(), 0))):
                return
            if usage.is_idle(self._process) and not any(select.select(*sockets, [], 0)):
                self.seconds_left -= TICK

    def _look_if_due(self) -> None:
        now = time.monotonic()
        if now < self._next_look:
            return
        with self._process.oneshot():
            theirs, threads = sum(self._process.cpu_times()[:2]), self._process.num_threads()
        ours = time.thread_time()  # in the functions that it calls here
        self.seconds_left -= theirs - self._their_cpu + ours - self._our_cpu
        self._next_look, self._their_cpu, self._our_cpu = now + TICK, theirs, ours
        if now > self._deadline:
            self.is_overdue = True
            raise Stopped(OUT_OF_WALL_TIME, out_of_time=True)
        if self.seconds_left < 0:
            raise Stopped(OUT_OF_TIME, out_of_time=True)
        if threads > 2 * self.limits.threads:  # Python refuses them sooner, unless the code goes round it
            raise Stopped(f"It started more than {self.limits.threads:g} threads, and was stopped.")
        self._check_scratch(WHILE_RUNNING)

    def _check_scratch(self, times: float) -> None:
        if usage.fills_scratch(self.ready.scratch, self._process.pid, times * self.limits.scratch_mb * MB):
            self.discard()
            raise Stopped(
                f"It wrote more than {self.limits.scratch_mb:g} MB or {usage.MAX_FILES} files, and was stopped."
            )

    def _cause_of_death(self) -> BaseException:
        patience = time.monotonic() + 1
        try:
            while self._process.status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > patience and (usage.is_idle(self._process) or time.monotonic() > patience + 2):
                    return Stopped(INTERFERED)  # it closed the wire, and lives on
                time.sleep(0.001)
        except psutil.NoSuchProcess:
            return Disturbed()
        status = self._reap()
        if -status in FROM_OUTSIDE:
            return Disturbed()
        cause = f"crashed Python ({signal.strsignal(-status)})" if status < 0 else f"ended Python (exit code {status})"
        return Stopped(f"It {cause} instead of returning.")

    def _reap(self) -> int:
        """Ends the process, and returns its exit status."""
        super().discard()
        line, self._line = self._line, None
        if not line:
            return 0
        with line:
            return self.sandbox.reap()
