"""The warm process: imports the libraries once, then forks a confined child for each submission.

A fork inherits memory, so this process is never given solutions, checks, the seed or anyone's work.
"""

import gc
import os
import resource
import signal
import socket
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np
import psutil

from optgrade import temporary
from optgrade.sandbox import filesystem, steady, syscalls
from optgrade.sandbox.ahead import import_ahead
from optgrade.sandbox.probe import probe
from optgrade.sandbox.setup import FORK, QUIT, REAP, Ready, Setup, receive, send
from optgrade.sandbox.wire import Wire
from optkit.loading.guest import Guest
from optkit.values.codec import MB
from optkit.values.line import StudentEnd

PR_SET_PDEATHSIG = 1
MAX_OPEN_FILES = 48
IMPORTED_LATE = ("numpy.ma", "gzip")  # by np.median, np.unique and np.loadtxt, which would do so in every fork


class Warm:
    def __init__(self, setup: Setup, home: Path) -> None:
        self.setup, self.home, self.scratch = setup, home, home / "scratch"
        self.child = 0
        os.umask(0o022)
        self.scratch.mkdir(parents=True)
        (home / "given").mkdir()
        for name, content in setup.data.items():
            (home / "given" / name).parent.mkdir(parents=True, exist_ok=True)
            (home / "given" / name).write_bytes(content)
        self.given = {path.name for path in (home / "given").iterdir()}
        os.chdir(self.scratch)
        self._clear_scratch()
        _warm_up(setup)
        self.route, self.steps = self._confinement() if setup.confined else ("none", [])
        self.memory = psutil.Process().memory_info()
        os.environ.clear()
        gc.freeze()  # or the children's collector would copy every page
        gc.enable()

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
            self._clear_scratch()
        return status

    def _clear_scratch(self) -> None:
        """Leaves only links to the assignment's files."""
        found = list(self.scratch.iterdir())
        if {path.name for path in found} != self.given or not all(map(_is_link_to_given, found)):
            temporary.remove(*found)
            for name in self.given:
                (self.scratch / name).symlink_to(f"../given/{name}")


def _is_link_to_given(path: Path) -> bool:
    return path.is_symlink() and path.readlink() == Path("../given", path.name)


def _warm_up(setup: Setup) -> None:
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    _remember_missing_modules()
    np.linalg.solve(square := np.eye(300), square @ square)  # BLAS sets its buffers aside at first use
    import_ahead([*setup.imports, *IMPORTED_LATE], setup.warm_up)


def _remember_missing_modules() -> None:
    """A library may search the disk for its optional modules on every call, as for solvers. Here none can appear."""
    find_spec, libraries, missing = PathFinder.find_spec, list(sys.path), set()

    def find_unless_missing(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_library = path is None and sys.path == libraries
        spec = None if is_library and name in missing else find_spec(name, path, target)
        if is_library and spec is None:
            missing.add(name)
        return spec

    PathFinder.find_spec = staticmethod(find_unless_missing)  # type: ignore[method-assign, assignment]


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
    grader, command = os.getppid(), b""
    with suppress(EOFError, ConnectionError), temporary.private_folder() as private:
        command = _serve(control, Path(private).resolve())
    patience = time.monotonic() + 1
    while command != QUIT and os.getppid() == grader and time.monotonic() < patience:
        time.sleep(0.01)  # it is being killed, and its own folders go too
    temporary.remove_abandoned()


def _serve(control: socket.socket, private: Path) -> bytes:
    """Returns the last command."""
    try:
        warm = Warm(msgspec.convert(receive(control), Setup), private / "home")
    except Exception as error:
        send(control, Ready(problem=str(error) or repr(error)))
        return QUIT
    try:
        os.dup2(1, 2)
        (private / "canary").write_text("unreadable from the sandbox")
        send(control, Ready(route=warm.route, scratch=str(warm.scratch), canary=str(private / "canary")))
        while True:
            command, descriptors, *_ = socket.recv_fds(control, 1, 1)
            if command not in (FORK, REAP):
                return command
            send(control, warm.fork(descriptors[0]) if command == FORK else warm.reap())
    finally:
        warm.reap()
