"""A submission's files, read within the limits, with its archives opened in memory."""

import gzip
import io
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from optgrade.files import ESCAPING, Entry, is_clutter, label, zip_entries
from optgrade.model.results import Refusal, Status
from optkit.settings import Limits

Files = list[tuple[str, bytes]]
MB = 2**20
MAX_LISTED = 100_000  # names in an archive, clutter included: listing a million is slow in itself
DOCUMENT = re.compile(r"\.(docx|xlsx|pptx|od[tsp]|pages|npz|whl|jar)$", re.I)  # zips inside, but not archives


class Allowance:
    """Counts what has been read for one submission."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.files = self.bytes = 0

    def read(self, entries: Sequence[Entry]) -> Files:
        entries = _without_environments(entries)
        self.count(len(entries), sum(entry.size for entry in entries))
        for entry in entries:
            if entry.unsafe:
                raise Refusal(Status.UNSAFE, f"{entry.name} {entry.unsafe}. Hand in the notebook itself.")
            if entry.size > self.limits.file_mb * MB:
                raise _over(f"{entry.name} is larger than the limit of {self.limits.file_mb:g} MB for a file (file_mb)")
        return [(entry.name, _read(entry)) for entry in entries]

    def count(self, files: int, size: int) -> None:
        self.files, self.bytes = self.files + files, self.bytes + size
        if self.files > self.limits.archive_files:
            raise _over(f"It holds more than the limit of {self.limits.archive_files:g} files (archive_files)")
        if self.bytes > self.limits.archive_mb * MB:
            raise _over(f"Unpacked, it is larger than the limit of {self.limits.archive_mb:g} MB (archive_mb)")

    def unpack(self, files: Iterable[tuple[str, bytes]], depth: int = 1) -> Iterator[tuple[str, bytes]]:
        for name, data in files:
            is_zip = data.startswith(b"PK\x03\x04") or (name.lower().endswith(".zip") and data.startswith(b"PK"))
            is_tar = re.search(r"\.(tar|tgz|tar\.gz)$", name, re.I)
            if DOCUMENT.search(name) or not (is_zip or is_tar):
                yield name, data
                continue
            if depth > self.limits.archive_depth:
                raise _over(f"Its archives nest deeper than the limit of {self.limits.archive_depth:g} (archive_depth)")
            try:
                inner = self.read(self._zip(data) if is_zip else self._tar(data))
            except Refusal:
                raise
            except Exception as error:  # damaged archives fail in too many ways to list
                raise _unreadable(name, error) from None
            yield from self.unpack(((f"{name}/{member}", content) for member, content in inner), depth + 1)

    def _zip(self, data: bytes) -> list[Entry]:
        if data.count(b"PK\x01\x02") > MAX_LISTED:
            self.count(MAX_LISTED + int(self.limits.archive_files), 0)
        return list(zip_entries(zipfile.ZipFile(io.BytesIO(data))))

    def _tar(self, data: bytes) -> list[Entry]:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(int(self.limits.archive_mb * MB) + 1)
        entries = []
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for number, member in enumerate(archive, 1):
                Allowance(self.limits).count(number if number > MAX_LISTED else 0, len(data))
                name = label(member.name)
                unsafe = "points outside the archive" if ESCAPING.search(name) else ""
                unsafe = unsafe or ("" if member.isfile() or member.isdir() else "is a link")
                if unsafe or not (member.isdir() or is_clutter(name)):
                    content = memoryview(data)[member.offset_data : member.offset_data + member.size]
                    entries.append(Entry(name, member.size, partial(bytes, content), unsafe))
        return entries


def _without_environments(entries: Sequence[Entry]) -> list[Entry]:
    """A virtual environment that was zipped along is no part of the work, and nor are its links."""
    folders = tuple(entry.name.removesuffix("pyvenv.cfg") for entry in entries if entry.name.endswith("/pyvenv.cfg"))
    kept = []
    for entry in entries:
        if ESCAPING.search(entry.name) or not (entry.name.startswith(folders) or is_clutter(entry.name)):
            kept.append(entry)
    return kept


def _read(entry: Entry) -> bytes:
    try:
        return entry.read()
    except Exception as error:
        raise _unreadable(entry.name, error) from None


def _over(limit: str) -> Refusal:
    return Refusal(Status.TOO_LARGE, f"{limit}. Hand in only the notebook, with its outputs cleared.")


def _unreadable(name: str, error: Exception) -> Refusal:
    cause = "it needs a password" if "password" in str(error) else getattr(error, "strerror", None) or str(error)
    return Refusal(Status.UNREADABLE, f"{name} cannot be read ({cause[:100]}). Hand in the notebook itself.")
