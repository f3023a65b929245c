"""Sets each student of the LMS beside their mark in the gradebook."""

from dataclasses import replace
from functools import partial

from msgspec import structs

from optgrade.errors import UserError
from optgrade.gradebook.marks import Marks, full_result
from optgrade.lms import Match
from optgrade.lms.api import identities
from optgrade.lms.api.parallel import in_parallel
from optgrade.lms.api.plan import STALE, Case, LeftOut
from optgrade.lms.api.records import Deduction, Feedback, Refused, Sent, Student
from optgrade.lms.scores import scaled
from optgrade.model.keys import digest
from optgrade.model.marks import EXCUSED, HELD, Mark
from optgrade.pages.feedback import feedback_page, feedback_text
from optgrade.services.lms_link import Link, own_deadline
from optgrade.services.matching import match_class
from optgrade.services.term import Term
from optgrade.services.uploading import uploaded_scores


class Cases:
    """The gradebook's side is read once. The LMS's is given each time that it has been read."""

    def __init__(self, term: Term, link: Link) -> None:
        self.book, self.link, self.name = term.book, link, link.settings.name
        with self.book.transaction():
            matches = match_class(self.book, self.name).matches
            marks = Marks(self.book, self.name)
            self.policy, everyone = marks.policy, marks.all()
        self.uploaded = uploaded_scores(self.book, self.name)
        self.marks: dict[str, tuple[Mark, Match]] = {}  # by their id in the LMS, or their pseudonym
        self.strangers: list[LeftOut] = []
        self.moved: set[str] = set()  # those whose own deadline is no longer the one that was pulled
        self._feedback: dict[str, Feedback] = {}
        for mark in everyone:
            match = matches.get(mark.student)
            row = match.row if match else None
            if match and row and row.state.work and not row.dropped:
                self.marks[row.account[1] if row.account else row.ids[0]] = mark, match
            elif mark.total is not None:
                self.strangers.append(LeftOut(mark.student, mark.name, "The LMS does not list them."))

    def of(self, students: list[Student]) -> list[Case]:
        sent = self.book.sent(self.name, Sent)
        return [self._case(student, sent.get(student.id, Sent())) for student in students]

    def check_deadlines(self, cases: list[Case]) -> None:
        """Staff may have given a later one since the pull. It can cost a request, so only late work is looked at."""
        late = [case for case in cases if self._ours(case.student)[0].days_late and self.policy.penalises_lateness]
        for case, own in in_parallel(lambda case: own_deadline(self.link, case.student), late):
            if not isinstance(own, Refused):
                due = identities.effective_deadline(self.link.assignment, case.student, own, case.sent)
                if due != self._ours(case.student)[1].due:
                    self.moved.add(case.student.id)

    def _key(self, student: Student) -> str:
        assignment = self.link.assignment
        return identities.pseudonym(assignment, student.id) if assignment.anonymous else student.id

    def _ours(self, student: Student) -> tuple[Mark, Match]:
        return self.marks[self._key(student)]

    def _case(self, student: Student, sent: Sent) -> Case:
        assignment = self.link.assignment
        if self._key(student) not in self.marks:
            key = identities.student_ids(self.link.lms, assignment, student)[0]
            name = "" if assignment.anonymous else student.name
            return Case(key, name, student, sent, obstacle="They have not been pulled. Run `optgrade pull` first.")
        mark, match = self._ours(student)
        case = Case(mark.student, mark.name, student, sent)
        pulled_version = match.row.state.version if match.row else ""
        if pulled_version != identities.version(student, sent) or student.id in self.moved:
            return replace(case, obstacle=STALE)
        if mark.total is None:
            return replace(case, obstacle=_why_no_mark(mark, student))
        # Lateness is charged once: by us where the LMS can be told not to, and otherwise by the LMS.
        total = mark.total + mark.penalty if student.deduction is Deduction.FIXED else mark.total
        score = scaled(total, self.policy.out_of, assignment.maximum)
        if self.policy.late.by_lms and student.not_late and sent.waived_attempt == student.attempt_number:
            return replace(case, obstacle="An earlier push marked this as not late. Take that status off in the LMS.")
        return replace(
            case,
            mark=min(score, assignment.maximum) if assignment.capped else score,
            out_of=self.policy.out_of,
            feedback=self._feedback_for(mark, student),
            waives=student.deduction is Deduction.WAIVABLE and self.policy.penalises_lateness,
            uploaded=[each for id in match.aliases for each in self.uploaded.get(id, [])],
        )

    def _feedback_for(self, mark: Mark, student: Student) -> Feedback:
        if student.id not in self._feedback:
            result = full_result(self.book, mark)
            if result is None:
                raise UserError(f"The result of {mark.label} is damaged. Run `optgrade grade {self.name}` first.")
            if student.deduction is Deduction.FIXED and mark.total is not None and mark.penalty:
                mark = structs.replace(mark, total=round(mark.total + mark.penalty, 2), penalty=0)
            page, text = (partial(render, mark, result, self.policy) for render in (feedback_page, feedback_text))
            # Of what the page says, and not of its looks: a new template is no reason to notify a class.
            said = digest(student.attempt_number, mark.total, mark.scores, mark.decisions, mark.work, text())
            self._feedback[student.id] = Feedback(said, page, text)
        return self._feedback[student.id]


def _why_no_mark(mark: Mark, student: Student) -> str:
    """Empty where that needs no explaining."""
    if mark.status == HELD:
        return f"Held: {mark.holds[0].reason}"
    if mark.status == EXCUSED:
        return "" if student.excused else "They are excused here. Excuse them in the LMS too, if it can."
    return f"No mark: {mark.status}." if mark.work else ""
