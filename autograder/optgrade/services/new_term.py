"""`optgrade new-term`: keeps the old term's course, draws a new seed, and shifts the dates."""

import secrets
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any

from optgrade.authoring import handout
from optgrade.authoring.term import current_pack, save_term
from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.files import safe_name
from optgrade.model import config, settings_text
from optgrade.model.config import Config
from optgrade.model.course import Course
from optgrade.model.section import FILE
from optgrade.outputs import check, commit

END_OF_DAY = time(23, 59, 59)  # what a date with no time is read as


@dataclass(frozen=True)
class NewTerm:
    config: Config
    archive: Path | None  # where the old term's course is kept; None if that term never began


def is_mid_term(course: Course) -> bool:
    """The term has begun, and a deadline is still to come."""
    now, current = datetime.now(UTC), course.config
    deadlines = [due for each in current.assignments.values() for due in (each.due, *each.due_by_section.values())]
    begun = _has_marks(course, current.term) or (current.seed != config.SHIPPED_SEED and current.start <= now)
    return begun and any(due and due > now for due in deadlines)


def is_unused(course: Course) -> bool:
    """The term has the example seed and no marks, so a new one may take its place and its name."""
    return course.config.seed == config.SHIPPED_SEED and not _has_marks(course, course.config.term)


def new_term(course: Course, name: str, start: str, confirm: Callable[[], object] = lambda: None) -> NewTerm:
    """`confirm` is called before a term that is still running is ended. It raises to stop that."""
    old, name, unused = course.config, name.strip(), is_unused(course)
    if not name or not name.isprintable():
        raise UserError("Give the term a name, such as 2027-autumn.")
    if name.casefold() == old.term.casefold() and not unused:
        raise UserError(f"{old.term} is the current term. Give the new one another name.")
    if _has_marks(course, name) or course.archive(name).exists():
        raise UserError(f"There has been a term {name}: see results/ and terms/. Give the new one another name.")
    archive = None if unused else course.archive(old.term)
    if archive and archive.exists():
        raise UserError(f"{old.term} would be kept in {archive}, which is taken. Move that folder away.")
    try:
        first_day = parse_date(start, old.zone)
    except ValueError as error:
        raise UserError(f"--start: {error}.") from None
    if is_mid_term(course):
        confirm()

    text = _settings_for(course, name, first_day)
    new = Course(course.root, text)
    packs = [current_pack(new, assignment, save=False) for assignment in old.assignments]
    with ExitStack() as stack:
        folders = [handout.stage(new, pack, stack) for pack in packs]
        check(*folders)  # all that can be refused has been by now
        if archive:
            _keep(course.root, archive)
        settings_text.save(course.root, text)
        for pack in packs:
            save_term(new, pack)
        commit(*folders)
    return NewTerm(new.config, archive)


def _has_marks(course: Course, term: str) -> bool:
    return (course.root / "results" / safe_name(term)).exists()


def _keep(root: Path, archive: Path) -> None:
    """All that grading the term's work again needs."""
    archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=archive.parent) as folder:
        draft = Path(folder, "course")
        for name in ("solutions", "data"):
            if (root / name).is_dir():
                shutil.copytree(root / name, draft / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        shutil.copy(root / FILE, draft)
        draft.rename(archive)


def _settings_for(course: Course, name: str, first_day: datetime) -> str:
    text = config.read_text(course.root)
    top = settings_text.top_nodes(text)
    shift = first_day.date() - course.config.start.date()
    values: dict[Any, str] = {
        top["term"]: settings_text.scalar(name),
        top["start"]: _spelt(first_day),
        top["seed"]: secrets.token_hex(16),
    }
    for key, entry in top["assignments"].value:
        settings, nodes = course.settings(key.value), settings_text.children(entry)
        if settings.due:
            values[nodes["due"]] = _spelt(settings.due, shift)
        for section, node in nodes["due_by_section"].value if settings.due_by_section else ():
            values[node] = _spelt(settings.due_by_section[section.value], shift)
    return settings_text.with_values(text, values)


def _spelt(moment: datetime, shift: timedelta = timedelta()) -> str:
    """As the clock on the wall shows it, so that 23:59 stays 23:59 when summer time begins."""
    moment += shift
    if moment.time() == END_OF_DAY:
        return f"{moment:%Y-%m-%d}"
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
