"""The class as the gradebook has it now: who is in it, and how each of them stands."""

import difflib
from collections import defaultdict
from functools import cached_property

from msgspec.structs import replace

from optgrade import lms
from optgrade.errors import UserError
from optgrade.gradebook.standing import in_force, standing
from optgrade.gradebook.store import Gradebook, Submission
from optgrade.results import Adjustment, Policy, Result, Standing, Status


class Register:
    def __init__(self, book: Gradebook) -> None:
        policy = book.setting("policy", Policy)
        if policy is None:
            raise UserError("Nothing has been graded into this gradebook yet. Run `optgrade grade` first.")
        self.book, self.policy = book, policy
        stored = book.setting("roster", tuple[str, bytes])
        self.roster = lms.read_roster(*stored) if stored else None
        self.stamp = book.setting("stamp", str)
        self._submissions = {submission.handin.id: submission for submission in book.submissions()}
        handins = [submission.handin for submission in self._submissions.values()]
        self.seats = sorted(lms.seat(handins, self.roster, zone=policy.timezone), key=lambda seat: seat.student)
        self._by_id = {alias: seat for seat in self.seats for alias in seat.aliases}
        self._by_id |= {seat.student: seat for seat in self.seats}

    def submission(self, seat: lms.Seat) -> Submission | None:
        return self._submissions[seat.handin.id] if seat.handin else None

    def find(self, student: str) -> lms.Seat:
        """By any of their ids, or by a name that is theirs alone."""
        if student in self._by_id:
            return self._by_id[student]
        known = defaultdict(list)
        for seat in self.seats:
            for word in {word.casefold() for word in (seat.student, seat.name, *seat.aliases)}:
                known[word].append(seat)
        match known.get(student.casefold(), []):
            case [seat]:
                return seat
            case []:
                close = difflib.get_close_matches(student.casefold(), known, n=1)
                hint = f"Did you mean {close[0]}?" if close else "Use the `student` column of grades.csv."
                raise UserError(f"There is no student {student!r} in the gradebook. {hint}")
            case seats:
                raise UserError(
                    f"{student!r} could be {' or '.join(seat.student for seat in seats)}. Use one of these."
                )

    @cached_property
    def _adjustments(self) -> dict[str, list[Adjustment]]:
        by_student = defaultdict(list)
        for adjustment in self.book.adjustments():
            seat = self._by_id.get(adjustment.student)
            by_student[seat.student if seat else adjustment.student].append(adjustment)
        return dict(by_student)

    def loose_ends(self) -> list[str]:
        """What needs a look but is no one student's."""
        strays = self.book.setting("strays", list[str]) or []
        unclaimed = [name for name, theirs in self._adjustments.items() if name not in self._by_id and in_force(theirs)]
        return [
            *(f"This file belongs to no student: {stray}" for stray in strays),
            *(f"An extension or override is for {name}, who is not in the gradebook." for name in unclaimed),
        ]

    def standing(self, seat: lms.Seat) -> Standing:
        submission = self.submission(seat)
        if submission is None:
            result = Result(Status.NO_SUBMISSION)
        elif submission.result is None:
            result = Result(Status.PENDING, flags=("Run `optgrade grade` again to finish.",))
        else:
            result = self.book.result(submission.result)
            doubt = None
            if result.total is None and (earlier := self.book.earlier_mark(submission.handin.id)) is not None:
                doubt = f"An earlier submission or run scored {earlier:g}."
            elif submission.kept and submission.stamp != self.stamp:
                doubt = "Marked with earlier checks. Run `optgrade grade` again to finish the regrade."
            result = replace(result, flags=(*result.flags, doubt)) if doubt else result
        adjustments = self._adjustments.get(seat.student, [])
        return standing(seat, result, submission.digest if submission else "", adjustments, self.policy)
