"""The steps that the released nbgrader_config.py puts in the place of nbgrader's own.

An assignment that optgrade did not release has no pack, and goes through nbgrader's own steps.
"""

from functools import lru_cache
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import AssignLatePenalties, NbGraderPreprocessor, SaveAutoGrades

from optgrade.files import folder_entries
from optgrade.grading.unpack import Files
from optgrade.model.results import Result, Status
from optgrade.packaging.nbgrader.marked_notebook import exercise_cells, fill_in
from optgrade.packaging.nbgrader.source_notebook import STUB
from optgrade.packaging.packed import NBGRADER_PACKS, grade_folder, has_mark, staff_notes

SIDECARS = ("timestamp.txt", "submission_secret.txt")


def _pack_file(assignment: str) -> Path:
    """nbgrader's commands are run in the course's folder, which is how they find nbgrader_config.py."""
    return Path(NBGRADER_PACKS, f"{assignment}.pack").resolve()


def under_any_name(assignment: str, student: str, notebooks: list[str]) -> None:
    """nbgrader drops a renamed notebook. It is given the names that it expects, as the whole folder is graded."""
    folder = Path(notebooks[0]).parent
    name = assignment if assignment in folder.parts else folder.name  # the command may have named a pattern
    if _pack_file(name).is_file():
        notebooks[:] = [str(folder / path.name) for path in sorted(Path("source", name).glob("*.ipynb"))]


class OurStubs(NbGraderPreprocessor):  # type: ignore[misc]
    """Follows ClearSolutions, which knows neither scaffolds nor values, and gives students the stubs of student.zip."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        cell.source = cell.metadata.pop(STUB, cell.source)
        return cell, resources


class FromRelease(NotebookExporter):
    """Starts from the released notebook, so that nbgrader never has to parse a student's."""

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        ids = resources["nbgrader"]
        if not _pack_file(ids["assignment"]).is_file():
            return super().from_filename(filename, resources, **kw)
        with Gradebook(ids["db_url"]) as gradebook:  # whatever fails from here on, no earlier mark stands
            for grade in gradebook.find_submission_notebook(ids["notebook"], ids["assignment"], ids["student"]).grades:
                grade.auto_score, grade.needs_manual_grade = None, True
            gradebook.db.commit()
        course = self.parent.coursedir  # type: ignore[union-attr]
        released = Path(course.format_path(course.release_directory, ".", ids["assignment"]), Path(filename).name)
        return super().from_filename(str(released), resources, **kw)


class Step(NbGraderPreprocessor):  # type: ignore[misc]
    def run(self, steps: list[Any], notebook: Any, resources: Any) -> tuple[Any, Any]:
        for step in steps:
            notebook, resources = step(parent=self.parent)(notebook, resources)
        return notebook, resources


class Sanitize(Step):
    def preprocess(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        ours = _pack_file(resources["nbgrader"]["assignment"]).is_file()
        return self.run([] if ours else Autograde.sanitize_preprocessors.default(), notebook, resources)


class Mark(Step):
    """Grades in our sandbox. Without a mark nothing is saved, and the submission awaits manual grading."""

    def preprocess(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        name, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        if not _pack_file(name).is_file():
            return self.run(Autograde.autograde_preprocessors.default(), notebook, resources)
        result, files = _grade(self.parent.parent, name, student)
        if result.flags or not has_mark(result):
            self.log.warning("%s: %s", student, staff_notes(result))
        if result.status is Status.GRADER_ERROR:  # nbgrader goes on, lists it at the end, and retries it next time
            raise NbGraderException(f"{student} has no mark, as the grader failed: {' '.join(result.flags)}")
        graded = {exercise.name: exercise.points for exercise in result.exercises}
        points = {exercise: cell.metadata.nbgrader.points for exercise, cell in exercise_cells(notebook).items()}
        if graded and not points.items() <= graded.items():
            raise NbGraderException(f"The points have changed. Run `nbgrader generate_assignment {name} --force`.")
        fill_in(notebook, resources["nbgrader"]["notebook"], result, files)
        return self.run([SaveAutoGrades] * has_mark(result) + [AssignLatePenalties], notebook, resources)


@lru_cache(maxsize=1)  # once in a run, for all of a submission's notebooks
def _grade(run: Any, name: str, student: str) -> tuple[Result, Files]:
    course = run.coursedir
    released = Path(course.format_path(course.release_directory, ".", name))
    handed_out = {entry.name: entry.read() for entry in folder_entries(released) if not entry.name.endswith(".ipynb")}

    def own(files: Files) -> Files:
        return [(file, data) for file, data in files if file not in SIDECARS and handed_out.get(file) != data]

    submitted = Path(course.format_path(course.submitted_directory, student, name))
    secrets = [Path(course.root, folder) for folder in (course.source_directory, course.submitted_directory)]
    return grade_folder(_pack_file(name), submitted, secrets, own)


class Export(CsvExportPlugin):  # type: ignore[misc]
    """nbgrader's CSV file, but with an empty score where it would write a 0 that nobody earned."""

    def export(self, gradebook: Any) -> None:
        super().export(gradebook)
        marked = set()
        for assignment in gradebook.assignments:
            for submission in assignment.submissions:
                grades = [grade for notebook in submission.notebooks for grade in notebook.grades]
                if all(grade.auto_score is not None or grade.manual_score is not None for grade in grades):
                    marked.add((assignment.name, submission.student.id))
        path = Path(self.to or "grades.csv")
        header, *rows = (line.split(",") for line in path.read_text().splitlines())  # nbgrader never quotes
        for row in rows:
            assignment, student = row[header.index("assignment")], row[header.index("student_id")]
            if _pack_file(assignment).is_file() and (assignment, student) not in marked:
                row[-4:-1] = ["", "", ""]  # the raw score, the late penalty and the score
        path.write_text("".join(",".join(row) + "\n" for row in [header, *rows]))
