"""The folder that a student's code runs in."""

import os
from collections.abc import Mapping
from pathlib import Path

from optgrade import temporary

LONG_AGO = 10**18  # nanoseconds: in 2001


class Home:
    """Has the assignment's files in `given`, and links to them in `scratch`, which becomes the working folder."""

    def __init__(self, path: Path, data: Mapping[str, bytes]) -> None:
        self.path, self.scratch = path, path / "scratch"
        os.umask(0o022)
        self.scratch.mkdir(parents=True)
        (path / "given").mkdir()
        for name, content in data.items():
            (path / "given" / name).parent.mkdir(parents=True, exist_ok=True)
            (path / "given" / name).write_bytes(content)
        self.given = {each.name for each in (path / "given").iterdir()}
        os.chdir(self.scratch)
        self.clear_scratch()

    def clear_scratch(self) -> None:
        """Leaves only links to the assignment's files."""
        if is_untouched(str(self.scratch)):
            return
        temporary.remove(*self.scratch.iterdir())
        for name in self.given:
            (self.scratch / name).symlink_to(f"../given/{name}")
        os.utime(self.scratch, ns=(LONG_AGO, LONG_AGO))


def is_untouched(scratch: str) -> bool:
    """Whether no name in it has been made or removed. That dates the folder, and student code can set no date."""
    return os.stat(scratch).st_mtime_ns == LONG_AGO  # noqa: PTH116  (it is asked after every case)
