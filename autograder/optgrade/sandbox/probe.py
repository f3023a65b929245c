"""Run inside the sandbox before any student code, to see that it holds."""

import os
import socket
from contextlib import suppress
from pathlib import Path


def probe(secrets: list[str]) -> list[str]:
    """What went as it must not."""
    faults = []
    for secret in map(Path, secrets):
        with suppress(OSError):
            next(secret.iterdir(), None) if secret.is_dir() else secret.open("rb").close()
            faults.append(f"student code could read {secret} (keep it out of the folders of libraries)")
    for family in (socket.AF_INET, socket.AF_UNIX):
        with suppress(OSError):
            socket.socket(family).close()
            faults.append("student code could open a socket")
    with suppress(OSError):
        if not os.fork():
            os._exit(0)
        faults.append("student code could start a process")
    try:
        import colorsys  # noqa: F401  (any module that has not been loaded yet)

        import numpy.rec  # noqa: F401
    except ImportError as error:
        faults.append(f"right answers could not import their libraries ({error})")
    return faults
