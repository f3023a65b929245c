"""Private temporary folders. Those that a killed process left behind are removed by the next one."""

import os
import socket
import subprocess
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil


@cache
def _prefix() -> str:
    """Machines and containers may share a folder, and each has process ids of its own."""
    namespace = Path("/proc/self/ns/pid")
    place = f"{socket.gethostname()} {namespace.readlink() if namespace.is_symlink() else ''}"
    return f"optgrade-{zlib.crc32(place.encode()):08x}-"


def private_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=f"{_prefix()}{os.getpid()}-", ignore_cleanup_errors=True)


def remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_prefix()}*-*"):
        owner = folder.name.removeprefix(_prefix()).partition("-")[0]
        with suppress(OSError, subprocess.CalledProcessError):
            if owner.isdigit() and not _is_running(int(owner)) and folder.lstat().st_uid == os.geteuid():
                remove(folder)


def _is_running(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def remove(*paths: Path) -> None:
    # Unlike shutil.rmtree, these cope with any depth and any mode that a student's code may have left.
    if folders := [path for path in paths if path.is_dir() and not path.is_symlink()]:
        subprocess.run(["chmod", "-R", "u+rwx", *folders], check=False, stderr=subprocess.DEVNULL)
        subprocess.run(["rm", "-rf", *folders], check=True)
    for path in paths:
        path.unlink(missing_ok=True)
