"""Starting the warm process. Nothing slow is imported here, so that it starts early."""

import os
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec

from optgrade.errors import UserError
from optgrade.sandbox.setup import FORK, OPEN, QUIT, REAP, Ready, Setup, receive, send
from optkit.settings import Limits

WAYS_OUT = (
    "Grade on Linux 5.13 or later (on Windows, in WSL2, with the course and Python outside /mnt) or as root in a "
    "container. For code that you trust, --no-sandbox keeps the separate process and its limits, and nothing else."
)
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
PATIENCE_SECONDS = 1  # for the warm process to end after Ctrl-C, when it may still be importing
START = """
import atexit, gc, os, sys
gc.disable()  # until it has warmed up: imports make many objects and no garbage
atexit.register(os._exit, 0)  # runs last, so that nobody waits for Python to take its libraries apart
sys.path[:] = {path!r}
from optgrade.sandbox.warm import main
main()
"""


class NoSandbox(UserError):
    def __str__(self) -> str:
        return f"Refusing to grade, as student code cannot be confined: {self.args[0]}. {WAYS_OUT}"


class Disturbed(BaseException):
    """A process of the sandbox was killed from outside. Not an Exception, so that no check can swallow it."""


class WarmProcess:
    """Starts at once, and warms up while the caller does its own imports. Forks of the caller can use it too."""

    def __init__(
        self,
        *,
        confined: bool,
        limits: Limits,
        imports: list[str],
        warm_up: str,
        data: dict[str, bytes],
        secrets: Sequence[Path],
    ) -> None:
        if confined and sys.platform != "linux":
            raise NoSandbox("this system is not Linux")
        libraries = _libraries()
        self.setup = Setup(confined, limits, imports, warm_up, data, _resolved(libraries), _resolved(secrets))
        inherited = {key: value for key, value in os.environ.items() if key.startswith(("LD_LIBRARY", "OPENBLAS"))}
        environment = inherited | ONE_THREAD | {"PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1", "PYTHONUTF8": "1"}
        environment["TMPDIR"] = tempfile.gettempdir()
        # With -S no .pth file is read, so an editable install cannot put the course on the path.
        path = [*map(str, libraries), str(Path(__file__).parents[2])]
        self.control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-S", "-P", "-c", START.format(path=path)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,  # so that it outlives a kill of the grader, long enough to clean up
            )
        send(self.control, self.setup)

    def open_sandbox(self) -> "Sandbox":
        """It runs on the same cores as the caller."""
        ours, theirs = socket.socketpair()
        send(ours, sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [])
        with theirs, suppress(ConnectionError):  # the sandbox then finds nobody at the other end
            socket.send_fds(self.control, [OPEN], [theirs.fileno()])
        return Sandbox(self.setup, ours)

    def close(self) -> None:
        """Close its sandboxes first."""
        with self.control, suppress(OSError):
            self.control.sendall(QUIT)
            if isinstance(sys.exception(), KeyboardInterrupt):
                self.control.settimeout(PATIENCE_SECONDS)
            self.control.recv(1)  # returns once it has tidied up
            self.process.wait()


class Sandbox:
    """The line to one fork of the warm process, which has one confined child at a time."""

    def __init__(self, setup: Setup, control: socket.socket) -> None:
        self.setup, self.control = setup, control

    def wait_until_ready(self) -> Ready:
        try:
            ready = msgspec.convert(receive(self.control), Ready)
        except (EOFError, ConnectionError):
            raise NoSandbox("its process did not start") from None
        if ready.problem:
            raise NoSandbox(ready.problem)
        return ready

    def fork(self) -> tuple[int, socket.socket]:
        """A confined child's process id, and a socket to it that does not block."""
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        with theirs:
            return self._ask(FORK, theirs.fileno()), ours

    def reap(self) -> int:
        return self._ask(REAP)

    def close(self) -> None:
        with self.control, suppress(OSError):
            self.control.shutdown(socket.SHUT_RDWR)  # also where a fork of this process has the line open

    def _ask(self, command: bytes, *descriptors: int) -> int:
        try:
            socket.send_fds(self.control, [command], descriptors)
            return int(receive(self.control))
        except (EOFError, ConnectionError):
            raise Disturbed from None


def _libraries() -> list[Path]:
    """The entries of sys.path that are Python's own or hold installed packages. A course's are neither."""
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    numpy = find_spec("numpy")
    installed = Path(numpy.origin or "").parents[1] if numpy else None
    return [
        entry
        for entry in map(Path, dict.fromkeys(sys.path))
        if entry.is_absolute() and entry.is_dir()
        if entry.resolve() == standard
        or entry == installed
        or entry.name in ("lib-dynload", "site-packages", "dist-packages")
    ]


def _resolved(paths: Sequence[Path]) -> list[str]:
    return [str(path.resolve()) for path in paths]
