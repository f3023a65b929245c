"""The exercises of an assignment, as grading.yml lists them."""

import re

from optgrade.model.rubric import Rubric, read_rubric
from optgrade.model.section import Section, parse_flag, parse_percent, parse_points
from optkit.settings import Exercise

COLUMNS = {"student", "status", "total", "name", "submitted", "days_late", "late_penalty", "attention", "notes"}
KEYS = (*Exercise.__dataclass_fields__, "rubric")


def read_exercises(listed: Section) -> dict[str, Exercise]:
    exercises = {}
    for name in listed.items:
        if not re.fullmatch(r"\w+", name) or name in COLUMNS:
            listed.fail(name, "name it as in Python, in letters, digits and _, and not after a column of grades.csv")
        if isinstance(listed.items[name], str):  # `grad: 10`
            listed.items[name] = {"points": listed.items[name]}
        entry = listed.section(name, KEYS)
        exercises[name] = Exercise(
            points=entry.value("points", parse_points),
            builds_on=entry.names("builds_on", listed.items),
            manual=entry.value("manual", parse_flag, False),
            public_percent=entry.value("public_percent", parse_percent, Exercise.public_percent),
            forbid=entry.names("forbid"),
            require=entry.names("require"),
            in_place=entry.value("in_place", parse_flag, False),
        )
        for key in sorted(entry.items.keys() - {"points", "manual", "rubric"}) if exercises[name].manual else ():
            entry.fail(key, "has no effect on an exercise that is marked by hand. Take it out")
        if "rubric" in entry.items and not exercises[name].manual:
            entry.fail("rubric", "is for an exercise that is marked by hand. Add `manual: true`, or take it out")
    return exercises


def read_rubrics(listed: Section) -> dict[str, Rubric]:
    """They are kept apart from the exercises, as no result depends on them and students do not get them."""
    entries = {name: listed.section(name, KEYS) for name in listed.items}
    return {name: read_rubric(entry) for name, entry in entries.items() if entry.items.get("rubric")}
