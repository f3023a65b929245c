"""Zips that have the same bytes whenever they have the same files."""

import io
import stat
import zipfile
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from optgrade.files import folder_entries

UNIX = 3


def zipped(contents: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(contents.items()):
            member = zipfile.ZipInfo(name)  # dated 1980
            member.create_system = UNIX
            member.external_attr = (stat.S_IFREG | (0o755 if content.startswith(b"#!") else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def source_of(package: str) -> dict[str, bytes]:
    """An installed package's modules, by the paths that make it importable from a folder."""
    entries = folder_entries(Path(str(files(package))), package)
    return {entry.name: entry.read() for entry in entries if entry.name.endswith(".py")}
