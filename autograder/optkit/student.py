"""What a student calls: in the notebook, and through pytest."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from optkit import MANIFEST
from optkit.checks.attempt import Attempt
from optkit.checks.suite import collect, importing_from
from optkit.loading.cells import Cell, notebook_cells, script_cells
from optkit.loading.local import LocalHost
from optkit.loading.plan import make_plan
from optkit.loading.session import Session
from optkit.records import ExerciseResult, Outcome
from optkit.text import describe

HIDDEN_FOLLOW = "These are only the public checks. Hidden checks follow when you hand in, and carry most of the points."


class Bundle:
    """An assignment's folder, as a student gets it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        self.name: str = self.manifest["name"]
        self.points: dict[str, float] = {name: entry["points"] for name, entry in self.manifest["exercises"].items()}
        with importing_from(folder / "checks"):
            self.checks = collect(folder / "checks/public_checks.py", None, self.points, {})

    def load(self, path: Path) -> Session:
        """Loads a saved file the way the grader does."""
        helpers = {file.name: _cells(file) for file in self.folder.glob("*.py") if file != path}
        given = [Cell("the lesson", source) for source in self.manifest["notebooks"][0]["given"]]
        return Session(LocalHost(), make_plan(_cells(path), given, self.points, helpers))

    def check(self, exercise: str, session: Session) -> ExerciseResult:
        attempt = Attempt(exercise, session, pictures=False)
        attempt.run(
            [check for check in self.checks if check.exercise == exercise], self.manifest["limits"]["cpu_seconds"]
        )
        return attempt.result(self.points[exercise], self.manifest["mistakes"].get(exercise, []))


def _cells(path: Path) -> list[Cell]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return notebook_cells(text) if path.suffix == ".ipynb" else script_cells(path.name, text)


open_bundle = cache(Bundle)


def _nearby_bundle(namespace: dict[str, Any]) -> Bundle:
    folders = [Path(namespace.get("__file__", "notebook")).resolve().parent, Path(__file__).parent.parent]
    for folder in folders:
        if (folder / MANIFEST).exists():
            return open_bundle(folder)
    raise FileNotFoundError(f"{MANIFEST} is missing. Unzip the whole assignment, and work in its folder.")


def check(exercise: str) -> None:
    """Runs an exercise's public checks on the function as it is now defined."""
    namespace = sys._getframe(1).f_globals
    bundle = _nearby_bundle(namespace)
    name = getattr(exercise, "__name__", exercise)
    if name not in bundle.points:
        print(f"There is no exercise {name!r}. Choose from: {', '.join(bundle.points)}.")
        return
    result = bundle.check(name, Session(LocalHost(namespace), None))
    print(describe(result))
    if result.outcome is not Outcome.NOT_ATTEMPTED:
        print(HIDDEN_FOLLOW)
    # When nbgrader itself runs the notebook, it gives full marks to every cell that does not raise.
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        raise RuntimeError("This is not a mark: nbgrader was run without the course's nbgrader_config.py.")
    if os.environ.get("NBGRADER_EXECUTION") == "validate" and result.outcome is not Outcome.PASSED:
        raise AssertionError(describe(result))


def check_saved_file(file: str | None = None) -> None:
    """Loads the saved file the way the grader will, runs every public check, and says what to upload."""
    namespace = sys._getframe(1).f_globals
    bundle = _nearby_bundle(namespace)
    running = namespace.get("__file__") or namespace.get("__session__") or namespace.get("__vsc_ipynb_file__")
    if not (running and Path(running).is_file()):
        running = bundle.folder / f"{bundle.name}.ipynb"
    path = Path(file or running).resolve()
    if "google.colab" in sys.modules and not file:
        print(
            "Colab keeps this notebook in your Drive, where this cell cannot read it. Choose File > Download > "
            ".ipynb and upload that file for marking. To check it first, add it to the Files panel and call "
            'check_saved_file("/content/its-name.ipynb").'
        )
        return
    try:
        session = bundle.load(path)
    except (OSError, ValueError) as error:
        print(f'{path.name} cannot be read ({error}). Save your work, or call check_saved_file("its-name.ipynb").')
        return
    results = [bundle.check(exercise, session) for exercise in bundle.points]
    print(f"{path.name}, as last saved:", *session.repairs, *map(describe, results), sep="\n")
    print(f"\n{_verdict(results)}\n{HIDDEN_FOLLOW}\nSave, then upload this one file: {path.name}")


def _verdict(results: Sequence[ExerciseResult]) -> str:
    to_do = [result.name for result in results if result.outcome is not Outcome.PASSED]
    if not to_do:
        return "Every public check passes."
    return f"Still to do: {', '.join(to_do)}. (If you have done them, save and run this cell again.)"


@contextmanager
def when_ready() -> Iterator[None]:
    """Wraps a demonstration, which waits politely until the functions that it uses are written."""
    try:
        yield
    except NotImplementedError as error:
        if error.args:  # a library's, with its reason: a stub gives none
            raise
        frame = error.__traceback__
        while frame and frame.tb_next:
            frame = frame.tb_next
        name = frame.tb_frame.f_code.co_name if frame else "the exercise above"
        print(f"Still to do: write {name}, then run this cell again.")
