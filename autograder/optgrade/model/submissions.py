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
    attempt: int = 0  # grows with each attempt, where times do not give their order
    notes: tuple[str, ...] = ()  # for the TA
    aliases: tuple[str, ...] = ()  # the student's other ids
    label: str = ""  # the LMS's own name for this work, which its feedback has to repeat
    readings: tuple[str, ...] = ()  # what else `id` may be, where a file name can be split in several ways
    sidecars: tuple[tuple[str, str], ...] = ()  # files that go back with the feedback: name and text
    holds: tuple[Hold, ...] = ()
    pulled: str = ""  # for work that came through an API: a key of its files there


def supersedes(new: Submission, old: Submission) -> bool:
    """False only if `new` is provably the older attempt, as when an old download is graded again."""
    if new.lms == old.lms and new.attempt and old.attempt:
        # The same attempt again adds nothing to a pull, which knows its time.
        return new.attempt > old.attempt if old.pulled else new.attempt >= old.attempt
    return not (new.submitted and old.submitted) or new.submitted >= old.submitted
