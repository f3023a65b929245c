"""Every output file, derived from the gradebook one student at a time."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec import msgpack

from optgrade import lms
from optgrade.files import remove_drafts, replacing, write_atomically
from optgrade.gradebook.register import Register
from optgrade.gradebook.store import Gradebook
from optgrade.model.results import Result, Standing
from optgrade.pages import feedback as pages
from optgrade.pages.overview import Overview
from optgrade.pages.sheet import Sheet

STAMP = "<!doctype html><!--optgrade "


@dataclass
class Published:
    overview: Overview
    moves: list[str] = field(default_factory=list)
    upload_notes: list[str] = field(default_factory=list)


def publish(book: Gradebook, folder: Path | None, *, public_pages: bool = False) -> Published:
    """Without a folder, only finds what would be written. Writers take turns, so the last one has it all."""
    with book.locked():
        register = Register(book)
        policy = register.policy
        published = Published(Overview(policy, register.loose_ends()))
        book.set("times", register.times)
        sheet, reported, marks = Sheet(policy), book.reported(), []
        for seat in register.seats:
            standing = register.standing(seat)
            published.overview.add(standing)
            sheet.add(standing)
            submission = register.submission(seat)
            now = (submission.result if submission else None, standing.total)
            if (before := reported.get(seat.student)) != now:
                published.moves += _move(book, before, standing) if before else []
                book.set_reported(seat.student, *now)
            if folder:
                _write_pages(folder, register, standing, public_pages)
                page = partial((folder / "feedback" / pages.file_name(seat.student)).read_text, "utf-8")
                marks.append(lms.UploadMark(seat, standing.total, page, partial(_text, register, seat)))
        if folder:
            write_atomically(folder / "grades.csv", sheet.text())
            write_atomically(folder / "report.html", published.overview.page())
            published.upload_notes = _write_uploads(folder / "upload", register, marks)
            _remove_stale_pages(folder, {pages.file_name(seat.student) for seat in register.seats})
    return published


def _text(register: Register, seat: lms.Match) -> str:
    return pages.feedback_text(register.standing(seat), register.policy)


def _move(book: Gradebook, before: tuple[int | None, float | None], standing: Standing) -> list[str]:
    old = book.result(before[0]) if before[0] else None
    changes = list(_changed_checks(old, standing.result)) if old else []
    if before[1] == standing.total and not changes:
        return []
    was, now = ("no mark" if total is None else f"{total:g}" for total in (before[1], standing.total))
    if not changes and old and old.total == standing.result.total:
        changes = ["an override" if standing.overridden else "a change of deadline, penalty or override"]
    return [f"{standing.label}: {was} → {now}" + "".join(f"\n    {change}" for change in changes)]


def _changed_checks(old: Result, new: Result) -> Iterator[str]:
    earlier = {exercise.name: exercise for exercise in old.exercises}
    for exercise in new.exercises:
        if (was := earlier.get(exercise.name)) and was.score != exercise.score:
            failed_before, failed = ({(c.title, c.passed, c.cases) for c in e.failed_checks} for e in (was, exercise))
            titles = sorted({title for title, *_ in failed_before ^ failed})
            more = f" and {len(titles) - 2} more" if len(titles) > 2 else ""
            on = f", on {'; '.join(map(repr, titles[:2]))}{more}" if titles else ""
            yield f"{exercise.name} {was.score:g} → {exercise.score:g}{on}"


def _write_pages(folder: Path, register: Register, standing: Standing, public: bool) -> None:
    renderers: dict[str, Callable[..., str]] = {"feedback": pages.feedback}
    renderers |= {"code": pages.code} if standing.result.code else {}
    renderers |= {"public": pages.public_feedback} if public else {}
    # A page names what it was made from, so one that is current is not made again.
    made_from = hashlib.sha256(msgpack.encode([standing, register.policy, pages.version()])).hexdigest()[:24]
    head = f"{STAMP}{made_from}-->\n"
    for subfolder, render in renderers.items():
        path = folder / subfolder / pages.file_name(standing.student)
        if not _starts_with(path, head):
            write_atomically(path, head + render(standing, register.policy))


def _starts_with(path: Path, text: str) -> bool:
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(len(text)) == text.encode()
    except FileNotFoundError:
        return False


def _remove_stale_pages(folder: Path, current: set[str]) -> None:
    """Pages of ours for students who go by another id now, as when a roster splits a group."""
    for subfolder in ("feedback", "code", "public", "upload", "."):
        remove_drafts(folder / subfolder)
        for path in (folder / subfolder).glob("*.html"):
            if path.name not in current and _starts_with(path, STAMP):
                path.unlink()


def _write_uploads(folder: Path, register: Register, marks: list[lms.UploadMark]) -> list[str]:
    book, policy = register.book, register.policy
    uploads = lms.build_uploads(
        register.roster,
        marks,
        assignment=policy.assignment,
        title=policy.title,
        out_of=policy.out_of,
        column=book.setting("column", str),
    )
    for name, write in uploads.files.items():
        with replacing(folder / name) as file:
            write(file)
    for name in set(book.setting("uploads", list[str]) or []) - uploads.files.keys():
        (folder / Path(name).name).unlink(missing_ok=True)  # or someone would upload old marks
    book.set("uploads", sorted(uploads.files))
    return uploads.notes
