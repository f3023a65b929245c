"""The term at a glance, with each student's history, for staff."""

from collections.abc import Sequence
from functools import cache
from urllib.parse import quote

from optgrade.model.marks import HELD, TermMark
from optgrade.model.policy import Policy
from optgrade.model.students import label
from optgrade.pages.overview import Spread
from optgrade.pages.rendering import file_names, render

Pages = dict[str, dict[str, str]]  # by assignment, then by the student's key in it

_quoted = cache(quote)  # each name comes up for every assignment or student


def term_page(name: str, policies: Sequence[Policy], weights: dict[str, float], marks: Sequence[TermMark]) -> str:
    pages: Pages = {}
    assignments = []
    for policy in policies:
        reported = [mark.marks[policy.assignment] for mark in marks if policy.assignment in mark.marks]
        pages[policy.assignment] = file_names(each.key for each in reported)
        assignments.append(
            {
                "policy": policy,
                "share": 100 * weights[policy.assignment] / (sum(weights.values()) or 1),
                "spread": Spread([each.total for each in reported if each.total is not None], policy.out_of),
                "held": sum(each.status == HELD for each in reported),
            }
        )
    return render(
        "term.html",
        term=name,
        assignments=assignments,
        spread=Spread([mark.total for mark in marks if mark.total is not None], 100),
        waiting=sum(bool(mark.unsettled) for mark in marks),
        headings=["Student", "Section", "Total", *pages, "Slip days"],
        rows=[_row(mark, pages) for mark in marks],
    )


def _row(mark: TermMark, pages: Pages) -> dict[str, object]:
    """As table.js takes it."""
    student = mark.student
    total = "unsettled" if mark.unsettled else mark.total
    cells: list[object] = [label(student.key, student.name), student.section or None, total]
    links, history = {}, []
    for name in pages:
        reported = mark.marks.get(name)
        if reported is None:
            cells.append(None)
        else:
            links[len(cells)] = f"{_quoted(name)}/feedback/{_quoted(pages[name][reported.key])}"
            cells.append(reported.status if reported.total is None else reported.total)
            history += [f"{name}: {event}" for event in reported.history]
        if name in mark.dropped:
            history.append(f"{name}: Dropped from the total, as one of the lowest.")
    cells.append(sum(reported.slip_days for reported in mark.marks.values()) or None)
    return {"cells": cells, "links": links, "history": history}
