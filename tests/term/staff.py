"""A course of three small assignments, and its commands run in this process.

Running students' code is what takes time, and other tests cover it, so a stand-in reads the marks off the files.
"""

import io
import json
import shutil
from contextlib import redirect_stdout
from itertools import count
from unittest.mock import patch

import pytest

from optgrade.cli import cli
from optgrade.errors import UserError
from optgrade.model.results import Hold, Result, Status, WrittenAnswer
from optkit.records import CheckResult, ExerciseResult, Failure, Outcome
from tests.support import BIASED, RIGHT, grades, notebook, write_all

ASSIGNMENTS = ("samples", "second", "third")
STUB, NOTHING, DOUBTFUL = "def mean(x): pass", "x = 1", RIGHT + "# doubtful"
DUE = {"samples": "2027-03-12 23:59", "second": "2027-04-12 23:59", "third": "2027-05-12 23:59"}
WORK = (RIGHT, BIASED, STUB, NOTHING, DOUBTFUL)


def settings():
    """grading.yml as a dict."""
    exercises = {"mean": {"points": 4}, "variance": {"points": 6, "builds_on": ["mean"]}}
    return {
        **{"term": "spring", "start": "2027-01-11", "seed": "a-test-seed", "timezone": "Europe/Zurich"},
        "late": {"grace_minutes": 15, "percent_per_day": 10, "max_percent": 50},
        "assignments": {name: {"due": DUE[name], "exercises": json.loads(json.dumps(exercises))} for name in DUE},
    }


def make_course(small_course, folder):
    shutil.copytree(small_course / "solutions/samples", folder / "solutions/samples")
    for name in ASSIGNMENTS[1:]:
        shutil.copytree(folder / "solutions/samples", folder / "solutions" / name)
    Staff(folder).run("build")
    return folder


def stand_in(job, files):
    text = b"".join(content for _, content in files).decode()
    if "def mean" not in text:
        return Result(Status.NO_ANSWERS, "There is no answer in it.")
    exercises, written = [], []
    for name, exercise in job.pack.settings.exercises.items():
        if exercise.manual:
            written.append(WrittenAnswer(name, text.partition("# essay")[2]))
        elif "crash" in text:
            crash = CheckResult("Is right.", True, 1, 1, 0, Failure("NameError", where="np.mean(x)"))
            exercises.append(ExerciseResult(name, exercise.points, 0, Outcome.FAILED, (crash,)))
        elif STUB in text:
            exercises.append(ExerciseResult(name, exercise.points, 0, Outcome.NOT_ATTEMPTED, ()))
        elif name == "mean" or "- 1)" in text:
            exercises.append(ExerciseResult(name, exercise.points, exercise.points, Outcome.PASSED, ()))
        else:
            wrong = CheckResult("Is right.", True, 1, 1, 0, Failure("It is biased."))
            exercises.append(ExerciseResult(name, exercise.points, 0, Outcome.FAILED, (wrong,)))
    holds = (Hold("library", "It imports what the grader lacks."),) if "doubtful" in text else ()
    return Result(Status.GRADED, exercises=tuple(exercises), code=text, holds=holds, written=tuple(written))


class Staff:
    def __init__(self, root):
        self.root, self.settings, self.downloads = root, settings(), count()
        self.results = root / "results/spring"
        self.killed_after = None  # so many results of the next run

    def run(self, *args):
        """Saves `settings` as grading.yml, runs the command, and returns what it printed."""
        write_all(self.root, {"grading.yml": json.dumps(self.settings, indent=1)})
        with redirect_stdout(output := io.StringIO()), patch("optgrade.services.grade.grade_all", self._grade_all):
            cli.main(["--course", str(self.root), *map(str, args)], standalone_mode=False)
        return output.getvalue()

    def _grade_all(self, job, tasks, workers, **options):
        for done, (key, task) in enumerate(tasks):
            if done == self.killed_after:
                raise KeyboardInterrupt
            yield key, stand_in(job, task.files)

    def decide(self, *args):
        return self.run(*args, "--reason", "agreed", "--by", "Tam")

    def refused(self, *args):
        """The message of a command that must fail, and change no result."""
        before = self.snapshot()
        with pytest.raises(UserError) as error:
            self.run(*args)
        assert self.snapshot() == before
        return str(error.value)

    def snapshot(self):
        return {path: path.read_bytes() for path in (self.root / "results").rglob("*") if path.is_file()}

    def download(self, files):
        return write_all(self.root / f"download-{next(self.downloads)}", files)

    def roster(self, content):
        return ["--roster", self.download({"roster.csv": content}) / "roster.csv"]

    def grade(self, assignment, *options, **work):
        """Plain files, which have no times."""
        folder = self.download({f"{student}.py": code for student, code in work.items()})
        return self.run("grade", assignment, *([folder] if work else []), *options)

    def hand_in(self, assignment, *options, **work):
        """Each student's code with its time in UTC, in nbgrader's layout."""
        files = {}
        for student, (code, when) in work.items():
            files[f"submitted/{student}/{assignment}/{assignment}.ipynb"] = notebook(code)
            files[f"submitted/{student}/{assignment}/timestamp.txt"] = f"{when}:00.000000 UTC"
        return self.run("grade", assignment, self.download(files) / "submitted", *options)

    def rows(self, assignment=""):
        return grades(self.results / assignment)

    def marks(self, assignment):
        """Each total, or else the status."""
        return {id: float(row["total"]) if row["total"] else row["status"] for id, row in self.rows(assignment).items()}

    def term_totals(self):
        return {id: float(row["total"]) if row["total"] else None for id, row in self.rows().items()}

    def text(self, name):
        return (self.results / name).read_text()
