"""The ways to load a student's file, from the quickest to the most faithful.

The first runs only what the answers seem to need. If an exercise loses marks on it, the others are tried, so
whatever passed its check in the student's own kernel passes here.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath

from optkit.loading.cells import Cell, exercise_name
from optkit.loading.needs import Needs, union
from optkit.loading.plan import Listing, Plan
from optkit.loading.script import Script
from optkit.loading.statements import Statement, read_cell
from optkit.records import printable
from optkit.settings import Notebook
from optkit.values.faults import MAIN

MAX_CHECK_CELLS = 3  # of one exercise, at which its function is tried


class Work:
    """Positions count through the lesson's imports and definitions, which come first, and then the file."""

    def __init__(
        self,
        cells: list[Cell],
        notebook: Notebook,
        helpers: Mapping[str, list[Cell]] = {},
        free_form: Collection[str] = (),
        given_modules: Mapping[str, list[Cell]] = {},
    ) -> None:
        """`free_form` are the exercises whose checks may read any of the file's names."""
        self.notebook, self.free_form = notebook, free_form
        self.listing = Listing()
        self.functions = [name for name in notebook.exercises if name not in notebook.values]
        lesson = Script([Cell("the lesson", source) for source in notebook.given], self.listing)
        self.listing.unparsed.clear()
        self.script = Script(cells, self.listing, notebook.exercises)
        self.repairs = self.script.repairs
        given = [Script(module, Listing()) for module in given_modules.values()]
        self.lesson = frozenset(statement.text for script in (lesson, *given) for statement in script.statements)
        self._helpers = dict(self.script.written)  # of two with one name, the first is found
        for path, module in (*helpers.items(), *given_modules.items()):
            self._helpers.setdefault(path, module)
        self._modules: dict[str, list[Statement]] = {}
        self._plans: dict[object, Plan] = {}

        prelude = self._prelude(lesson.statements)
        self._start = len(prelude)
        self.statements = prelude + self.script.statements
        self._cells = [*range(self._start), *(None if c is None else self._start + c for c in self.script.cells)]
        positions = range(self._start, len(self.statements))
        self._blanks = {position for position in positions if self._is_blank(self.statements[position])}
        self._own = {p for p in positions if self.statements[p].text not in self.lesson} - self._blanks
        self._needs = self._needs_among(range(len(self.statements)))
        self.first = self._tolerant(self._needs.of(self.functions))
        self._explain()

    def plans(self, name: str) -> Iterator[Plan]:
        """The plans on which to try an exercise, in order, leaving out those that could not differ."""
        cuts = self._cuts(name)
        end = len(self.statements)
        if name in self.free_form:
            yield self._with_seeding(self._as_kernel(range(self._start, max(cuts, default=end)), patient=True))
        elif name in self.notebook.values:
            yield from self._value_plans(name, max(cuts, default=end))
        else:
            yield from self._function_plans(name, cuts[-MAX_CHECK_CELLS:])

    def is_answered(self, name: str) -> bool:
        """Whether the student wrote a statement that sets the name, or one that does not parse."""
        if name in self.free_form:
            cuts = sorted(self._start + cut for own in self.script.checks.values() for cut in own)
            last = max(self._cuts(name), default=len(self.statements))
            first = max((cut for cut in cuts if cut < last), default=0)
            return any(first <= position < last for position in self._own) or bool(self.script.errors)
        return name in self.listing.unparsed or any(name in self.statements[p].binds for p in self._own)

    def is_untouched(self, name: str) -> bool:
        """Whether nothing that the name depends on is the student's, other answers apart."""
        others = set(self.notebook.exercises) - {name}
        return not self.is_answered(name) and self._own.isdisjoint(self._needs.of([name], apart_from=others))

    def touching(self, name: str) -> set[Statement]:
        """The statements that could have a part in an exercise's answer."""
        positions = self._own if name in self.free_form else self._needs.touching(name)
        found = {self.statements[position] for position in positions}
        if not union(statement.imported for statement in found).isdisjoint(self._modules):
            found.update(*self._modules.values())
        return found

    def _cuts(self, name: str) -> list[int]:
        """The position of each check of the exercise. An import may have put its notebook's name in front."""
        unprefixed = name.removeprefix(f"{exercise_name(self.notebook.name)}_")
        return [self._start + cut for cut in self.script.checks.get(name) or self.script.checks.get(unprefixed, [])]

    def _with_seeding(self, plan: Plan) -> Plan:
        seeding = read_cell(self.notebook.before_each_cell).statements
        if seeding and plan not in self._plans:
            statements, cells = [], []
            for cell, group in groupby(zip(plan.modules[MAIN], plan.cells or [], strict=True), lambda pair: pair[1]):
                own = [statement for statement, _ in group]
                statements += seeding + own
                cells += [-1 - cell] * len(seeding) + [cell] * len(own)
            cells += [len(self.statements)] * len(seeding)
            self._plans[plan] = replace(
                plan, modules=plan.modules | {MAIN: statements + seeding}, cells=cells, failed={}
            )
        return self._plans.get(plan, plan)

    def _function_plans(self, name: str, cuts: list[int]) -> Iterator[Plan]:
        yield self.first
        touching = self._needs.touching(name) & self._own
        unneeded = self._own - self._needs.of(self.functions)
        patient = any(self.statements[p].may_be_slow and not self.statements[p].only_defines for p in touching)
        if self._modules or self.first.is_cut_short or not all(self.statements[p].only_defines for p in unneeded):
            note = "with all of your top-level code run"
            yield self._tolerant(self._needs.of(self.functions, self._own), note, whole=True, patient=patient)
        definitions = [p for p in sorted(self._own) if name in self.statements[p].binds]
        for cut in reversed(cuts or [self._end_of_cell(position) for position in definitions[:1]]):
            if min(unneeded, default=cut) < cut or not self._is_plain(touching, cut):
                yield self._up_to(name, cut, patient)
        in_force = [max((p for p in definitions if p < cut), default=None) for cut in cuts[-1:]]
        for chosen in dict.fromkeys([*in_force, *definitions[:1]]):
            if chosen is not None and chosen != definitions[-1]:
                kept = [p for p in range(len(self.statements)) if p <= chosen or p not in definitions]
                note = f"by its definition in {self.listing.place_of(self.statements[chosen])}"
                yield self._tolerant(self._needs_among(kept).of([name]), note)

    def _value_plans(self, name: str, cut: int) -> Iterator[Plan]:
        """A value has one try, so each of these runs the file only as far as its check."""
        needed = self._needs.of([name])
        if not any(name in self.statements[p].binds for p in self._own if p < cut):  # the cells were reordered
            cut = len(self.statements)
        if max(needed, default=0) < cut:
            plan = self._tolerant(self._needs.of(set(self.notebook.values) - set(self.free_form)), patient=True)
        else:
            plan = self._tolerant(self._needs_among(range(cut)).of([name]), patient=True)
        yield plan
        if any(position < cut for position in self._own - needed) or plan.failed or self._modules:
            yield self._up_to(name, cut, patient=True)

    def _is_plain(self, positions: set[int], cut: int) -> bool:
        """Whether a kernel would make the same of these statements as the first plan did."""
        if self.first.failed or self.script.errors:
            return False
        for position in positions:
            if position >= cut or self._cells[position] is None:
                return False
        return all(self.statements[position].only_defines for position in positions)

    def _up_to(self, name: str, cut: int, patient: bool) -> Plan:
        """The student's own statements above the cut, and those of the lesson that they need."""
        runnable = [position for position in range(cut) if self._cells[position] is not None]
        chosen = self._needs_among(runnable).of([name], self._own.intersection(runnable))
        return self._as_kernel(sorted(chosen), patient, "as your kernel had it, before the cells further down were run")

    def _as_kernel(self, positions: Iterable[int], patient: bool, note: str = "") -> Plan:
        cells = {p: cell for p in positions if (cell := self._cells[p]) is not None}
        key = ("kernel", tuple(cells), patient)
        if key not in self._plans:
            statements = [self.statements[position] for position in cells]
            if any("_" in statement.uses - statement.binds for statement in statements):
                statements = [
                    _keeping_result(s) if self._end_of_cell(p) == p + 1 else s
                    for p, s in zip(cells, statements, strict=True)
                ]
            modules = self._with_helpers(statements, whole=True)
            self._plans[key] = Plan(self.listing, modules, self.lesson, (), list(cells.values()), patient, note)
        return self._plans[key]

    def _tolerant(self, positions: set[int], note: str = "", *, whole: bool = False, patient: bool = False) -> Plan:
        key = (frozenset(positions), whole, patient)
        if key not in self._plans:
            statements = [self.statements[position] for position in sorted(positions)]
            called = union(s.calls for s in statements if s.is_definition) & union(s.binds for s in statements)
            given = union(s.binds for s in self.statements[: self._start] if s.is_import or s.is_definition)
            guarded = tuple(sorted((called | given | set(self.functions)) - set(self.notebook.values)))
            modules = self._with_helpers(statements, whole)
            self._plans[key] = Plan(self.listing, modules, self.lesson, guarded, None, patient, note, is_whole=whole)
        return self._plans[key]

    def _needs_among(self, positions: Iterable[int]) -> Needs:
        kept = {position: self.statements[position] for position in positions if position not in self._blanks}
        return Needs(kept, self.functions)

    def _prelude(self, lesson: list[Statement]) -> list[Statement]:
        """The lesson's imports and definitions, and whatever else of it is used but no longer in the file."""
        file = self.script.statements
        basics = {p for p, statement in enumerate(lesson) if statement.is_import or statement.is_definition}
        used = union(statement.uses for statement in file) | union(lesson[position].uses for position in basics)
        missing = used - union(statement.binds for statement in file)
        settled = union(lesson[position].binds for position in basics) | set(self.notebook.exercises)
        chosen = Needs(dict(enumerate(lesson)), self.functions).of(missing, apart_from=settled) if missing else set()
        return [lesson[position] for position in sorted(basics | chosen)]

    def _is_blank(self, statement: Statement) -> bool:
        """An exercise as it was handed out, which must not replace an answer above it."""
        untouched = statement.is_stub or (statement.is_definition and statement.text in self.lesson)
        return untouched and not statement.binds.isdisjoint(self.notebook.exercises)

    def _end_of_cell(self, position: int) -> int:
        end = position + 1
        while end < len(self._cells) and self._cells[end] == self._cells[position]:
            end += 1
        return end

    def _with_helpers(self, statements: list[Statement], whole: bool) -> dict[str, list[Statement]]:
        """Adds each module of the student's own that the statements import, wherever in the upload it lies."""
        modules = {MAIN: statements}
        pending = [statements] if self._helpers else []
        while pending:
            imported = union(statement.imported for statement in pending.pop())
            for path in self._helpers:
                if (name := _module_name(path)) in imported and name not in modules:
                    modules[name] = self._helper(path) if whole else self._needed_of_helper(path)
                    pending.append(modules[name])
        return modules

    def _helper(self, path: str) -> list[Statement]:
        name = _module_name(path)
        if name not in self._modules:
            script = Script(self._helpers[path], self.listing)
            self._modules[name] = [s for s in script.statements if not (s.is_stub or s.script_only)]
            self.script.errors += script.errors
            if not self.lesson.issuperset(statement.text for statement in script.statements):
                self.repairs += [*script.repairs, f"Your module {printable(path, 100)} was loaded too."]
        return self._modules[name]

    def _needed_of_helper(self, path: str) -> list[Statement]:
        words = {word for _, source in self.listing.sources.values() for word in re.findall(r"\w+", source)}
        statements = self._helper(path)
        needed = Needs(dict(enumerate(statements)), self.functions).of({*words, *self.notebook.exercises})
        return [statements[position] for position in sorted(needed)]

    def _explain(self) -> None:
        """Tells the student what the first plan puts right."""
        for name in self.functions:
            worked = [p for p in self._own if self.statements[p].is_definition and name in self.statements[p].binds]
            if len(worked) > 1:
                self.repairs.append(f"{name} is defined {len(worked)} times.")
            if worked and any(p > max(worked) and name in self.statements[p].binds for p in self._blanks):
                self.repairs.append(f"The empty {name} below your answer was ignored.")
        file = self.script.statements
        restored = union(s.binds for s in self.first.modules[MAIN]) - union(s.binds for s in file)
        if (restored := restored - set(self.notebook.exercises)) and not any(s.sets_any_name for s in file):
            names = ", ".join(sorted(restored))
            self.repairs.append(f"The lesson's own {names} stood in, as your file no longer has that code.")


def _keeping_result(statement: Statement) -> Statement:
    """A kernel keeps the value of a cell's last expression as `_`."""
    if not isinstance(statement.node, ast.Expr):
        return statement
    assignment = ast.copy_location(ast.Assign([ast.Name("_", ast.Store())], statement.node.value), statement.node)
    return statement.edited(ast.fix_missing_locations(assignment))


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem
