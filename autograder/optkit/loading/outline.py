"""A student's file beside the lesson that it grew from: which statements are theirs, and what each answer needs."""

from collections.abc import Iterable

from optkit.loading.cells import exercise_name
from optkit.loading.needs import Needs, union
from optkit.loading.script import Script
from optkit.loading.statements import Statement
from optkit.settings import Notebook


class Outline:
    """A statement is known by its position. The lesson's imports and definitions come first, and then the file."""

    def __init__(self, script: Script, lesson: Script, notebook: Notebook) -> None:
        self.script, self.notebook = script, notebook
        self.functions = [name for name in notebook.exercises if name not in notebook.values]
        self._given = {statement.text for statement in lesson.statements}
        self.prelude = self._prelude(lesson.statements)
        self.start = len(self.prelude)
        self.statements = self.prelude + script.statements
        self.end = len(self.statements)
        # Each statement's cell, or None if a kernel would not run it.
        self.cells: list[int | None] = list(range(self.start))
        self.cells += [None if cell is None else self.start + cell for cell in script.cells]
        self.own: set[int] = set()  # what the student wrote
        self._definitions: dict[str, list[int]] = {}
        self.blanks: set[int] = set()  # exercises as they were handed out, which must not replace an answer above
        for position, statement in enumerate(script.statements, self.start):
            if self._is_blank(statement):
                self.blanks.add(position)
            elif statement.text not in self._given:
                self.own.add(position)
                for name in statement.binds:
                    self._definitions.setdefault(name, []).append(position)
        self.needs = self.needs_among(range(self.end))

    def at(self, positions: Iterable[int]) -> list[Statement]:
        return [self.statements[position] for position in sorted(positions)]

    def needs_among(self, positions: Iterable[int]) -> Needs:
        kept = {position: self.statements[position] for position in positions if position not in self.blanks}
        return Needs(kept, self.functions)

    def definitions(self, name: str) -> list[int]:
        """The student's own statements that set the name."""
        return self._definitions.get(name, [])

    def checks(self, exercise: str) -> list[int]:
        """Where the exercise is checked. An import may have put its notebook's name in front of its own."""
        unprefixed = exercise.removeprefix(f"{exercise_name(self.notebook.name)}_")
        found = self.script.checks.get(exercise) or self.script.checks.get(unprefixed, [])
        return [self.start + position for position in found]

    def last_check(self, exercise: str) -> int:
        return max(self.checks(exercise), default=self.end)

    def section(self, exercise: str) -> range:
        """From the check before this exercise's, up to its own. Checks in a row share the code above them."""
        last = first = self.last_check(exercise)
        others = {self.start + position for found in self.script.checks.values() for position in found}
        for position in sorted((position for position in others if position < last), reverse=True):
            if self.end_of_cell(position) < first:
                return range(self.end_of_cell(position), last)
            first = position
        return range(last)

    def end_of_cell(self, position: int) -> int:
        end = position + 1
        while end < self.end and self.cells[end] == self.cells[position]:
            end += 1
        return end

    def repairs(self, run: list[Statement]) -> list[str]:
        """What is put right by running these statements, in words for the student."""
        repairs = []
        for name in self.functions:
            worked = [position for position in self.definitions(name) if self.statements[position].is_definition]
            if len(worked) > 1:
                repairs.append(f"{name} is defined {len(worked)} times.")
            if worked and any(blank > worked[-1] and name in self.statements[blank].binds for blank in self.blanks):
                repairs.append(f"The empty {name} below your answer was ignored.")
        file = self.script.statements
        restored = _bound(run) - _bound(file) - set(self.notebook.exercises)
        if restored and not any(statement.sets_any_name for statement in file):
            names = ", ".join(sorted(restored))
            repairs.append(f"The lesson's own {names} stood in, as your file no longer has that code.")
        return repairs

    def _prelude(self, lesson: list[Statement]) -> list[Statement]:
        """The lesson's imports and definitions, and whatever else of it is used but no longer in the file."""
        basics = {position: each for position, each in enumerate(lesson) if each.is_import or each.is_definition}
        used = union(statement.uses for statement in (*self.script.statements, *basics.values()))
        missing = used - _bound(self.script.statements)
        settled = _bound(basics.values()) | set(self.notebook.exercises)
        needed = Needs(dict(enumerate(lesson)), self.functions).of(missing, apart_from=settled)
        return [lesson[position] for position in sorted(needed.union(basics))]

    def _is_blank(self, statement: Statement) -> bool:
        untouched = statement.is_stub or (statement.is_definition and statement.text in self._given)
        return untouched and not statement.binds.isdisjoint(self.notebook.exercises)


def _bound(statements: Iterable[Statement]) -> set[str]:
    return union(statement.binds for statement in statements)
