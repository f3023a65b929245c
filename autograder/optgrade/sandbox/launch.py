"""Starting the warm process. Nothing slow is imported here, so that it starts early."""

import os
import socket
import struct
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import msgspec

from optgrade.errors import UserError
from optgrade.sandbox.setup import FORK, REAP, Ready, Setup, receive, send

TICK = 0.05
WAYS_OUT = (
    "Grade on Linux 5.13 or later (on Windows, in WSL2) or as root in a container. For code that you trust, "
    "--no-sandbox keeps the separate process and its time limits, and nothing else."
)
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


class NoSandbox(UserError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Refusing to grade, as student code cannot be confined: {cause}. {WAYS_OUT}")


class WarmProcess:
    """Starts at once, and warms up while the caller does its own imports."""

    def __init__(
        self, *, confined: bool, memory_mb: float, imports: list[str], data: dict[str, bytes], secrets: Sequence[Path]
    ) -> None:
        if confined and sys.platform != "linux":
            raise NoSandbox("this system is not Linux")
        libraries = _libraries()
        self.setup = Setup(confined, memory_mb, imports, data, _resolved(libraries), _resolved(secrets))
        inherited = {key: value for key, value in os.environ.items() if key.startswith(("LD_LIBRARY", "OPENBLAS"))}
        environment = inherited | ONE_THREAD | {"PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1", "PYTHONUTF8": "1"}
        environment["TMPDIR"] = tempfile.gettempdir()
        # With -S no .pth file is read, so an editable install cannot put the course on the path.
        path = [*map(str, libraries), str(Path(__file__).parents[2])]
        start = f"import sys; sys.path[:] = {path!r}; from optgrade.sandbox.warm import main; main()"
        self.control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-S", "-P", "-c", start],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,  # so that it outlives a kill of the grader, long enough to clean up
            )
        send(self.control, self.setup)

    def wait_until_ready(self) -> Ready:
        try:
            ready = msgspec.convert(receive(self.control), Ready)
        except (EOFError, ConnectionError):
            raise NoSandbox("its process did not start") from None
        if ready.problem:
            raise NoSandbox(ready.problem)
        return ready

    def fork(self) -> tuple[int, socket.socket]:
        ours, theirs = socket.socketpair()
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            ours.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", 0, int(TICK * 1e6)))
        with theirs:
            socket.send_fds(self.control, [FORK], [theirs.fileno()])
        return receive(self.control), ours

    def reap(self) -> int:
        self.control.sendall(REAP)
        return int(receive(self.control))

    def close(self) -> None:
        self.control.close()
        self.process.wait()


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
