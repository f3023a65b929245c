"""The grader's side of the sandbox: proves it, and keeps each call within its limits."""

import os
import signal
import socket
import time
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
import psutil

from optgrade.sandbox.launch import TICK, NoSandbox, WarmProcess
from optgrade.sandbox.setup import MB, SCRATCH_BYTES, SCRATCH_FILES
from optgrade.sandbox.wire import Channel, Garbled
from optkit.loading.local import OUT_OF_TIME
from optkit.loading.session import Reply
from optkit.records import printable
from optkit.values import plain
from optkit.values.functions import Stopped

MAX_THREADS = 64
WALL_BACKSTOP = 600  # seconds for one call; only a machine too busy to grade on gets there
T = TypeVar("T")


class SandboxHost:
    """The kit's Host, in forks of a warm process."""

    def __init__(self, warm: WarmProcess) -> None:
        self.warm = warm
        self.ready = warm.wait_until_ready()
        self.seconds_left = 0.0
        self._guest: tuple[psutil.Process, socket.socket, Channel] | None = None
        if warm.setup.confined:
            self._prove()

    def _prove(self) -> None:
        self.seconds_left = 30
        try:
            faults = self._request("probe", [*self.warm.setup.secrets, self.ready.canary])
        except Stopped:
            faults = ["the kernel refused the system call filter"]
        self.discard()
        if faults:
            raise NoSandbox("; ".join(dict.fromkeys(faults)))

    def load(self, *args: Any) -> list[tuple[int, str]]:
        return _checked(self._request("load", *args), list[tuple[int, str]])[:50]

    def call(self, *args: Any) -> Reply:
        reply = _checked(self._request("call", *args), Reply)
        return replace(reply, value=plain(reply.value))

    def discard(self) -> None:
        self._end()

    def _end(self) -> int:
        if not self._guest:
            return 0
        line, self._guest = self._guest[1], None
        with line:
            return self.warm.reap()

    def _request(self, method: str, *args: Any) -> Any:
        if not self._guest:
            pid, line = self.warm.fork()
            self._guest = psutil.Process(pid), line, Channel(line.fileno(), trusting=False, watch=self._watch)
            self._their_cpu, self._our_cpu, self._looked = 0.0, time.thread_time(), time.monotonic()
        channel = self._guest[2]
        self._started = time.monotonic()
        try:
            return channel.invoke(method, args, {})
        except Garbled:
            raise Stopped(_death(self._end())) from None
        except Overloaded:
            raise
        except Exception as error:  # raised in the guest, outside the student's function
            raise Stopped(f"Its result could not be read: {printable(repr(error), 200)}") from None
        finally:
            channel.functions.clear()  # a handle is good for one call

    def _watch(self, waited: bool) -> None:
        """Charges CPU time, theirs and ours on their behalf, so that a busy machine costs nobody a mark."""
        now = time.monotonic()
        if not self._guest or (now - self._looked < TICK and not waited):
            return
        process, ours = self._guest[0], time.thread_time()
        with process.oneshot():
            theirs, state, threads = sum(process.cpu_times()[:2]), process.status(), process.num_threads()
        stuck = waited and theirs == self._their_cpu and state in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
        self.seconds_left -= TICK if stuck else theirs - self._their_cpu + ours - self._our_cpu
        self._looked, self._their_cpu, self._our_cpu = now, theirs, ours
        if self.seconds_left < 0:
            raise Stopped(OUT_OF_TIME, out_of_time=True)
        if threads > MAX_THREADS:
            raise Stopped(f"It started more than {MAX_THREADS} threads, and was stopped.")
        if _overfull(self.ready.scratch):
            raise Stopped(f"It wrote more than {SCRATCH_BYTES // MB} MB or {SCRATCH_FILES} files, and was stopped.")
        if now - self._started > WALL_BACKSTOP:
            raise Overloaded("this machine is too busy to grade on")


class Overloaded(Exception):
    pass


def _checked(value: Any, kind: type[T]) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise Stopped(_death(-signal.SIGKILL)) from None


def _death(status: int) -> str:
    if status == -signal.SIGKILL:
        return "It interfered with the process that runs it, or ran out of memory, and was stopped."
    cause = f"crashed Python ({signal.strsignal(-status)})" if status < 0 else f"ended Python (exit code {status})"
    return f"It {cause} instead of returning."


def _overfull(scratch: str) -> bool:
    size, count, pending = 0, 0, [scratch]
    try:
        while pending:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    if size > SCRATCH_BYTES or count > SCRATCH_FILES:
                        return True
                    pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []
    except OSError as error:
        return not isinstance(error, FileNotFoundError)  # what cannot be measured is too much
    return False
