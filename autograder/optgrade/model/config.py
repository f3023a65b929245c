"""grading.yml. A mistake in it is reported with its key and the remedy."""

import graphlib
import re
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.files import to_text
from optgrade.model.exercises import read_exercises
from optgrade.model.section import FILE, Section, parse_number, parse_percent, parse_positive, plain_key
from optkit.settings import Exercise, Limits

FORMAT = 1
SHIPPED_SEED = "example-seed-draw-your-own"
MAX_BYTES = 1_000_000


class Late(Struct, frozen=True):
    grace_minutes: float = 0
    percent_per_day: float = 0
    max_percent: float = 100


class Settings(Struct, frozen=True):
    """One assignment's entry."""

    name: str
    title: str
    due: datetime | None
    data: tuple[str, ...]
    exercises: dict[str, Exercise]
    requirements: tuple[str, ...] = ()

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
    top = Section(document, "", ["format", "term", "start", "seed", "timezone", "late", "limits", "assignments"])
    if top.value("format", parse_number, float(FORMAT)) != FORMAT:
        top.fail("format", f"this optgrade reads format {FORMAT}. Upgrade optgrade to read this file")
    zone = top.value("timezone", _zone, ZoneInfo("UTC"))
    late = top.section("late", Late.__struct_fields__)
    limits = top.section("limits", Limits.__dataclass_fields__)
    assignments = top.section("assignments")
    if not assignments.items:
        top.fail("assignments", "add at least one, with its exercises")
    return Config(
        term=top.value("term", str),
        start=top.value("start", lambda text: parse_date(text, zone)),
        seed=top.value("seed", str),
        zone=zone,
        late=Late(**{key: late.value(key, parse_percent if "percent" in key else parse_number) for key in late.items}),
        limits=Limits(**{key: limits.value(key, parse_positive) for key in limits.items}),
        assignments={name: _assignment(assignments, name, zone) for name in assignments.items},
    )


def _assignment(assignments: "Section", name: str, zone: ZoneInfo) -> Settings:
    entry = assignments.section(name, ["title", "due", "data", "requirements", "exercises"])
    listed = entry.section("exercises")
    if not re.fullmatch(r"\w[\w-]*", name):
        assignments.fail(name, "name it after its folder in solutions/, in letters, digits, _ and -")
    if not listed.items:
        entry.fail("exercises", "add at least one, such as `mean: {points: 10}`")
    exercises = read_exercises(listed)
    due = entry.value("due", lambda text: parse_date(text, zone)) if entry.items.get("due") else None
    settings = Settings(
        name, entry.value("title", str, name), due, entry.names("data"), exercises, entry.names("requirements")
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
