"""Which of a student's submissions counts, and what is doubtful about that."""

from collections.abc import Iterable, Iterator, Sequence

from optgrade.gradebook.store import Gradebook
from optgrade.gradebook.submissions import StoredSubmission
from optgrade.model.decisions import Decision, Kind, in_force
from optgrade.model.results import Hold, Status

# A report handed in afterwards, or the wrong assignment's download, does not replace a student's code.
NO_CODE = (Status.OTHER_ASSIGNMENT, Status.PDF, Status.HTML, Status.RICH_TEXT, Status.EMPTY, Status.NO_ANSWERS)
LARGE_DROP = 0.2  # of the maximum

History = Sequence[StoredSubmission]  # the last to be stored comes first


def histories(book: Gradebook, assignment: str, submitter: str | None = None) -> dict[str, History]:
    """Each submitter's submissions, or one submitter's, without those that staff have withdrawn."""
    decisions = book.decisions(assignment, None if submitter is None else [submitter])
    withdrawn = {(decision.student, decision.subject) for decision in withdrawals(decisions)}
    found: dict[str, History] = {}
    for id, history in book.submissions.histories(assignment, submitter).items():
        left = [stored for stored in history if not withdrawn or (id, stored.key) not in withdrawn]
        if left:
            found[id] = left
    return found


def withdrawals(decisions: Iterable[Decision]) -> list[Decision]:
    """The withdrawals that have not been taken back."""
    by_student: dict[str, list[Decision]] = {}
    for decision in decisions:
        if decision.kind is Kind.WITHDRAWAL:
            by_student.setdefault(decision.student, []).append(decision)
    return [decision for theirs in by_student.values() for decision in in_force(theirs)]


def has_code(stored: StoredSubmission) -> bool:
    """One that is not graded yet is taken to have code."""
    return stored.summary is None or stored.summary.status not in NO_CODE


def has_work(stored: StoredSubmission) -> bool:
    return has_code(stored) and not (stored.summary and stored.summary.untouched)


def counting(history: History) -> StoredSubmission:
    """The latest with work in it; failing that an untouched stub; failing that the latest."""
    return next(filter(has_work, history), None) or next(filter(has_code, history), history[0])


def doubts_of_order(history: History) -> Iterator[Hold]:
    """Where downloads have no times, the one that was graded last may be the older."""
    counts = counting(history)
    if counts.submission.submitted or counts.submission.attempt:
        return
    first_stored = {stored.digest: stored.number for stored in history}
    for other in filter(has_work, history):
        total, other_total = _total(counts), _total(other)
        came_back = first_stored[counts.digest] < first_stored[other.digest] and total != other_total
        older_files = 0 < counts.modified < other.modified and total < other_total
        if came_back or older_files:
            reason = f"This work seems older than work that scored {other_total:g}: was an old download graded?"
            yield Hold("order", f"{reason} If so, withdraw it.")
            return


def remarks(history: History, out_of: float) -> Iterator[str]:
    """What a TA should know about the submissions that do not count."""
    counts, latest = counting(history), history[0]
    if latest is not counts and latest.summary:
        lack = "is the untouched stub" if has_code(latest) else f"has no code to mark ({latest.summary.status})"
        yield f"What was handed in later {lack}, so this work counts."
    best = max(map(_total, history))
    if counts.summary is None or best <= 0:
        return
    if counts.summary.total is None or best - _total(counts) >= LARGE_DROP * out_of:
        yield f"An earlier submission scored {best:g}."


def _total(stored: StoredSubmission) -> float:
    return (stored.summary and stored.summary.total) or 0
