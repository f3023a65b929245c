"""What a sandboxed process has used, as seen from outside it."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import psutil

from optgrade.sandbox.home import is_untouched

MAX_FILES = 200
IDLE = (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
OWN_DESCRIPTORS = 4  # the three standard ones, and the wire


def is_idle(process: psutil.Process) -> bool:
    """Whether every thread is waiting for something other than a turn on the CPU."""
    threads = process.threads() if process.num_threads() > 1 else []
    with suppress(psutil.NoSuchProcess):  # one has just ended, so it was running
        return all(each.status() in IDLE for each in (process, *(psutil.Process(thread.id) for thread in threads)))
    return False


def fills_scratch(scratch: str, pid: int, limit: float) -> bool:
    """Whether the folder holds more bytes than the limit, counting files that are open but have no name."""
    try:
        if is_untouched(scratch):
            return False
        size, count, pending = _unlinked_bytes(pid), 0, [scratch]
        while pending and size <= limit and count <= MAX_FILES:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    count += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    elif not entry.is_symlink():
                        size += entry.stat().st_size
                    if count > MAX_FILES:
                        break
    except OSError as error:
        return not isinstance(error, FileNotFoundError)  # what cannot be measured is too much
    return size > limit or count > MAX_FILES


def _unlinked_bytes(pid: int) -> int:
    sizes = {}
    with suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            if int(descriptor.name) >= OWN_DESCRIPTORS:
                with suppress(OSError):
                    file = descriptor.stat()
                    sizes[file.st_ino] = file.st_size if stat.S_ISREG(file.st_mode) and not file.st_nlink else 0
    return sum(sizes.values())
