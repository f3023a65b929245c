"""The class as the gradebook has it now: who is in it, and how each of them stands."""

import dataclasses
import difflib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from optgrade import lms
from optgrade.errors import UserError
from optgrade.gradebook.standing import in_force, standing
from optgrade.gradebook.store import Gradebook, Submission
from optgrade.model.results import Adjustment, Policy, Result, Standing, Status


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
        # By student: the work that the roster last gave a time for, and that time.
        self.times = book.setting("times", dict[str, tuple[str, datetime]]) or {}
        seats = map(self._without_stale_time, lms.match_students(handins, self.roster, zone=policy.timezone))
        self.seats = sorted(seats, key=lambda seat: seat.student)
        self._timed = bool(self.times) or any(seat.submitted for seat in self.seats)
        self._by_id = {alias: seat for seat in self.seats for alias in seat.aliases}
        self._by_id |= {seat.student: seat for seat in self.seats}

    def submission(self, seat: lms.Match) -> Submission | None:
        return self._submissions[seat.submission.id] if seat.submission else None

    def _without_stale_time(self, seat: lms.Match) -> lms.Match:
        """New work beside the time of the work before it means that the roster is older than the download."""
        submission = self.submission(seat)
        if submission and seat.submitted and not submission.handin.submitted:
            digest, time = self.times.get(seat.student, ("", None))
            if digest == submission.digest and submission.passed_over:  # the roster's time is that of the later file
                return dataclasses.replace(seat, submitted=time)
            if digest != submission.digest:
                if time == seat.submitted:
                    problem = "The work is new, but the roster's time is not. Pass a new export as --roster."
                    return dataclasses.replace(seat, submitted=None, problems=(*seat.problems, problem))
                self.times[seat.student] = submission.digest, seat.submitted
        return seat

    def find(self, student: str) -> lms.Match:
        """By any of their ids, or by a name that is theirs alone."""
        if student in self._by_id:
            return self._by_id[student]
        known = defaultdict(list)
        for seat in self.seats:
            for word in {word.casefold() for word in (seat.student, seat.name, *seat.aliases)}:
                known[word].append(seat)
        reordered = (seat for seat in self.seats if lms.squashed(student) in lms.name_keys(seat.name))
        match known.get(student.casefold()) or list(reordered):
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

    def standing(self, seat: lms.Match) -> Standing:
        submission = self.submission(seat)
        if submission is None:
            result = Result(Status.NO_SUBMISSION)
        elif submission.result is None:
            result = Result(Status.PENDING, flags=("Run `optgrade grade` again to finish.",))
        else:
            result = self.book.result(submission.result)
            result = replace(result, flags=(*result.flags, *self._doubts(submission, result)))
        adjustments = self._adjustments.get(seat.student, [])
        digest = submission.digest if submission else ""
        return standing(seat, result, digest, adjustments, self.policy, others_timed=self._timed)

    def _doubts(self, submission: Submission, result: Result) -> Iterator[str]:
        if (result.total is None or result.untouched) and (earlier := self.book.earlier_mark(submission.handin.id)):
            yield f"An earlier submission or run scored {earlier:g}."
        if submission.passed_over:
            yield f"What was handed in later has no code to mark ({submission.passed_over}), so this work counts."
        if submission.kept and submission.stamp != self.stamp:
            yield "Marked with earlier checks. Run `optgrade grade` again to finish the regrade."
