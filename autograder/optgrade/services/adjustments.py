"""An adjustment names its mistake by the hint's words. After grading, it follows a hint that has been reworded."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from optgrade.gradebook.marks import Marks
from optgrade.gradebook.submissions import Summary
from optgrade.model.decisions import EVERYONE, Kind, in_force
from optgrade.services.decisions import Signature, record
from optgrade.services.term import Term

REWORDED = Signature("It is given again under the mistake's new wording.", by="optgrade")


def follow_rewording(term: Term, name: str) -> None:
    """Where the new wording is in doubt, nothing is decided here, and the marks concerned are held."""
    adjustments = [each for each in in_force(term.book.decisions(name, [EVERYONE])) if each.kind is Kind.ADJUSTMENT]
    summaries = [marking.summary for marking in Marks(term.book, name).markings()] if adjustments else []
    taken = {(each.subject, each.work) for each in adjustments}
    for adjustment in adjustments:
        exercise, old = adjustment.subject, adjustment.work
        new = _new_wording(exercise, old, summaries)
        if new and (exercise, new) not in taken:
            taken.add((exercise, new))
            taken_back = REWORDED.decide(Kind.ADJUSTMENT, EVERYONE, exercise, work=old, undoes=True)
            record(term, name, [taken_back, replace(adjustment, work=new)])


def _new_wording(exercise: str, old: str, summaries: Sequence[Summary]) -> str | None:
    """The one mistake that exactly those have gained who had the old one, which nobody has any more."""
    had: set[int] = set()
    gained: dict[str, set[int]] = defaultdict(set)
    known_before: set[str] = set()
    for position, summary in enumerate(summaries):
        now, before = summary.mistakes.get(exercise, []), summary.earlier_mistakes.get(exercise, [])
        if old in now:
            return None
        if old in before:
            had.add(position)
        known_before.update(before)
        for mistake in now if before else ():  # work that is new has gained nothing
            gained[mistake].add(position)
    fitting = [mistake for mistake in gained if gained[mistake] == had and mistake not in known_before]
    return fitting[0] if len(fitting) == 1 else None
