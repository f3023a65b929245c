"""The modules beside a student's file: their own, wherever in the upload they lie, and the assignment's."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from optkit.loading.cells import Cell
from optkit.loading.needs import Needs, union
from optkit.loading.script import Script
from optkit.loading.statements import Statement
from optkit.records import printable


class Helpers:
    def __init__(self, files: Iterable[tuple[str, list[Cell]]], main: Script, lesson: frozenset[str]) -> None:
        """Of two files with one module name, the first is found. Their repairs are added to those of `main`."""
        self._main, self._lesson = main, lesson
        self._files: dict[str, tuple[str, list[Cell]]] = {}
        for path, cells in files:
            file = PurePosixPath(path)
            self._files.setdefault(file.parent.name if file.stem == "__init__" else file.stem, (path, cells))
        self.read: dict[str, list[Statement]] = {}  # those that something has imported, by name

    def imported_by(
        self, statements: list[Statement], answers: Collection[str], *, whole: bool
    ) -> dict[str, list[Statement]]:
        """The statements of each module that these import, directly or not. Unless `whole`, only the needed ones."""
        modules: dict[str, list[Statement]] = {}
        pending = [statements] if self._files else []
        while pending:
            imported = union(statement.imported for statement in pending.pop())
            for name in sorted(imported & self._files.keys() - modules.keys()):
                modules[name] = self._statements(name) if whole else self._needed(name, answers)
                pending.append(modules[name])
        return modules

    def _statements(self, name: str) -> list[Statement]:
        if name not in self.read:
            path, cells = self._files[name]
            script = Script(cells, self._main.listing)
            self.read[name] = [each for each in script.statements if not (each.is_stub or each.script_only)]
            self._main.errors += script.errors
            if not self._lesson.issuperset(statement.text for statement in script.statements):
                self._main.repairs += [*script.repairs, f"Your module {printable(path, 100)} was loaded too."]
        return self.read[name]

    def _needed(self, name: str, answers: Collection[str]) -> list[Statement]:
        """Those behind any word of the other files."""
        own = {cell.source for cell in self._files[name][1]}
        words = set(answers)
        for _, source in self._main.listing.sources.values():
            words.update(() if source in own else re.findall(r"\w+", source))
        statements = self._statements(name)
        needed = Needs(dict(enumerate(statements)), answers).of(words)
        return [statements[position] for position in sorted(needed)]
