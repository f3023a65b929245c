"""A step is the decisions that one marker stores at once. It never replaces another's unawares, and can be undone."""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from optgrade.errors import UserError
from optgrade.gradebook.store import TERM, Gradebook
from optgrade.model.decisions import Decision
from optgrade.model.policy import Policy
from optgrade.model.section import FILE

KEPT = 50  # steps that a marker can undo


class Conflict(UserError):
    """Somebody has decided the same thing since the marker's page was made."""

    def __init__(self, theirs: Decision, policy: Policy, seen: int) -> None:
        super().__init__(f"Not saved, as this has changed since you opened it. {theirs.describe(policy)}")
        self.seen = seen  # with this, the marker says that they know


class Step(Struct, frozen=True):
    assignment: str
    after: int  # the number of the last decision before it
    count: int
    label: str


def news(book: Gradebook, name: str, seen: int) -> list[Decision]:
    """What people have decided since the decision with this number."""
    return [each for _, each in book.decisions_after(seen, [name]) if each.who != FILE]


def clash(mine: Sequence[Decision], unseen: Sequence[Decision]) -> Decision | None:
    """One that mine would replace. It is no clash if both say the same, as when a request is sent twice."""
    latest = {(decision.student, decision.slot): decision for decision in unseen}
    for decision in mine:
        theirs = latest.get((decision.student, decision.slot))
        if theirs and not _alike(theirs, decision):
            return theirs
    return None


def steps_of(book: Gradebook, marker: str) -> list[Step]:
    return book.setting(TERM, f"steps of {marker}", list[Step]) or []


def remember(book: Gradebook, name: str, marker: str, decisions: Sequence[Decision]) -> None:
    """The decisions are the last that were stored."""
    if all(_repeats(book, name, decision) for decision in decisions):  # there would be nothing to undo
        return
    label = decisions[0].change(book.assignment(name).policy)
    step = Step(name, book.last_decision() - len(decisions), len(decisions), label)
    book.set(TERM, f"steps of {marker}", [*steps_of(book, marker), step][-KEPT:])


def undo(book: Gradebook, step: Step, marker: str) -> list[Decision]:
    """Puts back what was in force before the step, except where somebody has decided again since."""
    since = [decision for _, decision in book.decisions_after(step.after, [step.assignment])]
    restored = []
    for decision in since[: step.count]:
        same = _on_the_same(book, step.assignment, decision)
        if not _alike(same[-1], decision) or same[-1].who != decision.who:
            continue
        if earlier := same[: same.index(decision)]:
            restored.append(replace(earlier[-1], restored_by=marker))
        else:
            restored.append(replace(decision, when=datetime.now(UTC), why="undone", undoes=True))
    for decision in restored:
        book.add_decision(step.assignment, decision)
    book.set(TERM, f"steps of {marker}", [each for each in steps_of(book, marker) if each != step])
    return restored


def _on_the_same(book: Gradebook, name: str, decision: Decision) -> list[Decision]:
    """It, with those that it replaced and those that replaced it. Oldest first."""
    return [each for each in book.decisions(name, [decision.student]) if each.slot == decision.slot]


def _repeats(book: Gradebook, name: str, latest: Decision) -> bool:
    earlier = _on_the_same(book, name, latest)[:-1]
    return _alike(earlier[-1], latest) if earlier else latest.undoes


def _alike(one: Decision, other: Decision) -> bool:
    return replace(one, who=other.who, when=other.when, restored_by=other.restored_by) == other
