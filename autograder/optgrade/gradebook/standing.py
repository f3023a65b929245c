"""From a result to a reported mark: overrides, extensions and the late penalty."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime

from optgrade.lms import Match as Seat
from optgrade.model.config import Late
from optgrade.model.results import DEADLINE, TOTAL, Adjustment, Policy, Result, Standing, Status

DAY = 24 * 60 * 60


def days_late(submitted: datetime | None, due: datetime | None, late: Late) -> int:
    """Days begun since the deadline, once the grace has run out."""
    if not submitted or not due:
        return 0
    seconds = submitted.timestamp() - due.timestamp()  # subtracting within one zone would ignore a clock change
    return math.ceil(seconds / DAY) if seconds > late.grace_minutes * 60 else 0


def penalty(earned: float, days: int, late: Late) -> float:
    return round(earned * min(days * late.percent_per_day, late.max_percent) / 100, 2)


def in_force(adjustments: Iterable[Adjustment]) -> dict[str, Adjustment]:
    """The latest on each subject, unless that withdrew it."""
    latest = {adjustment.subject: adjustment for adjustment in adjustments}
    return {subject: each for subject, each in latest.items() if each.score is not None or each.due}


def standing(
    seat: Seat,
    result: Result,
    digest: str,
    adjustments: Sequence[Adjustment],
    policy: Policy,
    *,
    others_timed: bool = False,
) -> Standing:
    """`digest` is that of the student's work, and `adjustments` are theirs, oldest first."""
    decided = in_force(adjustments)
    overrides = {subject: each.score for subject, each in decided.items() if each.score is not None}
    scores = {exercise.name: overrides.get(exercise.name, exercise.score) for exercise in result.exercises}
    extension = decided[DEADLINE].due if DEADLINE in decided else None
    due = max(policy.due, extension) if policy.due and extension else policy.due
    days = days_late(seat.submitted, due, policy.late)
    earned = round(sum(scores.values()), 2) if scores else None
    lost = penalty(earned, days, policy.late) if earned and TOTAL not in overrides else 0.0
    total = overrides.get(TOTAL, None if earned is None else round(earned - lost, 2))

    attention = [*seat.problems, *result.flags]
    if total is None:
        attention.insert(0, f"No mark: {result.status}. {result.detail}".strip())
    if any(decided[subject].submission != digest for subject in overrides):
        attention.append("Resubmitted since the override, which still stands. Confirm it or clear it.")
    if seat.submission and not seat.submitted and not decided.keys() & {DEADLINE, TOTAL}:
        if seat.submission.marked_late:
            attention.append("The LMS calls this late but gives no time, so no penalty was applied.")
        elif others_timed and due and earned:
            attention.append("Unlike the others it has no submission time, so lateness was not judged.")
    if result.untouched and not overrides:
        attention.append("No exercise was attempted. Is this the file that they meant to hand in?")
    return Standing(
        seat.student,
        seat.name,
        result.status if total is None else Status.GRADED,
        result,
        scores,
        total,
        seat.submitted and seat.submitted.astimezone(policy.timezone),
        days,
        lost,
        tuple(decided.values()),
        tuple(attention),
        (*(seat.submission.notes if seat.submission else ()), *result.repairs),
    )
