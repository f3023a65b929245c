"""A folder of generated files. optgrade replaces and deletes only what it wrote, and changes the files as one set.

    with Outputs(folder) as outputs:
        outputs.write("grades.csv", text)
        if not outputs.keep("feedback/ann.html", made_from):
            outputs.write("feedback/ann.html", render(), made_from)
        commit(outputs)

Nothing changes before `commit`, which also deletes the files of earlier runs that were neither written nor kept.
Two writers of one folder must take turns.
"""

import hashlib
import os
import shutil
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

import msgspec

from optgrade.errors import UserError
from optgrade.files import ESCAPING, write_atomically

RECORD = ".optgrade-files.json"
DRAFTS = ".optgrade-drafts"
LISTED = 10


class Written(msgspec.Struct, frozen=True, array_like=True):
    """A file that optgrade wrote."""

    digests: tuple[str, ...]  # of its content; while it is being replaced, of both the old and the new
    size: int = -1
    made_from: str = ""


class Outputs:
    def __init__(
        self, folder: Path, *, within: tuple[str, ...] = ("",), unrecorded: Callable[[], Iterable[str]] = tuple
    ) -> None:
        """`within` lists the beginnings of the names that this run is in charge of: other files of ours stay.

        `unrecorded` is asked if the folder has no record, and names the files that optgrade 1.0 wrote in it.
        """
        self.folder = folder
        self._before = self._read_record(unrecorded)
        self._after = {name: file for name, file in self._before.items() if not name.startswith(within)}
        self._drafts: dict[str, Path] = {}
        self._new_folders = [path for path in (folder, *folder.parents) if not path.exists()]

    def __enter__(self) -> Self:
        shutil.rmtree(self.folder / DRAFTS, ignore_errors=True)  # left by a run that was killed
        (self.folder / DRAFTS).mkdir(parents=True)
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self.folder / DRAFTS, ignore_errors=True)
        for path in self._new_folders:
            with suppress(OSError):  # it has files now
                path.rmdir()

    def keep(self, name: str, made_from: str | None = None) -> bool:
        """Keeps a file of ours without reading it. False if it is missing, or was made from something else."""
        file = self._before.get(name)
        if file is None or made_from not in (None, file.made_from):
            return False
        with suppress(OSError):
            if (self.folder / name).stat().st_size == file.size or made_from is None:
                self._after[name] = file
        return name in self._after

    def write(self, name: str, content: str | bytes, made_from: str = "") -> None:
        with self.open(name, made_from) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)

    @contextmanager
    def open(self, name: str, made_from: str = "") -> Iterator[BinaryIO]:
        draft = self._drafts.setdefault(name, self.folder / DRAFTS / str(len(self._drafts)))
        with draft.open("wb") as file:
            yield file
        self._after[name] = Written((_digest(draft),), draft.stat().st_size, made_from)

    def path(self, name: str) -> Path:
        """Where a file that was written or kept can be read before the commit."""
        return self._drafts.get(name, self.folder / name)

    def _read_record(self, unrecorded: Callable[[], Iterable[str]]) -> dict[str, Written]:
        try:
            record = msgspec.json.decode((self.folder / RECORD).read_bytes(), type=dict[str, Written])
        except FileNotFoundError:
            names = [name for name in unrecorded() if (self.folder / name).is_file()]
            record = {name: Written((_digest(self.folder / name),)) for name in names}
        except msgspec.DecodeError:  # after a merge, perhaps; then only files that need no change count as ours
            record = {}
        return {name: file for name, file in record.items() if not ESCAPING.search(name)}

    def _plan(self) -> tuple[list[str], list[str]]:
        """The names of the files to replace or delete, and a line for each file that is in the way."""
        changes, obstacles = [], []
        for name in [*self._drafts, *sorted(self._before.keys() - self._after.keys())]:
            path = self.folder / name
            if not os.path.lexists(path):
                changes += [name] if name in self._drafts else []
                above = next(parent for parent in path.parents if os.path.lexists(parent))
                obstacles += [] if above.is_dir() else [f"{above} is not a folder"]
                continue
            found = _digest(path)
            if name in self._drafts and found in self._after[name].digests:
                continue
            if name not in self._before:
                obstacles.append(f"{path} was not written by optgrade")
            elif found not in self._before[name].digests:
                obstacles.append(f"{path} was changed after optgrade wrote it")
            changes.append(name)
        return changes, obstacles

    def _apply(self, changes: list[str]) -> None:
        if changes:  # if we are killed from here on, the next run knows both contents as ours, and neither as current
            meanwhile = dict(self._before)
            for name in changes:
                files = [record[name] for record in (self._before, self._after) if name in record]
                meanwhile[name] = Written(tuple(digest for file in files for digest in file.digests))
            self._write_record(meanwhile)
        for name in sorted(changes, key=lambda name: name in self._drafts):  # deletions first: ann may be Ann now
            path = self.folder / name
            if name in self._drafts:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._drafts[name].replace(path)
            else:
                path.unlink()
                with suppress(OSError):  # it has other files
                    path.parent.rmdir()
        if changes or self._after != self._before or not (self.folder / RECORD).exists():
            self._write_record(self._after)

    def _write_record(self, record: dict[str, Written]) -> None:
        lines = [msgspec.json.encode({name: record[name]})[1:-1] for name in sorted(record)]  # one a line, for git
        write_atomically(self.folder / RECORD, b"{\n" + b",\n".join(lines) + b"\n}\n")


def check(*folders: Outputs) -> None:
    """Refuses as `commit` would, and changes nothing."""
    _refuse([obstacle for outputs in folders for obstacle in outputs._plan()[1]])


def commit(*folders: Outputs) -> list[Path]:
    """Changes all of the folders or none. Returns the files that were written or deleted."""
    plans = {outputs: outputs._plan() for outputs in folders}
    _refuse([obstacle for _, obstacles in plans.values() for obstacle in obstacles])
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        for outputs, (changes, _) in plans.items():
            outputs._apply(changes)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return [outputs.folder / name for outputs, (changes, _) in plans.items() for name in changes]


def _refuse(obstacles: list[str]) -> None:
    if lines := list(dict.fromkeys(obstacles)):
        more = [f"and {len(lines) - LISTED} more"] if len(lines) > LISTED else []
        listed = "\n  ".join(["Nothing was changed, as these files would be lost:", *lines[:LISTED], *more])
        raise UserError(f"{listed}\nMove them away or delete them, and run the command again.")


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "not a file"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
