"""The warm process: imports the libraries once for a run, and is then forked for each worker's sandbox.

A fork inherits memory, so this process is never given solutions, checks, the seed or anyone's work.
"""

import os
import socket
import sys
import time
import warnings
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from optgrade import temporary
from optgrade.sandbox import box
from optgrade.sandbox.ahead import import_ahead
from optgrade.sandbox.home import Home
from optgrade.sandbox.setup import OPEN, QUIT, Ready, Setup, receive, send

IMPORTED_LATE = ("numpy.ma", "gzip")  # by np.median, np.unique and np.loadtxt, which would do so in every fork
CONFINING = ("py_landlock", "pyseccomp")  # by each sandbox, which the first submission would wait for


def main() -> None:
    """Serves the grader until it hangs up or dies, and then leaves nothing behind."""
    control = socket.socket(fileno=os.dup2(0, 3))
    os.dup2(1, 0)
    grader, command = os.getppid(), b""
    with suppress(EOFError, ConnectionError), temporary.private_folder() as private:
        command = _serve(control, Path(private).resolve())
    with suppress(ChildProcessError):
        while True:
            os.wait()
    patience = time.monotonic() + 1
    while command != QUIT and os.getppid() == grader and time.monotonic() < patience:
        time.sleep(0.01)  # it is being killed, and its own folders go too
    temporary.remove_abandoned()


def _serve(control: socket.socket, private: Path) -> bytes:
    """Returns the last command."""
    setup, problem = msgspec.convert(receive(control), Setup), ""
    try:
        Home(private, setup.data)
        _warm_up(setup)
    except Exception as error:
        problem = str(error) or repr(error)
    os.dup2(1, 2)
    while True:
        command, descriptors, *_ = socket.recv_fds(control, 1, 1)
        if command != OPEN:
            return command
        with socket.socket(fileno=descriptors[0]) as line:
            if problem:
                receive(line)
                send(line, Ready(problem=problem))
            elif not os.fork():
                try:
                    os.dup2(line.fileno(), control.fileno())  # so that it has one line, and not the others'
                    line.close()
                    box.serve(setup, control)
                finally:
                    os._exit(0)


def _warm_up(setup: Setup) -> None:
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    _remember_missing_modules()
    np.linalg.solve(square := np.eye(300), square @ square)  # BLAS sets its buffers aside at first use
    import_ahead([*setup.imports, *IMPORTED_LATE, *(CONFINING if setup.confined else ())], setup.warm_up)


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
