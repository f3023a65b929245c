"""grades.csv, for an assignment and for the term."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from optgrade.model.marks import Mark, TermMark
from optgrade.model.policy import Policy
from optkit.records import printable

FORMULA_START = re.compile(r"(^|[;\t\n])(?=\s*[=+\-@])")  # some spreadsheets split cells at ; and tabs
DETAILS = ("name", "submitted", "days_late", "late_penalty", "attention", "notes", "provisional")


def as_text(cell: str) -> str:
    return FORMULA_START.sub(r"\1'", printable(cell, 5000).replace("\n", " "))


def assignment_table(marks: Iterable[Mark], policy: Policy) -> str:
    lines: list[Sequence[object]] = [["student", "status", "total", *policy.points, *DETAILS]]
    for mark in marks:
        lines.append(
            [
                as_text(mark.student),
                mark.status,
                _number(mark.total),
                *(_number(mark.scores.get(name)) for name in policy.points),
                as_text(mark.name),
                mark.submitted.isoformat(" ", "seconds") if mark.submitted else "",
                mark.days_late if mark.submitted else "",
                _number(mark.penalty or None),
                as_text(" ".join(mark.attention)),
                as_text(" ".join(mark.notes)),
                _number(mark.provisional),
            ]
        )
    return _csv(lines)


def term_table(marks: Iterable[TermMark], assignments: Sequence[str]) -> str:
    lines: list[Sequence[object]] = [["student", *assignments, "total"]]
    for mark in marks:
        totals = [mark.marks[name].total if name in mark.marks else None for name in assignments]
        lines.append([as_text(mark.student.key), *map(_number, totals), _number(mark.total)])
    return _csv(lines)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def _csv(lines: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()
