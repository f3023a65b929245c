"""grading.yml. A mistake in it is reported with its key and the remedy."""

import dataclasses
import graphlib
import re
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct, structs
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.files import to_text
from optgrade.model.exercises import read_exercises, read_rubrics
from optgrade.model.rubric import Rubric
from optgrade.model.section import (
    FILE,
    Section,
    parse_count,
    parse_flag,
    parse_number,
    parse_percent,
    parse_positive,
    plain_key,
)
from optkit.settings import Exercise, Limits

FORMAT = 1
SHIPPED_SEED = "example-seed-draw-your-own"
MAX_BYTES = 1_000_000
TOP_KEYS = (
    *("format", "term", "start", "seed", "timezone", "late", "limits"),
    *("slip_days", "drop_lowest", "lms", "assignments"),
)
ASSIGNMENT_KEYS = (
    *("title", "due", "due_by_section", "weight", "late", "limits", "lms_id"),
    *("data", "requirements", "exercises"),
)


class Late(Struct, frozen=True):
    grace_minutes: float = 0
    percent_per_day: float = 0
    max_percent: float = 100
    by_lms: bool = False  # the LMS applies its own late policy, so none is applied here


class Lms(Struct, frozen=True):
    kind: str
    url: str
    course: int


class Settings(Struct, frozen=True):
    """One assignment's entry."""

    name: str
    title: str
    due: datetime | None
    data: tuple[str, ...]
    exercises: dict[str, Exercise]
    requirements: tuple[str, ...] = ()
    due_by_section: dict[str, datetime] = {}
    weight: float | None = None  # in the term's total; without one, an assignment weighs its points
    late: Late = Late()
    limits: Limits = Limits()
    lms_id: int | None = None
    rubrics: dict[str, Rubric] = {}  # what marking by hand starts from

    @property
    def points(self) -> dict[str, float]:
        return {name: exercise.points for name, exercise in self.exercises.items()}

    def marking_order(self) -> list[str]:
        """Each exercise after those that it builds on."""
        graph = {name: exercise.builds_on for name, exercise in self.exercises.items()}
        return list(graphlib.TopologicalSorter(graph).static_order())


class Config(Struct, frozen=True):
    term: str
    start: datetime
    seed: str
    zone: ZoneInfo
    late: Late
    limits: Limits
    assignments: dict[str, Settings]
    slip_days: int = 0  # late days that each student has free in the term
    drop_lowest: int = 0
    lms: Lms | None = None


def read_text(course: Path) -> str:
    path = course / FILE
    if not path.is_file():
        raise UserError(f"There is no {FILE} in {course}. Run this in a course folder, or name one with --course.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{FILE} is over the limit of {MAX_BYTES:,} bytes.")
    return to_text(path.read_bytes()).replace("\xa0", " ").expandtabs(2)


def parse_config(text: str) -> Config:
    try:
        document = YAML(typ="base").load(text)  # every value stays text: a seed of 007 is not 7
    except (YAMLError, RecursionError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or "this is not YAML"
        raise UserError(f"{FILE}{line}: {cause}. Check the indentation, and the space after each colon.") from None
    top = Section(document, "", TOP_KEYS)
    if top.value("format", parse_number, float(FORMAT)) != FORMAT:
        top.fail("format", f"this optgrade reads format {FORMAT}. Upgrade optgrade to read this file")
    zone = top.value("timezone", _zone, ZoneInfo("UTC"))
    late, limits = _late(top, Late()), _limits(top, Limits())
    listed = top.section("assignments")
    if "assignments" not in top.items:
        top.fail("assignments", "is missing. Add `assignments:`, and list them below it")
    assignments = {name: _assignment(listed, name, zone, late, limits) for name in listed.items}
    unweighted = [name for name, settings in assignments.items() if settings.weight is None]
    if 0 < len(unweighted) < len(assignments):
        listed.fail(f"{unweighted[0]}.weight", "is missing. Give every assignment a weight, or none")
    return Config(
        term=top.value("term", str),
        start=top.value("start", lambda text: parse_date(text, zone)),
        seed=top.value("seed", str),
        zone=zone,
        late=late,
        limits=limits,
        assignments=assignments,
        slip_days=top.value("slip_days", parse_count, 0),
        drop_lowest=top.value("drop_lowest", parse_count, 0),
        lms=_lms(top),
    )


def _late(parent: Section, defaults: Late) -> Late:
    late = parent.section("late", Late.__struct_fields__)
    parsers = {"grace_minutes": parse_number, "by_lms": parse_flag}
    return structs.replace(defaults, **{key: late.value(key, parsers.get(key, parse_percent)) for key in late.items})


def _limits(parent: Section, defaults: Limits) -> Limits:
    limits = parent.section("limits", Limits.__dataclass_fields__)
    given = {key: limits.value(key, parse_number if key == "search_cases" else parse_positive) for key in limits.items}
    return dataclasses.replace(defaults, **given)


def _lms(top: Section) -> Lms | None:
    lms = top.section("lms", Lms.__struct_fields__)
    if not lms.items:
        return None
    return Lms(lms.value("kind", str.lower), lms.value("url", str), lms.value("course", parse_count))


def _assignment(assignments: Section, name: str, zone: ZoneInfo, late: Late, limits: Limits) -> Settings:
    def date(text: str) -> datetime:
        return parse_date(text, zone)

    entry = assignments.section(name, ASSIGNMENT_KEYS)
    listed, sections = entry.section("exercises"), entry.section("due_by_section")
    if not re.fullmatch(r"\w[\w-]*", name):
        assignments.fail(name, "name it after its folder in solutions/, in letters, digits, _ and -")
    if not listed.items:
        entry.fail("exercises", "add at least one, such as `mean: {points: 10}`")
    settings = Settings(
        name=name,
        title=entry.value("title", str, name),
        due=entry.optional("due", date),
        data=entry.names("data"),
        exercises=read_exercises(listed),
        requirements=entry.names("requirements"),
        due_by_section={section: sections.value(section, date) for section in sections.items},
        weight=entry.optional("weight", lambda text: parse_number(text.removesuffix("%").strip())),
        late=_late(entry, late),
        limits=_limits(entry, limits),
        lms_id=entry.optional("lms_id", parse_count),
        rubrics=read_rubrics(listed),
    )
    try:
        settings.marking_order()
    except graphlib.CycleError as error:
        entry.fail("exercises", f"builds_on goes in a circle ({' -> '.join(error.args[1])}). Take one link out")
    return settings


def _zone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        for name in available_timezones():
            if plain_key(name) == plain_key(text):
                return ZoneInfo(name)
        raise ValueError(f"{text!r} is no time zone. Use a name such as Europe/Zurich or America/New_York") from None
