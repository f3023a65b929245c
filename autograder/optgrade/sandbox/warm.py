"""The warm process: imports the libraries once, then forks a confined child for each submission.

A fork inherits memory, so this process is never given solutions, checks, the seed or anyone's work.
"""

import gc
import importlib
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
import numpy as np
import psutil

from optgrade.sandbox import filesystem, syscalls
from optgrade.sandbox.probe import probe
from optgrade.sandbox.setup import FORK, MB, SCRATCH_BYTES, Ready, Setup, receive, send
from optgrade.sandbox.wire import Channel
from optkit.loading.guest import Guest
from optkit.loading.standins import stands_in_for

PR_SET_PDEATHSIG = 1
MAX_OPEN_FILES = 48


class Warm:
    def __init__(self, setup: Setup, home: Path) -> None:
        self.setup, self.home, self.scratch = setup, home, home / "scratch"
        self.child = 0
        os.umask(0o022)
        self.scratch.mkdir(parents=True)
        (home / "data").mkdir()
        for name, content in setup.data.items():
            (home / "data" / Path(name).name).write_bytes(content)
        os.chdir(self.scratch)
        self._clear_scratch()
        _warm_up(setup.imports)
        self.route, self.steps = self._confinement() if setup.confined else ("none", [])
        self.memory = psutil.Process().memory_info()
        os.environ.clear()
        gc.freeze()  # or the children's collector would copy every page

    def _confinement(self) -> tuple[str, list[Callable[[], None]]]:
        places = (self.home, list(map(Path, self.setup.libraries)), list(map(Path, self.setup.secrets)))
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
        self._limit()
        for step in self.steps:
            step()
        guest = Guest()
        sys.stdout = sys.stderr = guest.output
        random.seed(0)
        channel = Channel(3, trusting=True)
        channel.functions.update(load=guest.load, call=guest.call, probe=probe)
        channel.serve()
        os._exit(0)

    def _limit(self) -> None:
        allowance = int(self.setup.memory_mb * MB)
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: SCRATCH_BYTES, resource.RLIMIT_NOFILE: MAX_OPEN_FILES}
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
            self._clear_scratch()
        return status

    def _clear_scratch(self) -> None:
        link, found = self.scratch / "data", list(self.scratch.iterdir())
        if found != [link] or not link.is_symlink():
            _remove(*found)
            link.symlink_to("../data")


def _remove(*paths: Path) -> None:
    # Unlike shutil.rmtree, these cope with any depth and any mode that a student's code may have left.
    if folders := [path for path in paths if path.is_dir() and not path.is_symlink()]:
        subprocess.run(["chmod", "-R", "u+rwx", *folders], check=False)
        subprocess.run(["rm", "-rf", *folders], check=True)
    for path in paths:
        path.unlink(missing_ok=True)


def _warm_up(imports: list[str]) -> None:
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    time.sleep = lambda seconds: None  # pauses in an animation are not the answer's cost
    np.random.seed(0)  # an answer that draws random numbers gets the same mark each time
    np.linalg.solve(square := np.eye(300), square @ square)  # BLAS sets its buffers aside at first use
    for name in imports:
        if not stands_in_for(name):
            with suppress(ImportError):
                importlib.import_module(name)
    if cp := sys.modules.get("cvxpy"):
        importlib.import_module("highspy")  # but it solves nothing yet: a fork would lose its threads
        for solver in (None, cp.OSQP, cp.CLARABEL, cp.SCS):
            x = cp.Variable(2)
            cone = [cp.norm(x) <= 2, cp.sum(cp.square(x)) <= 4] if solver in (cp.CLARABEL, cp.SCS) else []
            cp.Problem(cp.Minimize(cp.sum_squares(x - 1)), [np.eye(2) @ x <= 1, cp.sum(x) == 1, *cone]).solve(solver)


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


def main() -> None:
    """Serves the grader until it hangs up or dies, and then leaves nothing behind."""
    control = socket.socket(fileno=os.dup2(0, 3))
    os.dup2(1, 0)
    with suppress(EOFError, ConnectionError), tempfile.TemporaryDirectory(prefix="optgrade-") as private:
        try:
            warm = Warm(msgspec.convert(receive(control), Setup), Path(private, "home").resolve())
        except Exception as error:
            return send(control, Ready(problem=str(error) or repr(error)))
        try:
            os.dup2(1, 2)
            Path(private, "canary").write_text("unreadable from the sandbox")
            send(control, Ready(route=warm.route, scratch=str(warm.scratch), canary=f"{private}/canary"))
            while (request := socket.recv_fds(control, 1, 1))[0]:
                send(control, warm.fork(request[1][0]) if request[0] == FORK else warm.reap())
        finally:
            warm.reap()
    return None
