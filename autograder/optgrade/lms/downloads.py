"""Files, folders and zips in; each student's files out, whichever LMS named them."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile
from zoneinfo import ZoneInfo

from optgrade.errors import UserError
from optgrade.files import Entry, file_entry, folder_entries, is_clutter, label, zip_entries
from optgrade.lms.attempts import latest_attempts, one_per_id
from optgrade.lms.names import grouped, squashed
from optgrade.lms.plain import MOST_WRAPPERS, plain_class, student_id, zipped_class
from optgrade.lms.records import Download
from optgrade.lms.system import UNREADABLE, Context, Folder, is_zip
from optgrade.lms.systems import SYSTEMS
from optgrade.model.submissions import Submission

FEW = 8  # more sub-folders and zips than this are a class, not wrappers around downloads
INNER_ZIP_BYTES = 128 << 20  # a zip in a zip has to be held in memory
LONGEST_NAME = 1000  # a zip allows 65,535 characters, which would stall the patterns
MOST_ZIPS = 2  # one inside the other


@contextmanager
def read_downloads(
    paths: Sequence[Path],
    *,
    assignment: str,
    holds_answers: Callable[[Entry], bool],
    zone: ZoneInfo,
    ignore: Sequence[Path] = (),
    students: Iterable[str] = (),
    stored: Iterable[Submission] = (),
) -> Iterator[Download]:
    """Each student's latest attempt. The files can be read until the block ends.

    `students` are the ids and names that the gradebook knows, and `stored` its submissions for this assignment.
    """
    known = set(map(squashed, students))
    context = Context(assignment, holds_answers, zone, lambda name: squashed(name) in known)
    with ExitStack() as open_zips:
        reader = _Reader(context, open_zips, [path.resolve() for path in ignore])
        try:
            found = list(reader.read(list(dict.fromkeys(path.resolve() for path in paths))))
        except OSError as error:
            raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
        placed = [(label(str(place)), work) for place, download in found for work in download.submissions]
        strays = [name for _, download in found for name in download.strays]
        yield Download(one_per_id(placed, list(stored), context), strays)


@dataclass(frozen=True)
class _Reader:
    context: Context
    open_zips: ExitStack
    ignore: list[Path]

    def read(self, paths: list[Path]) -> Iterator[tuple[Path, Download]]:
        """What the paths hold, and where. Neighbours are read together, as a shell's `*` splits a download."""
        for parent, neighbours in grouped((path.parent, path) for path in paths).items():
            listed = {label(path.name): (path, list(self._entries(path))) for path in neighbours}
            together = Folder(parent.name, [entry for _, own in listed.values() for entry in own])
            rest = list(listed)
            if download := self._from_lms(together):
                yield parent, Download(download.submissions)
                rest = list(dict.fromkeys(name.partition("/")[0] for name in download.strays))
            loose = []
            for name in rest:
                path, entries = listed[name]
                if inner := self._read_container(path, Folder("", entries)):
                    yield from ((path, download) for download in inner)
                else:
                    loose += entries
            yield parent, plain_class(Folder(parent.name, loose), self.context)

    def _entries(self, path: Path) -> Iterator[Entry]:
        if not path.is_dir():
            yield file_entry(path, path.name)
            return
        inside = [ignored for ignored in self.ignore if path in ignored.parents]
        skipped = tuple(label(f"{ignored.relative_to(path.parent)}/") for ignored in inside)
        for entry in folder_entries(path, path.name):
            if not f"{entry.name}/".startswith(skipped):
                yield entry

    def _read_container(self, path: Path, listed: Folder) -> list[Download]:
        """Empty if the path is one student's file."""
        if path.is_dir():
            folder = listed.inside(label(path.name))
            return self._find(folder, path) or [plain_class(folder, self.context), self._empty_folders(path, folder)]
        if is_zip(path.name) and (archive := self._open(listed.entries[0], path)):
            if found := self._find(archive, None, zips=1):
                return found
            if download := zipped_class(archive, self.context):
                return [download]
        return []

    def _empty_folders(self, path: Path, folder: Folder) -> Download:
        """A sub-folder with no file in it is a student all the same."""
        taken = {id for name in folder.items() for id in (name, student_id(name))}
        ours = {place for ignored in self.ignore for place in (ignored, *ignored.parents)}
        names = (label(child.name) for child in path.iterdir() if child.is_dir() and child not in ours)
        return Download([(Submission(name, ""), []) for name in names if name not in taken and not is_clutter(name)])

    def _find(self, folder: Folder, path: Path | None, depth: int = 0, zips: int = 0) -> list[Download]:
        """The LMS downloads here or inside wrappers, and then what lies beside them. `path` is None in a zip."""
        if download := self._from_lms(folder):
            return [download]
        items = folder.items()
        containers = [name for name, own in items.items() if is_zip(name) or own[0].name != name]
        if len(containers) > FEW or depth > MOST_WRAPPERS:
            return []
        found = []
        for name in containers:
            place, first = path and path / name, items[name][0]
            if first.name != name:
                inner = self._find(folder.inside(name), place, depth + 1, zips)
            else:
                archive = self._open(first, place) if zips < MOST_ZIPS else None
                inner = self._find(archive, None, depth + 1, zips + 1) if archive else []
            if inner:
                found += inner
                del items[name]
        # One student of a plain class may have named a file as an LMS would.
        students = sum(len(download.submissions) for download in found)
        if not found or sum(map(self.context.is_work, items.values())) >= students:
            return []
        return [*found, Download([], [entry.name for own in items.values() for entry in own])]

    def _from_lms(self, folder: Folder) -> Download | None:
        plausible = Folder(folder.name, [entry for entry in folder.entries if len(entry.name) <= LONGEST_NAME])
        for system in SYSTEMS.values():
            files = list(system.find_files(plausible, self.context))
            if not any(file.submission for file in files):
                continue
            found = {file.entry.name for file in files}
            strays = Folder("", [entry for entry in folder.entries if entry.name not in found])
            others = strays.items()
            is_most = len({name.partition("/")[0] for name in found}) > len(others)
            if is_most or self._is_only_paperwork(others):
                return Download(latest_attempts(files, system, self.context), [each.name for each in strays.entries])
        return None

    def _is_only_paperwork(self, items: dict[str, list[Entry]]) -> bool:
        return len(items) <= FEW and not any(map(self.context.is_work, items.values()))

    def _open(self, entry: Entry, path: Path | None) -> Folder | None:
        """None if it cannot be opened: that is for whoever grades it to report."""
        on_disk = path is not None and path.is_file()
        if entry.unsafe or (entry.size > INNER_ZIP_BYTES and not on_disk):
            return None
        try:
            archive = ZipFile(path if path and on_disk else io.BytesIO(entry.read()))
        except UNREADABLE:
            return None
        return Folder(student_id(entry.name), list(zip_entries(self.open_zips.enter_context(archive))))
