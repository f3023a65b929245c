"""`optgrade similar`: the pairs of submissions that are likeliest to be copies. It changes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from optgrade import lms
from optgrade.authoring.pack import read_pack
from optgrade.copying.fingerprints import statements
from optgrade.copying.pairs import Comparison, Passage, Work
from optgrade.errors import UserError
from optgrade.gradebook.database import FILE
from optgrade.gradebook.marks import Marks
from optgrade.model.course import Course
from optgrade.model.keys import digest
from optgrade.model.results import Result
from optgrade.model.students import Participant, label
from optgrade.services.term import Term, open_term
from optkit.records import Outcome


@dataclass(frozen=True)
class Side:
    student: str  # as in grades.csv; for a group's work, that of its first member
    name: str  # a group's, for a group's work
    term: str  # empty for the one that is being looked at
    code: str
    lines: list[int]  # those of `code` that match, numbered from 1

    @property
    def label(self) -> str:
        return label(self.student, self.name) + (f" in {self.term}" if self.term else "")


@dataclass(frozen=True)
class Pair:
    first: Side
    second: Side
    score: float  # from 0 to 1. It orders the pairs, and is no probability
    shared_mistakes: list[str]  # the exercises in which both have the same wrong results, as few others do
    passages: list[Passage]


@dataclass(frozen=True)
class Similarity:
    pairs: list[Pair]  # the likeliest first
    submissions: int
    earlier: int  # how many more came from earlier terms


class _Mistake(NamedTuple):
    exercise: str
    results: str


@dataclass(frozen=True)
class _Submission:
    members: list[Participant]
    term: str
    code: str
    mistakes: frozenset[_Mistake]


def similar(term: Term, name: str, *, earlier: Sequence[str] = (), top: int = 20) -> Similarity:
    """`earlier` are other terms to compare with, each by its name or by the folder of its gradebook."""
    submissions = list(_submissions(term, name, ""))
    own = len(submissions)
    cells = _given_cells(term, name)
    for source in dict.fromkeys(earlier):
        out = Path(source) if (Path(source) / FILE).is_file() else None
        with open_term(term.course, name, out=out, term=None if out else source, dry_run=True) as other:
            if other.folder.resolve() == term.folder.resolve():
                raise UserError(f"{source} is the term that is being looked at. Name an earlier one.")
            submissions += _submissions(other, name, other.name)
            cells += _given_cells(other, name)
    unchanged = frozenset(cell.strip() for cell in cells)
    works = [Work(statements(each.code, unchanged), each.mistakes) for each in submissions]
    as_script = "\n".join(cells)  # there, variables flow from one cell to the next
    comparison = Comparison(works, given=[each for cell in (*cells, as_script) for each in statements(cell)])
    groups = [{member.group for member in each.members} - {""} for each in submissions]

    def is_wanted(first: int, second: int) -> bool:
        return first < own and (second >= own or groups[first].isdisjoint(groups[second]))

    pairs = []
    for score, first, second in comparison.likeliest(top, is_wanted):
        passages = comparison.passages(first, second)
        mistakes = submissions[first].mistakes & comparison.shared_mistakes(first, second)
        first_side = _side(submissions[first], [passage.first_lines for passage in passages])
        second_side = _side(submissions[second], [passage.second_lines for passage in passages])
        pairs.append(Pair(first_side, second_side, score, sorted(each.exercise for each in mistakes), passages))
    return Similarity(pairs, own, len(submissions) - own)


def _given_cells(term: Term, name: str) -> list[str]:
    """Where an earlier term's course is gone, what its whole class shares is ignored all the same."""
    course = term.course
    if not term.is_current and course.archive(term.name).is_dir():
        course = Course(course.archive(term.name))
    if name not in course.config.assignments:
        return []
    return [cell for notebook in read_pack(course, name).notebooks for cell in notebook.given]


def _submissions(term: Term, name: str, term_name: str) -> Iterator[_Submission]:
    """Work that a group handed in together comes once."""
    members: dict[object, list[Participant]] = {}
    results: dict[object, int | None] = {}
    for marking in Marks(term.book, name).markings():
        if marking.stored:
            work = lms.joint_work(marking.stored.submission)
            members.setdefault(work, []).append(marking.participant)
            results[work] = marking.stored.result
    for work, number in results.items():
        result = term.book.submissions.result(number)
        if result and result.code:
            yield _Submission(members[work], term_name, result.code, frozenset(_mistakes(result)))


def _mistakes(result: Result) -> Iterator[_Mistake]:
    for exercise in result.exercises:
        if exercise.outcome is Outcome.FAILED:
            failures = [(check, check.failure) for check in exercise.failed_checks if check.failure]
            seen = [(check.title, check.passed, failure.returned or failure.message) for check, failure in failures]
            yield _Mistake(exercise.name, digest(seen))


def _side(submission: _Submission, passages: list[list[int]]) -> Side:
    first, *others = submission.members
    name = (first.group or f"{first.name or first.key} and {len(others)} more") if others else first.name
    return Side(
        first.key, name, submission.term, submission.code, sorted({line for lines in passages for line in lines})
    )
