"""Our results as otter's, and the plugin for `otter run`. Both rest on otter's internals, hence its pin."""

import shutil
from pathlib import Path
from typing import Any

from otter.plugins import AbstractOtterPlugin
from otter.run.run_autograder.runners import python_runner
from otter.test_files import ExceptionTestFile, GradingResults, TestCase, TestCaseResult

from optgrade.grading.unpack import Files
from optgrade.grading.worker import shut_down
from optgrade.model.results import Result
from optgrade.packaging.otter.no_mark import without_mark
from optgrade.packaging.packed import OTTER_PACK, grade_folder, has_mark, loading_notes, no_mark_notice, staff_notes
from optkit.records import ExerciseResult, Outcome
from optkit.text import describe

PLACEHOLDER = "tests/optgrade_did_not_run.py"
HIDDEN_FOLLOW = "These are only the public checks. The hidden ones and your mark show once grades are published."


class Question(ExceptionTestFile):  # type: ignore[misc]
    def __init__(self, exercise: ExerciseResult) -> None:
        case = TestCase(exercise.name, "", True, exercise.points, None, None)
        super().__init__(exercise.name, "", [case])
        self.test_case_results = [TestCaseResult(case, describe(exercise), exercise.outcome is Outcome.PASSED)]
        self.update_score(exercise.score)

    def summary(self, public_only: bool = False) -> str:
        return "" if public_only else str(self.test_case_results[0].message)


class Marks(GradingResults):  # type: ignore[misc]
    """otter shows the public summary and its status at once, so both are made from the public view alone."""

    def __init__(self, result: Result) -> None:
        super().__init__([Question(exercise) for exercise in result.exercises if has_mark(result)])
        self.result = result

    @property
    def passed_all_public(self) -> bool:
        return {exercise.outcome for exercise in self.result.public_view().exercises} <= {Outcome.PASSED}

    def summary(self, public_only: bool = False) -> str:
        if not has_mark(self.result):
            return no_mark_notice(self.result)
        view = self.result.public_view() if public_only else self.result
        by_hand = [f"{answer.exercise} is marked by hand." for answer in self.result.written]
        parts = [loading_notes(view), *map(describe, view.exercises), *by_hand]
        return "\n\n".join([*parts, HIDDEN_FOLLOW] if public_only else parts)

    def to_gradescope_dict(self, ag_config: Any) -> dict[str, Any]:
        if not has_mark(self.result):
            return without_mark(self.result)
        return {"stdout_visibility": "hidden", "test_output_format": "text", **super().to_gradescope_dict(ag_config)}


class Plugin(AbstractOtterPlugin):  # type: ignore[misc]
    def before_grading(self, config: Any) -> None:
        submission = Path(self.submission_path).parent

        def take(files: Files) -> Files:
            return [(name, content) for name, content in files if name not in (PLACEHOLDER, "__init__.py")]

        source = submission.parent / "source"
        self.marks = Marks(grade_folder(source / OTTER_PACK, submission, [source], take)[0])
        shut_down()
        for path in submission.iterdir():  # otter's own copies; it would go on to unpickle an .OTTER_LOG
            shutil.rmtree(path) if path.is_dir() else path.unlink()

        # No hook keeps otter from starting a kernel, so its next step is replaced, for this one call.
        execute = python_runner.grade_notebook

        def hand_over(*args: Any, plugin_collection: Any, **kwargs: Any) -> Marks:
            python_runner.grade_notebook = execute
            plugin_collection.run("after_grading", self.marks)
            return self.marks

        python_runner.grade_notebook = hand_over

    def generate_report(self) -> str:
        return staff_notes(self.marks.result)
