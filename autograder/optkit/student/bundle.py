"""An assignment's folder, as a student gets it."""

import json
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from optkit import MANIFEST
from optkit.checks.attempt import Attempt
from optkit.checks.collect import collect, importing_from
from optkit.checks.suite import Suite
from optkit.hints.diagnosis import diagnose
from optkit.loading.cells import Cell, markdown_cells, notebook_cells, script_cells
from optkit.loading.local import LocalHost
from optkit.loading.session import Session
from optkit.loading.work import Work
from optkit.records import ExerciseResult
from optkit.settings import Exercise, Limits, Notebook
from optkit.student.versions import differences


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        self.name: str = self.manifest["name"]
        self.limits = Limits(**self.manifest["limits"])
        self.exercises = {name: Exercise(**_tuples(entry)) for name, entry in self.manifest["exercises"].items()}
        self.notebooks = [Notebook(**_tuples(entry)) for entry in self.manifest["notebooks"]]
        self.version_notes = differences(self.manifest.get("versions", {}))

    @cached_property
    def suites(self) -> dict[str, Suite]:
        with importing_from(self.folder / "checks"):
            return collect(self.folder / "checks", self.exercises)

    def notebook_of(self, exercise: str) -> Notebook:
        return next(notebook for notebook in self.notebooks if exercise in notebook.exercises)

    def work(self, cells: list[Cell], notebook: Notebook, helpers: dict[str, list[Cell]] | None = None) -> Work:
        free_form = {name for name, suite in self.suites.items() if suite.is_free_form}
        return Work(cells, notebook, helpers or {}, free_form)

    def load(self, path: Path) -> "SavedFile":
        """A saved file, to be loaded the way the grader does."""
        cells = read_cells(path)
        helpers = {file.name: read_cells(file) for file in self.folder.glob("*.py") if file != path}
        sources = {cell.source for cell in cells}
        notebook = max(self.notebooks, key=lambda each: (each.name == path.stem, len(sources.intersection(each.given))))
        return SavedFile(self, self.work(cells, notebook, helpers))

    def check_running(self, name: str, work: Work, host: LocalHost) -> ExerciseResult:
        """Checks the answer that the host's namespace holds. `work` is the code that was run to make it."""
        work.script.checks.clear()  # earlier checks in a kernel's history say nothing of this one
        return self.result(self.attempt(name, work, Session(host, replace(next(work.plans(name)), is_running=True))))

    def attempt(self, name: str, work: Work, session: Session) -> Attempt:
        attempt = Attempt(self.suites[name], work, session, pictures=False)
        attempt.run(public=True)
        return attempt

    def result(self, attempt: Attempt) -> ExerciseResult:
        known = self.manifest["mistakes"].get(attempt.suite.name, [])
        return diagnose(attempt, known).added_to(attempt.result())


class SavedFile:
    def __init__(self, bundle: Bundle, work: Work) -> None:
        self.bundle, self.work = bundle, work
        self.exercises = [name for name in work.notebook.exercises if name in bundle.suites]
        self._host = LocalHost(limits=bundle.limits)
        self._notes: list[str] = []

    @property
    def repairs(self) -> list[str]:
        return list(dict.fromkeys(self.work.repairs + self._notes))

    def check(self, name: str) -> ExerciseResult:
        attempts = []
        for plan in self.work.plans(name):
            attempts.append(attempt := self.bundle.attempt(name, self.work, Session(self._host, plan)))
            if attempt.passed or attempt.overruns or self.work.is_untouched(name):
                break
        best = max(attempts, key=lambda attempt: (attempt.passed, attempt.share))
        self._notes += best.session.plan.repairs(name)
        return self.bundle.result(best)


def read_cells(path: Path) -> list[Cell]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if path.suffix == ".md":
        return markdown_cells(text)
    return notebook_cells(text) if path.suffix == ".ipynb" else script_cells(path.name, text)


def _tuples(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}


open_bundle = cache(Bundle)
