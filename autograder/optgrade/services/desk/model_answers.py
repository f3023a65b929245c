"""The instructor's side of a question: what was asked, their own answer, and what that draws."""

from dataclasses import dataclass

from optgrade.authoring.model_output import is_code
from optgrade.authoring.pack import read_pack
from optgrade.errors import UserError
from optgrade.model.course import Course, Pack
from optgrade.model.keys import digest
from optgrade.services.desk.background import Job
from optgrade.services.desk.tasks import run_model_answer
from optgrade.services.term import Term


@dataclass(frozen=True)
class ModelAnswer:
    question: str  # as Markdown, like the text
    text: str
    output: Job | None = None  # for code: its result is a WrittenAnswer


class ModelAnswers:
    """Each is kept until its master is saved again."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], tuple[str, ModelAnswer]] = {}

    def of(self, term: Term, name: str, exercise: str) -> ModelAnswer:
        try:
            course = term.course_as_it_was()
            saved = digest([path.stat().st_mtime_ns for path in course.masters(name)])
            if self._known.get((name, exercise), ("",))[0] != saved:
                self._known[name, exercise] = saved, _read(course, name, exercise)
        except UserError as error:  # marking can go on without it
            return ModelAnswer("", f"It cannot be shown. {error}")
        return self._known[name, exercise][1]


def _read(course: Course, name: str, exercise: str) -> ModelAnswer:
    pack = read_pack(course, name)
    output = Job(run_model_answer, pack, exercise) if is_code(pack, exercise) else None
    return ModelAnswer(_question(pack, exercise), pack.model_answer(exercise), output)


def _question(pack: Pack, exercise: str) -> str:
    """The last text above the answer."""
    for lesson in pack.lessons:
        asked = ""
        for cell in lesson.stub:
            if cell.answer == exercise:
                return asked
            if cell.kind == "markdown" and not cell.answer:
                asked = cell.source
    return ""
