"""What a download says about a student's work."""

from datetime import datetime

from msgspec import Struct

from optgrade.model.results import Hold

LATENESS = "lateness"  # the cause of a hold that matters only where late work loses points


class Submission(Struct, frozen=True, omit_defaults=True):
    """One attempt by one student or group."""

    id: str  # who handed it in: the same from one download to the next, with or without a roster
    lms: str  # "" for plain files
    name: str = ""
    submitted: datetime | None = None  # aware; None where the download has no time
    marked_late: bool = False
    attempt: int = 0  # grows with each attempt, where the download has no time
    notes: tuple[str, ...] = ()  # for the TA
    aliases: tuple[str, ...] = ()  # the student's other ids
    label: str = ""  # the LMS's own name for this work, which its feedback has to repeat
    readings: tuple[str, ...] = ()  # what else `id` may be, where a file name can be split in several ways
    sidecars: tuple[tuple[str, str], ...] = ()  # files that go back with the feedback: name and text
    holds: tuple[Hold, ...] = ()


def supersedes(new: Submission, old: Submission) -> bool:
    """False only if `new` is provably the older attempt, as when an old download is graded again."""
    if new.submitted and old.submitted:
        return new.submitted >= old.submitted
    return not (new.lms == old.lms and 0 < new.attempt < old.attempt)
