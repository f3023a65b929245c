"""grades.csv."""

import csv
import io
import re

from optgrade.model.results import Policy, Standing
from optkit.records import printable

FORMULA_START = re.compile(r"(^|[;\t\n])(?=\s*[=+\-@])")  # some spreadsheets split cells at ; and tabs


def as_text(cell: str) -> str:
    return FORMULA_START.sub(r"\1'", printable(cell, 5000).replace("\n", " "))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


class Sheet:
    def __init__(self, policy: Policy) -> None:
        self.exercises = list(policy.points)
        self.buffer = io.StringIO()
        self.write = csv.writer(self.buffer, lineterminator="\n").writerow
        more = ["name", "submitted", "days_late", "late_penalty", "attention", "notes"]
        self.write(["student", "status", "total", *self.exercises, *more])

    def add(self, standing: Standing) -> None:
        submitted = standing.submitted
        self.write(
            [
                as_text(standing.student),
                standing.status,
                _number(standing.total),
                *(_number(standing.scores.get(name)) for name in self.exercises),
                as_text(standing.name),
                submitted.isoformat(" ", "seconds") if submitted else "",
                standing.days_late if submitted else "",
                _number(standing.penalty or None),
                as_text(" ".join(standing.attention)),
                as_text(" ".join(standing.notes)),
            ]
        )

    def text(self) -> str:
        return self.buffer.getvalue()
