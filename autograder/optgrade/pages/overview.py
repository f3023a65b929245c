"""The class at a glance, for staff. It keeps a short row for each student, and counts for the rest."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from optgrade.model.results import Policy, Standing, Status
from optgrade.pages import feedback as pages
from optkit.records import ExerciseResult, Outcome

BINS = 10


class Row(NamedTuple):
    label: str
    status: str
    total: float | None
    scores: list[float | None]
    days_late: int
    link: str
    has_code: bool
    repairs: int
    attention: tuple[str, ...]


@dataclass
class Tally:
    """One exercise, over the students with a mark."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    earned: float = 0
    ran: Counter[tuple[str, bool]] = field(default_factory=Counter)  # by a check's title, and whether it is public
    passed: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def add(self, exercise: ExerciseResult) -> None:
        self.outcomes[exercise.outcome] += 1
        self.earned += exercise.score
        if exercise.outcome is not Outcome.NOT_ATTEMPTED:
            for check in exercise.checks:
                self.ran[check.title, check.public] += 1
                self.passed[check.title, check.public] += check.passed == check.cases


class Overview:
    def __init__(self, policy: Policy, loose_ends: list[str]) -> None:
        self.policy, self.loose_ends = policy, loose_ends
        self.rows: list[Row] = []
        self.totals: list[float] = []
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self.mistakes: Counter[tuple[str, str]] = Counter()

    def add(self, standing: Standing) -> None:
        result = standing.result
        scores = [standing.scores.get(name) for name in self.policy.points]
        link = quote(pages.file_name(standing.student))
        self.rows.append(
            Row(
                standing.label,
                standing.status,
                standing.total,
                scores,
                standing.days_late,
                link,
                bool(result.code),
                len(standing.notes),
                standing.attention,
            )
        )
        if standing.total is not None:
            self.totals.append(standing.total)
        for exercise in result.exercises:
            self.tallies[exercise.name].add(exercise)
            if exercise.outcome is Outcome.FAILED:
                unnamed = f"No known mistake. First check failed: {exercise.failed_checks[0].title}"
                self.mistakes[exercise.name, next(iter(exercise.mistakes), exercise.pattern or unnamed)] += 1

    @property
    def mean(self) -> float:
        return statistics.fmean(self.totals)

    @property
    def median(self) -> float:
        return statistics.median(self.totals)

    def attention(self) -> list[Row]:
        """Our own failures first, then work with no mark, then doubts about a mark, then the absent."""
        urgency = {Status.GRADER_ERROR.value: 0, Status.GRADED.value: 2, Status.NO_SUBMISSION.value: 3}
        return sorted((row for row in self.rows if row.attention), key=lambda row: urgency.get(row.status, 1))

    def histogram(self) -> list[int]:
        counts = Counter(min(int(BINS * total / self.policy.out_of), BINS - 1) for total in self.totals)
        return [counts[number] for number in range(BINS)]

    def page(self) -> str:
        return "<!doctype html>\n" + pages.render("report.html", overview=self, policy=self.policy)
