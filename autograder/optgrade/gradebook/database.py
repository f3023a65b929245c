"""Opening a gradebook's file: making it, telling it from other files, and bringing it up to date."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from optgrade.errors import UserError
from optgrade.gradebook import format_1
from optgrade.gradebook.schema import FORMAT, create_tables
from optgrade.gradebook.store import Gradebook

FILE = "gradebook.db"
WAIT_SECONDS = 600  # for another writer
# For each old format, the step to a later one. It gets the gradebook and a copy of what that was.
MIGRATIONS: dict[int, Callable[[Gradebook, sqlite3.Connection], None]] = {1: format_1.convert}


@contextmanager
def open_gradebook(folder: Path, *, create: bool = False, dry_run: bool = False) -> Iterator[Gradebook]:
    """The block is one transaction, which other writers wait for. A dry run works on a temporary copy."""
    path = folder / FILE
    if not path.exists() and not create:
        raise UserError(f"There is no gradebook in {folder}. Grade a download first, or name its folder with --out.")
    with _explained(path), _connected(path, dry_run) as db:
        book = Gradebook(db)
        copies = []
        try:
            with book.transaction():
                while (version := _format(db, path)) != FORMAT:
                    if not dry_run:
                        copies.append(_keep_copy(path, version))
                    with closing(_connect(path if dry_run else copies[-1])) as old:
                        MIGRATIONS[version](book, old)
                yield book
        except BaseException:
            if copies and _format(db, path) != FORMAT:  # the migration was undone with the rest
                copies[0].unlink()
            raise


@contextmanager
def snapshot(folder: Path) -> Iterator[Gradebook]:
    """For reading a gradebook that has been opened before, without waiting for writers. Empty if there is none."""
    path = folder / FILE
    exists = path.exists() and path.stat().st_size > 0
    with _explained(path), closing(_connect(path if exists else ":memory:")) as db:
        if not exists:
            create_tables(db)
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        yield Gradebook(db)


@contextmanager
def read_only(path: Path) -> Iterator[tuple[sqlite3.Connection, int]]:
    """A gradebook as it is, and its format."""
    with _explained(path), closing(_connect(path)) as db:
        yield db, _format(db, path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT:
            raise UserError(f"{path} is damaged: {error}. Restore it from a backup.") from error
        raise UserError(f"{path}: {error}. What was stored is safe; once that is put right, run this again.") from error


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)


@contextmanager
def _connected(path: Path, dry_run: bool) -> Iterator[sqlite3.Connection]:
    if dry_run:
        with closing(_connect("")) as db:
            if path.exists():
                with read_only(path) as (original, _):
                    original.backup(db)
            else:
                create_tables(db)
            yield db
        return
    made = _create(path)
    if path.stat().st_size == 0:  # SQLite would take it for a new one
        raise _empty(path)
    with closing(_connect(path)) as db:
        try:
            yield db
        except BaseException:
            if made and not Gradebook(db).assignments():
                _remove(made)
            raise


def _create(path: Path) -> list[Path]:
    """Makes an empty gradebook, unless there is one. Returns the file and the folders that it made."""
    if path.exists():
        return []
    made = [path, *(folder for folder in path.parents if not folder.exists())]
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(_connect(":memory:")) as db:
        create_tables(db)
        content = db.serialize()
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:  # another run was quicker
        return []
    except OSError:
        _remove(made)
        raise
    return made


def _remove(made: list[Path]) -> None:
    file, *folders = made
    with suppress(OSError):
        file.unlink()
        for folder in folders:
            folder.rmdir()


def _empty(path: Path) -> UserError:
    return UserError(f"{path} is empty. Restore it from a backup, or move it away to start a new gradebook.")


def _format(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if not tables:
        raise _empty(path)
    if version < 1 or not {"settings", "submissions", "results", "reported"} <= tables:
        raise UserError(f"{path} is not a gradebook of optgrade's, but another program's file. Use another --out.")
    if version > FORMAT:
        raise UserError(f"{path} has format {version}, and this optgrade reads up to {FORMAT}. Upgrade optgrade.")
    return version


def _keep_copy(path: Path, version: int) -> Path:
    kept = path.with_name(f"gradebook-format-{version}.db")
    number = 1
    while kept.exists():
        number += 1
        kept = path.with_name(f"gradebook-format-{version}-{number}.db")
    with closing(_connect(path)) as original, closing(_connect(kept)) as copy:
        original.backup(copy)
    return kept
