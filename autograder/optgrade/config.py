"""grading.yml. A mistake in it is reported with its key and the remedy."""

import difflib
import graphlib
import math
import re
from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.files import to_text

FILE = "grading.yml"
FORMAT = 1
SHIPPED_SEED = "example-seed-draw-your-own"
MAX_BYTES = 1_000_000
COLUMNS = {"student", "status", "total", "name", "submitted", "days_late", "late_penalty", "attention", "notes"}
T = TypeVar("T")


class Late(Struct, frozen=True):
    grace_minutes: float = 0
    percent_per_day: float = 0
    max_percent: float = 100


class Limits(Struct, frozen=True):
    cpu_seconds: float = 5
    memory_mb: float = 384
    file_mb: float = 64
    archive_mb: float = 128
    archive_files: float = 2000
    archive_depth: float = 3


class Exercise(Struct, frozen=True):
    points: float
    builds_on: tuple[str, ...] = ()


class Settings(Struct, frozen=True):
    """One assignment's entry."""

    name: str
    title: str
    due: datetime | None
    data: tuple[str, ...]
    exercises: dict[str, Exercise]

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


def plain_key(key: str) -> str:
    """`Grace minutes` and `grace-minutes` are `grace_minutes`."""
    return re.sub(r"[\s-]+", "_", key.strip().lower())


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
    top = _Section(document, "", ["format", "term", "start", "seed", "timezone", "late", "limits", "assignments"])
    if top.value("format", parse_number, float(FORMAT)) != FORMAT:
        top.fail("format", f"this optgrade reads format {FORMAT}. Upgrade optgrade to read this file")
    zone = top.value("timezone", _zone, ZoneInfo("UTC"))
    late = top.section("late", Late.__struct_fields__)
    limits = top.section("limits", Limits.__struct_fields__)
    assignments = top.section("assignments")
    if not assignments.items:
        top.fail("assignments", "add at least one, with its exercises")
    return Config(
        term=top.value("term", str),
        start=top.value("start", lambda text: parse_date(text, zone)),
        seed=top.value("seed", str),
        zone=zone,
        late=Late(**{key: late.value(key, _percent if "percent" in key else parse_number) for key in late.items}),
        limits=Limits(**{key: limits.value(key, _positive) for key in limits.items}),
        assignments={name: _assignment(assignments, name, zone) for name in assignments.items},
    )


def _assignment(assignments: "_Section", name: str, zone: ZoneInfo) -> Settings:
    entry = assignments.section(name, ["title", "due", "data", "exercises"])
    listed = entry.section("exercises")
    if not re.fullmatch(r"\w[\w-]*", name):
        assignments.fail(name, "name it after its folder in solutions/, in letters, digits, _ and -")
    if not listed.items:
        entry.fail("exercises", "add at least one, such as `mean: {points: 10}`")
    exercises = {}
    for key in listed.items:
        if not key.isidentifier() or key in COLUMNS:
            listed.fail(key, "name it after its Python function, and not after a column of grades.csv")
        if isinstance(listed.items[key], str):  # `grad: 10`
            listed.items[key] = {"points": listed.items[key]}
        exercise = listed.section(key, Exercise.__struct_fields__)
        exercises[key] = Exercise(exercise.value("points", _points), exercise.names("builds_on", listed.items))
    due = entry.value("due", lambda text: parse_date(text, zone)) if entry.items.get("due") else None
    settings = Settings(name, entry.value("title", str, name), due, entry.names("data"), exercises)
    try:
        settings.marking_order()
    except graphlib.CycleError as error:
        entry.fail("exercises", f"builds_on goes in a circle ({' -> '.join(error.args[1])}). Take one link out")
    return settings


class _Section:
    def __init__(self, items: Any, path: str, keys: Collection[str] | None = None) -> None:
        self.path = path
        if items and not isinstance(items, dict):
            self.fail("", "should hold `key: value` lines, indented alike")
        self.items: dict[str, Any] = {}
        for key, value in (items or {}).items():
            known = plain_key(str(key)) if keys else str(key)
            if keys and known not in keys:
                self.fail(str(key), f"unknown key. {_suggest(known, keys)}")
            if known in self.items:
                self.fail(known, "is given twice. Keep one")
            self.items[known] = value

    def fail(self, key: str, problem: str) -> NoReturn:
        place = ".".join(filter(None, [self.path, key])) or "the file"
        raise UserError(f"{FILE}: {place}: {problem}{'' if problem.endswith('?') else '.'}")

    def section(self, key: str, keys: Collection[str] | None = None) -> "_Section":
        return _Section(self.items.get(key), f"{self.path}.{key}".lstrip("."), keys)

    def value(self, key: str, parse: Callable[[str], T], default: T | None = None) -> T:
        text = self.items.get(key, "")
        if not isinstance(text, str):
            self.fail(key, "should be a single value")
        if not text.strip():
            return self.fail(key, f"is missing. Add `{key}:` with a value") if default is None else default
        try:
            return parse(text.strip())
        except ValueError as error:
            self.fail(key, str(error))

    def names(self, key: str, choices: Collection[str] | None = None) -> tuple[str, ...]:
        value = self.items.get(key) or []
        names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            self.fail(key, "should be a list of names, such as [one, two]")
        for name in names:
            if choices is not None and name not in choices:
                self.fail(key, f"there is no exercise {name}. {_suggest(name, choices)}")
        return tuple(names)


def _suggest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(choices)}"


def parse_number(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d*|,\d{1,2})?|\.\d+", text) or not math.isfinite(float(text.replace(",", "."))):
        raise ValueError(f"{text!r} should be a number from 0 up, with no unit or thousands mark, such as 7.5")
    return float(text.replace(",", "."))


def _positive(text: str) -> float:
    if parse_number(text) == 0:
        raise ValueError("should be more than 0")
    return parse_number(text)


def _points(text: str) -> float:
    if round(_positive(text), 2) != parse_number(text):
        raise ValueError("should have at most two decimals")
    return parse_number(text)


def _percent(text: str) -> float:
    if (number := parse_number(text.removesuffix("%").strip())) > 100:
        raise ValueError("should be a percentage from 0 to 100")
    return number


def _zone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        for name in available_timezones():
            if plain_key(name) == plain_key(text):
                return ZoneInfo(name)
        raise ValueError(f"{text!r} is no time zone. Use a name such as Europe/Zurich or America/New_York") from None
