"""Files that are dropped on the page, kept in a temporary folder until they are graded."""

import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO

from optgrade.errors import UserError
from optgrade.files import label
from optgrade.services.desk.tasks import Dropped
from optgrade.temporary import private_folder

ROSTER_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_folder = cache(private_folder)


def receive(files: Sequence[tuple[str, IO[bytes]]], column: str) -> Dropped:
    """A spreadsheet among them is the roster. The others keep their names, which say whose they are."""
    names = [PurePosixPath(label(name)).name for name, _ in files]
    rosters = [name for name in names if name.lower().endswith(ROSTER_SUFFIXES)]
    if len(rosters) > 1:
        raise UserError(f"{' and '.join(rosters[:2])} could each be the roster. Drop one at a time.")
    if len(set(names)) < len(names) or any(name in ("", "..") or "\0" in name for name in names):
        raise UserError("Each file needs a name of its own. Put them in folders, and drop a zip of those.")
    folder = Path(tempfile.mkdtemp(dir=_folder().name))
    for name, (_, content) in zip(names, files, strict=True):
        with (folder / name).open("wb") as file:
            shutil.copyfileobj(content, file)
    downloads = [folder / name for name in names if name not in rosters]
    return Dropped(folder, downloads, folder / rosters[0] if rosters else None, column.strip() or None)
