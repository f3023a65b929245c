"""Files in folders and zips as one kind of thing, and safe ways to write our own.

Nothing is ever extracted: an entry's name is only a label, so it cannot place a file on disk.
"""

import hashlib
import os
import re
import stat
import time
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

CLUTTER = re.compile(
    r"(^|/)(__MACOSX|__pycache__|site-packages|\.[^/.][^/]*|Thumbs\.db|desktop\.ini|~\$[^/]*)(/|$)", re.I
)
ESCAPING = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")


@dataclass(frozen=True)
class Entry:
    name: str  # relative, with "/" between its parts
    size: int
    read: Callable[[], bytes]
    unsafe: str = ""  # why it must not be read
    modified: float = 0  # as a timestamp; 0 if it is not known


def is_clutter(name: str) -> bool:
    """Left by an operating system or an editor: hidden files, checkpoints, caches."""
    return bool(CLUTTER.search(name))


def label(name: str) -> str:
    """A file's name in one spelling, whatever system wrote it."""
    text = name.encode(errors="surrogateescape").decode(errors="replace")
    return re.sub(r"^(\./)+", "", unicodedata.normalize("NFC", text).replace("\\", "/"))


def file_entry(path: Path, name: str) -> Entry:
    info = path.lstat()
    unsafe = "" if stat.S_ISREG(info.st_mode) else "is a link or a special file"
    return Entry(label(name), info.st_size, path.read_bytes, unsafe, info.st_mtime)


def folder_entries(folder: Path, prefix: str = "") -> Iterator[Entry]:
    """Every file below the folder, in name order, without clutter. Links are listed, never followed."""
    pending = [(folder, prefix)]
    while pending:
        path, name = pending.pop()
        if path is folder or (path.is_dir() and not path.is_symlink()):
            children = sorted((child for child in path.iterdir() if not is_clutter(child.name)), reverse=True)
            pending += [(child, f"{name}/{child.name}".lstrip("/")) for child in children]
        else:
            yield file_entry(path, name)


def zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    """Every file in the zip, without clutter. They can be read for as long as the zip is open."""
    for info in archive.infolist():
        name = label(info.filename)
        unsafe = ""
        if ESCAPING.search(name):
            unsafe = "points outside the archive"
        elif stat.S_ISLNK(info.external_attr >> 16):
            unsafe = "is a link"
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            unsafe = "is packed by a method that cannot be unpacked within a size limit (use a plain zip)"
        if unsafe or not (name.endswith("/") or is_clutter(name)):
            yield Entry(
                name,
                info.file_size,
                partial(_read_member, archive, info),
                unsafe,
                time.mktime((*info.date_time, 0, 0, -1)),
            )


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as member:
        return member.read(info.file_size + 1)  # a bare read() would inflate a member that lies about its size


def to_text(data: bytes) -> str:
    """A file as editors and spreadsheets save it. By rule, as guessing by statistics misreads UTF-8 mathematics."""
    return (data and UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup) or ""


@lru_cache(maxsize=1 << 14)  # the term's page asks for each student's once for every assignment
def safe_name(name: str) -> str:
    """The name as a file name. One that had to change gets a suffix, so that it stays its own."""
    safe = re.sub(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|]|^\.', "_", name).encode()[:180].decode(errors="ignore")
    return safe if safe == name and name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file so that a reader, or a crash, finds the old one or the new one and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Those that a killed run left. Nobody else may be writing to the folder."""
    for draft in folder.glob(".draft-*"):
        draft.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
