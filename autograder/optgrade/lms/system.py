"""What has to be said about an LMS for the shared code to read and write its files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo
from zlib import error as BadDeflate
from zoneinfo import ZoneInfo

from optgrade.files import Entry, to_text
from optgrade.lms.names import grouped
from optgrade.lms.records import Match, RosterRow, UploadMark
from optgrade.lms.roster import Roster
from optgrade.lms.sheet import Sheet
from optgrade.model.submissions import Submission

UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, BadZipFile, BadDeflate)
SIDECAR_BYTES = 1 << 20
FILES_SAMPLED = 200

Feedback = dict[str, Callable[[], str | bytes]]  # by name in the archive


@dataclass(frozen=True)
class Context:
    """What reading a download needs to know of the course."""

    assignment: str
    holds_answers: Callable[[Entry], bool]
    zone: ZoneInfo
    is_student: Callable[[str], bool]  # whether an id or a name is known from a roster or from earlier work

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
        below = [entry for entry in self.entries if entry.name.startswith(f"{name}/")]
        return Folder(name, [replace(entry, name=entry.name.removeprefix(f"{name}/")) for entry in below])


@dataclass(frozen=True)
class LmsFile:
    """A file that the LMS wrote. The files of one attempt have equal submissions."""

    entry: Entry
    submission: Submission | None = None  # None if it is nobody's, or for another assignment
    name: str = ""  # as the student named it; empty for a sidecar


@dataclass(frozen=True)
class System:
    name: str
    find_files: Callable[[Folder, Context], Iterable[LmsFile]]  # those of a folder that are named in its way
    exports: tuple[Callable[[Sheet], Roster | None], ...] = ()  # each reads one kind of export, or gives None

    # Feedback. The flag says whether the roster is this LMS's own export.
    feedback: Callable[[UploadMark, Submission, bool], Feedback] | None = None
    feedback_advice: str = ""
    # Students with the same audience see the same file, which then has nothing personal in it.
    audience: Callable[[Match, Submission, bool], object] = lambda match, submission, own_roster: submission.id
    # Whether others see it too, who may not be known; None if there is no telling.
    is_group_work: Callable[[Match, Submission], bool | None] = lambda match, submission: False

    internal_ids: bool = False  # the download's ids mean nothing outside this LMS
    ids_exported: bool = True  # they are the first id of each row of its export
    ids_last: bool = True  # they name the same student in every assignment
    same_student: Callable[[Submission, RosterRow], bool] = lambda submission, row: True  # given equal ids
    joint_id: Callable[[Submission], object] = lambda submission: submission.id  # equal for each member's copy
    partial_attempts: bool = False  # an attempt may hold only the files that changed
    one_mark_per_group: bool = False  # importing one member's mark gives it to all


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
