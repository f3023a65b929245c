"""A sandbox: one worker's fork of the warm process. It has a scratch folder, and forks a confined child on request."""

import gc
import os
import resource
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

from optgrade import temporary
from optgrade.sandbox import filesystem, steady, syscalls
from optgrade.sandbox.home import Home
from optgrade.sandbox.probe import probe
from optgrade.sandbox.setup import FORK, REAP, Ready, Setup, receive, send
from optgrade.sandbox.wire import Wire
from optkit.loading.guest import Guest
from optkit.values.codec import MB
from optkit.values.line import StudentEnd

PR_SET_PDEATHSIG = 1
MAX_OPEN_FILES = 48


def serve(setup: Setup, control: socket.socket) -> None:
    """Until the worker hangs up or dies. It leaves nothing behind."""
    with suppress(ConnectionError), temporary.private_folder() as folder:
        private = Path(folder).resolve()
        if cores := receive(control):
            os.sched_setaffinity(0, cores)
        try:
            box = Box(setup, Home(private / "home", setup.data))
        except Exception as error:
            send(control, Ready(problem=str(error) or repr(error)))
            return
        (private / "canary").write_text("unreadable from the sandbox")
        send(control, Ready(route=box.route, scratch=str(box.home.scratch), canary=str(private / "canary")))
        try:
            while True:
                command, descriptors, *_ = socket.recv_fds(control, 1, 1)
                if command not in (FORK, REAP):
                    return
                send(control, box.fork(descriptors[0]) if command == FORK else box.reap())
        finally:
            box.reap()


class Box:
    def __init__(self, setup: Setup, home: Home) -> None:
        self.setup, self.home = setup, home
        self.child = 0
        self.route, self.steps = self._confinement() if setup.confined else ("none", [])
        self.memory = psutil.Process().memory_info()
        os.environ.clear()
        gc.freeze()  # or the children's collector would copy every page
        gc.enable()

    def _confinement(self) -> tuple[str, list[Callable[[], None]]]:
        places = (self.home.path, list(map(Path, self.setup.libraries)), list(map(Path, self.setup.secrets)))
        rules = syscalls.build_filter()
        with suppress(Exception):
            if _works(landlock := filesystem.landlock(*places)):
                return "landlock", [landlock, _die_with_parent, rules.load]
        if os.geteuid() != 0:
            raise OSError("this kernel offers no Landlock, and only root can do without it")
        if not _works(jail := filesystem.jail(*places)):
            raise OSError("this kernel offers no Landlock, and root may not chroot or change user here")
        return "jail", [jail, _die_with_parent, rules.load]

    def fork(self, fd: int) -> int:
        self.child = os.fork()
        if not self.child:
            try:
                self._be_guest(fd)
            finally:
                os._exit(1)
        os.close(fd)
        return self.child

    def _be_guest(self, fd: int) -> NoReturn:
        os.dup2(fd, 3)  # which also closes the line to the grader
        os.closerange(4, 256)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        self._limit()
        for step in self.steps:
            step()
        tempfile.tempdir = str(Path.cwd())
        steady.make_repeatable()
        steady.limit_threads(self.setup.limits.threads)
        end = StudentEnd(self.setup.limits.value_mb * MB)
        wire, guest = Wire(3, end), Guest(end)
        end.exchange = wire.exchange
        guest.methods["probe"] = probe
        guest.runner.on_main = lambda module: sys.modules.update(__main__=module)  # where pickle looks, for one
        sys.stdout = sys.stderr = guest.output
        wire.serve()
        os._exit(0)

    def _limit(self) -> None:
        settings = self.setup.limits
        allowance = int(settings.memory_mb * MB + settings.threads * steady.THREAD_STACK)
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: MAX_OPEN_FILES}
        limits[resource.RLIMIT_FSIZE] = int(settings.scratch_mb * MB)
        if sys.platform == "linux":
            # The second catches shared mappings, and leaves room for the code of libraries imported later.
            limits[resource.RLIMIT_DATA] = self.memory.data + allowance
            limits[resource.RLIMIT_AS] = self.memory.vms + 2 * allowance
        for limit, value in limits.items():
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (value if hard < 0 else min(value, hard),) * 2)

    def reap(self) -> int:
        """Ends the child, and returns how it ended."""
        status = 0
        if self.child:
            os.kill(self.child, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])
            self.child = 0
            self.home.clear_scratch()
        return status


def _die_with_parent() -> None:
    filesystem.libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _works(step: Callable[[], None]) -> bool:
    """Tries a step that cannot be undone, in a child."""
    if not (child := os.fork()):
        try:
            step()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0
