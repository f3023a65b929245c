"""Each student's total for the term, from the marks as they were last reported."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from optgrade.gradebook.store import Gradebook
from optgrade.model.marks import EXCUSED, Reported, TermMark
from optgrade.model.policy import Policy
from optgrade.model.results import Status
from optgrade.model.students import Student

SETTLED = (Status.GRADED, Status.NO_SUBMISSION, EXCUSED)
MISSING = Reported("", None, None, status=Status.NO_SUBMISSION)


def graded_policies(book: Gradebook) -> list[Policy]:
    """The assignments that count so far: those for which something has been handed in."""
    return [assignment.policy for name, assignment in book.assignments().items() if book.submissions.exist(name)]


def weights(policies: Sequence[Policy]) -> dict[str, float]:
    """With no weight in grading.yml, each assignment weighs its points."""
    weighted = any(policy.weight is not None for policy in policies)
    if not weighted:
        return {each.assignment: each.out_of for each in policies}
    return {each.assignment: (each.weight or 0) if each.out_of else 0 for each in policies}


def term_marks(book: Gradebook) -> list[TermMark]:
    policies = graded_policies(book)
    marks: dict[int, dict[str, Reported]] = defaultdict(dict)
    for policy in policies:
        for reported in book.reported(policy.assignment).values():
            marks[reported.student][policy.assignment] = reported
    return totals(book.students.all(), policies, marks)


def totals(
    students: Sequence[Student], policies: Sequence[Policy], marks: Mapping[int, dict[str, Reported]]
) -> list[TermMark]:
    """`marks` are by the student's number, and then by assignment."""
    weight, out_of = weights(policies), {policy.assignment: policy.out_of for policy in policies}
    drops = max((policy.drop_lowest for policy in policies), default=0)
    return [_term_mark(student, marks.get(student.number, {}), weight, out_of, drops) for student in students]


def _term_mark(
    student: Student, marks: dict[str, Reported], weight: dict[str, float], out_of: dict[str, float], drops: int
) -> TermMark:
    """Missing work counts as 0, and excused work not at all. Any other mark without a total holds the term's."""
    shares, unsettled = {}, []
    for name in weight:
        mark = marks.get(name, MISSING)
        if weight[name] and mark.status not in SETTLED:
            unsettled.append(name)
        elif weight[name] and mark.status != EXCUSED:
            shares[name] = (mark.total or 0) / out_of[name]
    if unsettled or not shares:
        return TermMark(student, marks, None, unsettled=tuple(unsettled))
    lowest_first = sorted(shares, key=lambda name: (shares[name], -weight[name]))
    drops = min(drops, len(shares) - 1)
    dropped, kept = lowest_first[:drops], lowest_first[drops:]
    total = 100 * sum(weight[name] * shares[name] for name in kept) / sum(weight[name] for name in kept)
    return TermMark(student, marks, round(total, 2), tuple(dropped))
