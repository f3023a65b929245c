"""The exercises of an assignment, as grading.yml lists them."""

from optgrade.model.section import Section, parse_flag, parse_percent, parse_points
from optkit.settings import Exercise

COLUMNS = {"student", "status", "total", "name", "submitted", "days_late", "late_penalty", "attention", "notes"}


def read_exercises(listed: Section) -> dict[str, Exercise]:
    exercises = {}
    for name in listed.items:
        if not name.isidentifier() or name in COLUMNS:
            listed.fail(name, "name it after its Python function, and not after a column of grades.csv")
        if isinstance(listed.items[name], str):  # `grad: 10`
            listed.items[name] = {"points": listed.items[name]}
        entry = listed.section(name, Exercise.__dataclass_fields__)
        exercises[name] = Exercise(
            points=entry.value("points", parse_points),
            builds_on=entry.names("builds_on", listed.items),
            manual=entry.value("manual", parse_flag, False),
            public_percent=entry.value("public_percent", parse_percent, Exercise.public_percent),
            forbid=entry.names("forbid"),
            require=entry.names("require"),
            in_place=entry.value("in_place", parse_flag, False),
        )
    return exercises
