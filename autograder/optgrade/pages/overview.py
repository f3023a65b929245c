"""An assignment's class at a glance, for staff. It keeps a short line for each student, and counts for the rest."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from optgrade.model.decisions import Decision
from optgrade.model.marks import HELD, Mark
from optgrade.model.policy import Policy
from optgrade.model.results import Result, Status
from optgrade.pages.rendering import render
from optkit.records import ExerciseResult, Outcome
from optkit.text import causes

BINS = 10
# Our own failures first, then held marks, work with no mark (2), doubts about a mark, and the absent.
URGENCY: dict[str, int] = {Status.GRADER_ERROR: 0, HELD: 1, Status.GRADED: 3, Status.NO_SUBMISSION: 4}


class Line(NamedTuple):
    mark: Mark
    link: str
    has_code: bool


@dataclass
class Tally:
    """One exercise, over the students with a result."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    earned: float = 0
    ran: Counter[tuple[str, bool]] = field(default_factory=Counter)  # by a check's title, and whether it is public
    passed: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def add(self, exercise: ExerciseResult, score: float) -> None:
        self.outcomes[exercise.outcome] += 1
        self.earned += score
        if exercise.outcome is not Outcome.NOT_ATTEMPTED:
            for check in exercise.checks:
                self.ran[check.title, check.public] += 1
                self.passed[check.title, check.public] += check.passed == check.cases


@dataclass(frozen=True)
class Spread:
    """How some totals lie."""

    totals: Sequence[float]
    out_of: float

    @property
    def mean(self) -> float:
        return statistics.fmean(self.totals)

    @property
    def median(self) -> float:
        return statistics.median(self.totals)

    def histogram(self) -> list[int]:
        counts = Counter(min(int(BINS * total / (self.out_of or 1)), BINS - 1) for total in self.totals)
        return [counts[number] for number in range(BINS)]


class Overview:
    def __init__(self, policy: Policy, loose_ends: Sequence[str] = (), decisions: Sequence[Decision] = ()) -> None:
        self.policy, self.loose_ends, self.decisions = policy, loose_ends, decisions
        self.lines: list[Line] = []
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self._by_mistake: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)

    def add(self, mark: Mark, result: Result, page: str) -> None:
        self.lines.append(Line(mark, quote(page), bool(result.code or result.written)))
        for exercise in result.exercises:
            self.tallies[exercise.name].add(exercise, mark.scores.get(exercise.name, 0))
            if exercise.outcome is Outcome.FAILED:
                for cause in causes(exercise):
                    self._by_mistake[exercise.name, cause].append(self.lines[-1])

    @property
    def mistakes(self) -> list[tuple[str, str, list[Line]]]:
        """Each exercise and mistake with the students who made it, the commonest first."""
        groups = [(exercise, cause, lines) for (exercise, cause), lines in self._by_mistake.items()]
        return sorted(groups, key=lambda group: -len(group[2]))

    def spread(self) -> Spread:
        return Spread([line.mark.total for line in self.lines if line.mark.total is not None], self.policy.out_of)

    def attention(self) -> list[Line]:
        lines = [line for line in self.lines if line.mark.attention]
        return sorted(lines, key=lambda line: URGENCY.get(line.mark.status, 2))

    def page(self) -> str:
        headings = ["Student", "Status", "Total", *self.policy.points, "Days late", "Notes", "Decisions", "Attention"]
        rows = list(map(self._row, self.lines))
        return render(
            "report.html", overview=self, policy=self.policy, spread=self.spread(), headings=headings, rows=rows
        )

    def _row(self, line: Line) -> dict[str, object]:
        """As table.js takes it."""
        mark = line.mark
        status = mark.status if mark.provisional is None else f"{mark.status} at {mark.provisional:g}"
        decided = ", ".join(dict.fromkeys(decision.kind for decision in mark.decisions))
        scores = [mark.scores.get(name) for name in self.policy.points]
        remarks = [mark.days_late, len(mark.notes), decided, " ".join(mark.attention)]
        cells = [mark.label, status, mark.total, *scores, *(remark or None for remark in remarks)]
        links = {0: f"feedback/{line.link}"}
        return {"cells": cells, "links": links, "code": f"code/{line.link}" if line.has_code else None}
