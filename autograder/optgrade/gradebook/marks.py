"""An assignment's marks, read from the gradebook. One student's is found without reading the class."""

from collections import defaultdict
from functools import cached_property, partial

from msgspec.structs import replace

from optgrade.errors import UserError
from optgrade.gradebook.history import histories, withdrawals
from optgrade.gradebook.rules import GROUP, Marking
from optgrade.gradebook.store import Gradebook
from optgrade.gradebook.students import find
from optgrade.model.decisions import EVERYONE, Decision, Kind, in_force, without_old_rubrics
from optgrade.model.marks import EXCUSED, HELD, Mark
from optgrade.model.results import Hold, Result, Status
from optgrade.model.students import Participant


class Marks:
    """Make a new one after the assignment's settings have changed or its students have been matched again."""

    def __init__(self, book: Gradebook, name: str) -> None:
        self.book, self.name = book, name
        self.assignment = book.assignment(name)
        self.policy = self.assignment.policy
        self._earlier: list[Marks] | None = None

    def find(self, typed: str) -> Participant:
        """A participant, or else a student whom only the term's other assignments know."""
        typed = typed.strip().removeprefix("\ufeff")  # it may come from a list that was saved on Windows
        try:
            return find(self.book.students.participants(self.name), typed)
        except UserError:
            if not (known := self.book.students.known_by(typed)):
                raise
        student, _ = known
        absent = Participant(student.key, student.name, (student.key,), student.number, section=student.section)
        return self.book.students.participant(self.name, student.number) or absent

    def marking(self, participant: Participant) -> Marking:
        submitter = participant.submitter
        history = histories(self.book, self.name, submitter).get(submitter, []) if submitter else []
        return Marking(self.assignment, participant, history, self.decisions(participant))

    def decisions(self, participant: Participant) -> list[Decision]:
        return self.book.decisions(self.name, {EVERYONE, participant.key, *participant.ids})

    def of(self, participant: Participant) -> Mark:
        return self.mark(self.marking(participant))

    def markings(self) -> list[Marking]:
        """The whole class, in the order of their keys."""
        submitted = histories(self.book, self.name)
        decisions = without_old_rubrics(self.book.decisions(self.name))
        positions = defaultdict(list)
        for position, decision in enumerate(decisions):
            positions[decision.student].append(position)
        markings = []
        for participant in self.book.students.participants(self.name):
            ids = {EVERYONE, participant.key, *participant.ids}
            theirs = [decisions[position] for position in sorted(each for id in ids for each in positions[id])]
            markings.append(
                Marking(self.assignment, participant, submitted.get(participant.submitter or "", []), theirs)
            )
        return markings

    def all(self) -> list[Mark]:
        return [self.mark(marking) for marking in self.markings()]

    def mark(self, marking: Marking) -> Mark:
        mark = self._own_mark(marking)
        if marking.participant.one_mark_per_group and mark.total is not None:
            mark = self._with_group(mark, marking.participant)
        lost_its_mark = mark.result and not mark.scores and mark.total is None
        if lost_its_mark and (earlier := self.book.submissions.earlier_total(self.name, mark.work)):
            return replace(mark, attention=(*mark.attention, f"An earlier run scored {earlier:g}."))
        return mark

    def _own_mark(self, marking: Marking) -> Mark:
        return marking.mark(partial(self._slip_days_left, marking.participant.student))

    def _with_group(self, mark: Mark, participant: Participant) -> Mark:
        """Where the LMS gives one member's mark to all, it is held until all have the same."""
        for member in self._members[participant.submitter]:
            other = mark if member.key == participant.key else self._own_mark(self.marking(member))
            if other.status != EXCUSED and other.total != mark.total:
                theirs = other.status if other.total is None else f"{other.total:g}"
                reason = (
                    f"The LMS gives the whole group one mark, but that of {other.label} is {theirs}. "
                    "Make them equal, or have the LMS grade each member individually."
                )
                held = replace(mark, status=HELD, total=None, provisional=mark.total, holds=(Hold(GROUP, reason),))
                return replace(held, attention=(f"Held ({GROUP}): {reason}", *mark.attention))
        return mark

    @cached_property
    def _members(self) -> dict[str | None, list[Participant]]:
        members: dict[str | None, list[Participant]] = {}
        for participant in self.book.students.participants(self.name):
            members.setdefault(participant.submitter, []).append(participant)
        return members

    def _slip_days_left(self, student: int) -> int:
        """Slip days are spent on the assignments in the order of their deadlines."""
        left = self.policy.slip_days
        if self._earlier is None:
            names = list(self.book.assignments())
            self._earlier = [Marks(self.book, name) for name in names[: names.index(self.name)]]
        for earlier in self._earlier:
            if left and (participant := self.book.students.participant(earlier.name, student)):
                left -= earlier.marking(participant).mark(partial(int, left)).slip_days
        return left

    def strays(self) -> list[str]:
        """The files that belong to no student, and have not been set aside."""
        set_aside = {decision.subject for decision in withdrawals(self.book.decisions(self.name, [EVERYONE]))}
        return [name for name in self.book.strays(self.name) if name not in set_aside]

    def loose_ends(self) -> list[str]:
        """What needs a look but is no one student's."""
        lines = [f"This file belongs to no student: {name}" for name in self.strays()]
        return lines + self.unused_settings()

    def unused_settings(self) -> list[str]:
        """Deadlines and decisions that are for nobody."""
        lines = []
        for section in self.assignment.unknown_sections:
            lines.append(f"grading.yml has a deadline for section {section}, but no roster has a student in it.")
        known = {EVERYONE, *(id for each in self.book.students.participants(self.name) for id in each.ids)}
        for id in sorted(self.book.decided_ids(self.name) - known):
            if matter_without_work(self.book.decisions(self.name, [id])):
                lines.append(f"An extension, excuse or override is for {id}, who is not in the gradebook.")
        return lines


def full_result(book: Gradebook, mark: Mark) -> Result | None:
    """The result behind a mark, with its checks and code. None if it is damaged."""
    if mark.result is None:
        return Result(Status.PENDING if mark.work else Status.NO_SUBMISSION)
    return book.submissions.result(mark.result)


def matter_without_work(decisions: list[Decision]) -> bool:
    """Whether any of one student's decisions would matter even if they handed nothing in."""
    return any(decision.kind in (Kind.OVERRIDE, Kind.EXTENSION, Kind.EXCUSE) for decision in in_force(decisions))
