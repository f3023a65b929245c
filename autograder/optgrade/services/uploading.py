"""Marks on their way to an LMS."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace

from optgrade import lms
from optgrade.gradebook.marks import full_result
from optgrade.gradebook.store import Gradebook
from optgrade.model.decisions import EVERYONE, Kind
from optgrade.model.marks import EXCUSED, HELD, Mark
from optgrade.model.policy import Policy
from optgrade.model.results import Result
from optgrade.pages.feedback import feedback_page, feedback_text

Scores = dict[str, list[float]]  # by student
Render = Callable[[Mark, Result, Policy], str]
FOR_GROUP = "The marks of the work itself, before any late penalty or change for one student"


def uploaded_scores(book: Gradebook, name: str) -> Scores:
    """All that grade files and pushes have given. Any other mark in the LMS is somebody's own, and is kept."""
    return book.setting(name, "uploaded", Scores) or {}


def remember_uploaded(book: Gradebook, name: str, scores: Mapping[str, float]) -> None:
    known = uploaded_scores(book, name)
    new = {student: score for student, score in scores.items() if score not in known.get(student, [])}
    if new:
        book.set(name, "uploaded", known | {student: [*known.get(student, []), new[student]] for student in new})


def upload_mark(
    book: Gradebook, mark: Mark, match: lms.Match, policy: Policy, uploaded: Scores, page: Callable[[], str]
) -> lms.UploadMark:
    def rendered(render: Render, *, for_group: bool) -> str:
        result = full_result(book, mark)
        if result is None:
            return ""
        return render(_of_the_work(mark, result) if for_group else mark, result, policy)

    return lms.UploadMark(
        match,
        mark.total,
        page,
        text=partial(rendered, feedback_text, for_group=False),
        group_page=partial(rendered, feedback_page, for_group=True),
        group_text=partial(rendered, feedback_text, for_group=True),
        personal=bool(mark.penalty or mark.slip_days or mark.decisions),
        withheld=mark.status in (HELD, EXCUSED),
        held=mark.status == HELD,
        uploaded=[score for id in match.aliases for score in uploaded.get(id, [])],
    )


def _of_the_work(mark: Mark, result: Result) -> Mark:
    """Without the student's name, and without whatever staff have decided for them alone."""
    scores = dict(mark.scores)
    overridden = {decision.subject for decision in mark.decisions if decision.kind is Kind.OVERRIDE}
    scores |= {exercise.name: exercise.score for exercise in result.exercises if exercise.name in overridden}
    for_all = [each for each in mark.decisions if each.student == EVERYONE and each.kind is Kind.AWARD]
    total = round(sum(scores.values()), 2) if scores else None
    shared = Mark(FOR_GROUP, "", str(result.status), total, scores=scores, result=mark.result)
    return replace(shared, decisions=tuple(for_all), remarks=mark.remarks)
