"""The steps that the released nbgrader_config.py puts in the place of nbgrader's own."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.api import Gradebook
from nbgrader.converters import NbGraderException
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import SaveAutoGrades

from optgrade.files import folder_entries
from optgrade.grading.unpack import Files
from optgrade.model.results import Status
from optgrade.packaging.nbgrader.marked_notebook import exercise_cells, fill_in
from optgrade.packaging.packed import NBGRADER_PACKS, grade_folder

SIDECARS = ("timestamp.txt", "submission_secret.txt")


def under_any_name(assignment: str, student: str, notebooks: list[str]) -> None:
    """nbgrader drops a renamed notebook. It is given the name that it expects, as the whole folder is graded."""
    folder = Path(notebooks[0]).parent
    name = assignment if assignment in folder.parts else folder.name  # the command may have named a pattern
    notebooks[:] = [str(folder / f"{name}.ipynb")]


class FromRelease(NotebookExporter):
    """Starts from the released notebook, so that nbgrader never has to parse a student's."""

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        ids = resources["nbgrader"]
        with Gradebook(ids["db_url"]) as gradebook:  # whatever fails from here on, no earlier mark stands
            for grade in gradebook.find_submission_notebook(ids["notebook"], ids["assignment"], ids["student"]).grades:
                grade.auto_score, grade.needs_manual_grade = None, True
            gradebook.db.commit()
        course = self.parent.coursedir  # type: ignore[union-attr]
        released = Path(course.format_path(course.release_directory, ".", ids["assignment"]), Path(filename).name)
        return super().from_filename(str(released), resources, **kw)


class Mark(SaveAutoGrades):  # type: ignore[misc]
    """Grades in our sandbox. Without a mark nothing is saved, and the submission awaits manual grading."""

    def preprocess(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        course = self.parent.parent.coursedir
        name, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        root = Path(course.root)
        released = Path(course.format_path(course.release_directory, ".", name))
        handed_out = {entry.name: entry.read() for entry in folder_entries(released) if entry.name != f"{name}.ipynb"}

        def own(files: Files) -> Files:
            return [(file, data) for file, data in files if file not in SIDECARS and handed_out.get(file) != data]

        result, files = grade_folder(
            root / NBGRADER_PACKS / f"{name}.pack",
            Path(course.format_path(course.submitted_directory, student, name)),
            [root / folder for folder in (course.source_directory, course.submitted_directory)],
            own,
        )
        for flag in result.flags:
            self.log.warning("%s: %s", student, flag)
        if result.status is Status.GRADER_ERROR:  # nbgrader goes on, lists it at the end, and retries it next time
            raise NbGraderException(f"{student} has no mark, as the grader failed: {' '.join(result.flags)}")
        points = {exercise: cell.metadata.nbgrader.points for exercise, cell in exercise_cells(notebook).items()}
        if result.exercises and points != {exercise.name: exercise.points for exercise in result.exercises}:
            raise NbGraderException(f"The points have changed. Run `nbgrader generate_assignment {name} --force`.")
        fill_in(notebook, result, dict(files).get(result.file, b""))
        if result.status is Status.GRADED:
            super().preprocess(notebook, resources)
        else:
            self.log.warning("%s has no mark (%s). %s", student, result.status, result.detail)
        return notebook, resources


class Export(CsvExportPlugin):  # type: ignore[misc]
    """nbgrader's CSV file, but with an empty score where it would write a 0 that nobody earned."""

    def export(self, gradebook: Any) -> None:
        super().export(gradebook)
        marked = {
            (assignment.name, submission.student.id)
            for assignment in gradebook.assignments
            for submission in assignment.submissions
            if all(_has_mark(grade) for notebook in submission.notebooks for grade in notebook.grades)
        }
        path = Path(self.to or "grades.csv")
        header, *rows = (line.split(",") for line in path.read_text().splitlines())  # nbgrader never quotes
        for row in rows:
            if (row[header.index("assignment")], row[header.index("student_id")]) not in marked:
                row[-4:-1] = ["", "", ""]  # the raw score, the late penalty and the score
        path.write_text("".join(",".join(row) + "\n" for row in [header, *rows]))


def _has_mark(grade: Any) -> bool:
    return grade.auto_score is not None or grade.manual_score is not None
