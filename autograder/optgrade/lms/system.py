"""What has to be said about an LMS for the shared code to read and write its files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo
from zlib import error as BadDeflate
from zoneinfo import ZoneInfo

from optgrade.files import Entry, to_text
from optgrade.lms.names import grouped
from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import Roster
from optgrade.lms.sheet import Sheet
from optgrade.model.submissions import Submission

UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, BadZipFile, BadDeflate)
SIDECAR_BYTES = 1 << 20
FILES_SAMPLED = 200

Feedback = dict[str, Callable[[], str | bytes]]  # by name in the archive


@dataclass(frozen=True)
class Context:
    assignment: str
    holds_answers: Callable[[Entry], bool]
    zone: ZoneInfo

    def is_work(self, entries: list[Entry]) -> bool:
        """Whether there may be answers among the files. A zip is not opened to find out."""
        safe = [entry for entry in entries if not entry.unsafe][:FILES_SAMPLED]
        return any(is_zip(entry.name) or self.holds_answers(entry) for entry in safe)


@dataclass(frozen=True)
class Folder:
    """A folder or a zip, with all the files below it."""

    name: str
    entries: list[Entry]

    def items(self) -> dict[str, list[Entry]]:
        """The files under each name at the top."""
        return grouped((entry.name.partition("/")[0], entry) for entry in self.entries)

    def inside(self, name: str) -> "Folder":
        below = (entry for entry in self.entries if entry.name.startswith(f"{name}/"))
        return Folder(name, [replace(entry, name=entry.name[len(name) + 1 :]) for entry in below])


@dataclass(frozen=True)
class Claim:
    """A file that the LMS wrote. The files of one attempt have equal submissions."""

    entry: Entry
    submission: Submission | None = None  # None if it is nobody's, or for another assignment
    name: str = ""  # as the student named it; empty for a sidecar


@dataclass(frozen=True)
class System:
    name: str
    claims: Callable[[Folder, Context], Iterable[Claim]]
    exports: tuple[Callable[[Sheet], Roster | None], ...] = ()
    # One student's files, given whether the roster is this LMS's own export.
    feedback: Callable[[UploadMark, Submission, bool], Feedback] | None = None
    feedback_advice: str = ""
    internal_ids: bool = False  # the download's ids mean nothing outside this LMS
    ids_exported: bool = True  # they are the first id of each row of its export
    confirms: Callable[[Submission, RosterRow], bool] = lambda submission, row: True  # that equal ids are one student
    ids_last: bool = True  # they name the same student in every assignment
    partial_attempts: bool = False  # an attempt may hold only the files that changed


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def sidecar_text(entry: Entry) -> str:
    try:
        return "" if entry.unsafe or entry.size > SIDECAR_BYTES else to_text(entry.read())
    except UNREADABLE:
        return ""


def write_zip(files: Feedback, file: BinaryIO) -> None:
    """One file in memory at a time, and no clock: the same feedback gives the same bytes."""
    with ZipFile(file, "w") as archive:
        for name in sorted(files):
            info = ZipInfo(name)
            info.external_attr = 0o644 << 16
            content = files[name]()
            data = content.encode(errors="replace") if isinstance(content, str) else content
            archive.writestr(info, data, ZIP_DEFLATED)
