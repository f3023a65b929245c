"""Deadlines, and what missing one costs."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta

from optgrade.model.config import Late
from optgrade.model.decisions import Decision
from optgrade.model.policy import Policy
from optgrade.model.students import Participant

DAY = 24 * 60 * 60
ZONES_APART = timedelta(hours=26)  # at most


def section_deadline(participant: Participant, policy: Policy) -> datetime | None:
    return max((due for section, due in policy.due_by_section.items() if participant.is_in(section)), default=None)


def deadline(participant: Participant, policy: Policy, extensions: Iterable[Decision]) -> datetime | None:
    """Their own in the LMS, or else their section's, or else the class's. An extension can only make it later."""
    usual = participant.due or section_deadline(participant, policy) or policy.due
    return usual and max([usual, *(extension.due for extension in extensions if extension.due)])


def days_late(submitted: datetime | None, due: datetime | None, late: Late) -> int:
    """Days begun since the deadline, once the grace has run out."""
    if not submitted or not due:
        return 0
    seconds = submitted.timestamp() - due.timestamp()  # subtracting within one zone would ignore a clock change
    return math.ceil(seconds / DAY) if seconds > late.grace_minutes * 60 else 0


def lms_disagrees(participant: Participant, policy: Policy, due: datetime) -> bool:
    """Whether the LMS's own account of lateness comes to other days than the submission's time does."""
    stated, submitted = participant.stated_lateness, participant.submitted
    usual = deadline(participant, policy, ())
    if not stated or not submitted or not usual:
        return False
    if not stated.has_deadline and submitted - usual > ZONES_APART:  # late in any zone, and the LMS has no view
        return False
    if stated.seconds is None:
        return True
    least, most = (days_late(usual + timedelta(seconds=seconds), due, policy.late) for seconds in stated.seconds)
    return not least <= days_late(submitted, due, policy.late) <= most


def penalty(earned: float, days: int, late: Late) -> float:
    return round(earned * min(days * late.percent_per_day, late.max_percent) / 100, 2)
