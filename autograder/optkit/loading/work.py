"""The ways to load a student's file, from the quickest to the most faithful.

The first runs only what the answers seem to need. If an exercise loses marks on it, the others are tried, so
whatever passed its check in the student's own kernel passes here.
"""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping

from optkit.loading.cells import Cell
from optkit.loading.helpers import Helpers
from optkit.loading.needs import union
from optkit.loading.outline import Outline
from optkit.loading.plan import Listing, Plan
from optkit.loading.script import Script
from optkit.loading.statements import Statement, read_cell
from optkit.settings import Notebook
from optkit.values.faults import MAIN

MAX_CHECK_CELLS = 3  # of one exercise, at which its function is tried
WHOLE = "with all of your top-level code run"
AT_ITS_CHECK = "as your kernel had it, before the cells further down were run"


class Work:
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
        lesson = Script([Cell("the lesson", source) for source in notebook.given], self.listing)
        self.listing.unparsed.clear()
        self.script = Script(cells, self.listing, notebook.exercises)
        given = [lesson, *(Script(module, Listing()) for module in given_modules.values())]
        self.lesson = frozenset(statement.text for script in given for statement in script.statements)
        self.outline = Outline(self.script, lesson, notebook)
        self.functions = self.outline.functions
        files = [*self.script.written.items(), *helpers.items(), *given_modules.items()]
        self._helpers = Helpers(files, self.script, self.lesson)
        self._plans: dict[object, Plan] = {}
        self._needed = self.outline.needs.of(self.functions)
        self.first = self._tolerant(self._needed)
        self.repairs = self.script.repairs
        self.repairs += self.outline.repairs(self.first.modules[MAIN])

    def plans(self, name: str) -> Iterator[Plan]:
        """The plans on which to try an exercise, in order, leaving out those that could not differ."""
        if name in self.free_form:
            yield self._as_kernel(range(self.outline.start, self.outline.last_check(name)), patient=True)
        elif name in self.notebook.values:
            yield from self._value_plans(name)
        else:
            yield self.first
            yield from self._fuller_plans(name)
            yield from self._earlier_definitions(name)

    def is_answered(self, name: str) -> bool:
        """Whether the student wrote a statement that sets the name, or one that does not parse."""
        if name in self.free_form:
            return not self.outline.own.isdisjoint(self.outline.section(name)) or bool(self.script.errors)
        return name in self.listing.unparsed or bool(self.outline.definitions(name))

    def is_untouched(self, name: str) -> bool:
        """Whether nothing that the name depends on is the student's, other answers apart."""
        if self.is_answered(name):
            return False
        needed = self.outline.needs.of([name], apart_from=set(self.notebook.exercises) - {name})
        may_be_set = any(name in statement.alters for statement in self.outline.at(self.outline.own))  # by `global`
        return not may_be_set and self.outline.own.isdisjoint(needed)

    def touching(self, name: str) -> set[Statement]:
        """The statements that could have a part in an exercise's answer."""
        outline, modules = self.outline, self._helpers.read
        found = set(outline.at(outline.own if name in self.free_form else outline.needs.touching(name)))
        if any(not statement.imported.isdisjoint(modules) for statement in found):
            found.update(*modules.values())
        return found

    def _fuller_plans(self, name: str) -> Iterator[Plan]:
        """All of the student's code, and then their kernel as it was at each of the last checks."""
        outline = self.outline
        touching, left_out = outline.needs.touching(name) & outline.own, outline.own - self._needed
        patient = any(statement.may_be_slow and not statement.only_defines for statement in outline.at(touching))
        if self._helpers.read or self.first.is_cut_short or not _only_define(outline.at(left_out)):
            yield self._tolerant(outline.needs.of(self.functions, outline.own), WHOLE, whole=True, patient=patient)
        cuts = outline.checks(name) or [outline.end_of_cell(first) for first in outline.definitions(name)[:1]]
        for cut in reversed(cuts[-MAX_CHECK_CELLS:]):
            if any(position < cut for position in left_out) or self._kernel_may_differ(touching, cut):
                yield self._up_to(name, cut, patient)

    def _kernel_may_differ(self, positions: set[int], cut: int) -> bool:
        """Whether a kernel could make something else of these statements than the first plan did."""
        if self.first.failed or self.script.errors or not _only_define(self.outline.at(positions)):
            return True
        return any(position >= cut or self.outline.cells[position] is None for position in positions)

    def _earlier_definitions(self, name: str) -> Iterator[Plan]:
        """The one in force at its check, and then the first."""
        outline = self.outline
        definitions = outline.definitions(name)
        in_force = [position for position in definitions if position < outline.last_check(name)][-1:]
        for chosen in dict.fromkeys(in_force + definitions[:1]):
            if later := {position for position in definitions if position > chosen}:
                needs = outline.needs_among(position for position in range(outline.end) if position not in later)
                place = self.listing.place_of(outline.statements[chosen])
                yield self._tolerant(needs.of([name]), f"by its definition in {place}")

    def _value_plans(self, name: str) -> Iterator[Plan]:
        """A value has one try, so each of these runs the file only as far as its check."""
        outline = self.outline
        needed, cut = outline.needs.of([name]), outline.last_check(name)
        if min(outline.definitions(name), default=cut) >= cut:  # the cells were reordered
            cut = outline.end
        if max(needed, default=0) < cut:  # as for most values, which can then share one plan
            plan = self._tolerant(outline.needs.of(set(self.notebook.values) - set(self.free_form)), patient=True)
        else:
            plan = self._tolerant(outline.needs_among(range(cut)).of([name]), patient=True)
        yield plan
        if plan.failed or self._helpers.read or any(position < cut for position in outline.own - needed):
            yield self._up_to(name, cut, patient=True)

    def _up_to(self, name: str, cut: int, patient: bool) -> Plan:
        """The student's own statements above the cut, and those of the lesson that they need."""
        runnable = [position for position in range(cut) if self.outline.cells[position] is not None]
        chosen = self.outline.needs_among(runnable).of([name], self.outline.own.intersection(runnable))
        return self._as_kernel(sorted(chosen), patient, AT_ITS_CHECK)

    def _as_kernel(self, positions: Iterable[int], patient: bool, note: str = "") -> Plan:
        outline = self.outline
        runnable = [position for position in positions if outline.cells[position] is not None]
        key = (tuple(runnable), patient)
        if key not in self._plans:
            steps = self._kernel_steps(runnable)
            statements = [statement for statement, _ in steps]
            modules = self._helpers.imported_by(statements, self.functions, whole=True) | {MAIN: statements}
            cells = [cell for _, cell in steps]
            self._plans[key] = Plan(self.listing, modules, self.lesson, cells=cells, patient=patient, note=note)
        return self._plans[key]

    def _kernel_steps(self, positions: list[int]) -> list[tuple[Statement, int]]:
        """Each statement with its cell, and the assignment's seeding before each cell and after the last."""
        outline = self.outline
        seeding = read_cell(self.notebook.before_each_cell).statements
        reads_results = any("_" in statement.uses - statement.binds for statement in outline.at(positions))
        steps: list[tuple[Statement, int]] = []
        for position in positions:
            statement, cell = outline.statements[position], outline.cells[position] or 0
            if not steps or steps[-1][1] != cell:
                steps += [(each, -1 - cell) for each in seeding]
            if reads_results and outline.end_of_cell(position) == position + 1:
                statement = _keeping_result(statement)
            steps.append((statement, cell))
        return steps + [(each, outline.end) for each in seeding]

    def _tolerant(self, positions: set[int], note: str = "", *, whole: bool = False, patient: bool = False) -> Plan:
        key = (frozenset(positions), whole, patient)
        if key not in self._plans:
            statements = self.outline.at(positions)
            modules = self._helpers.imported_by(statements, self.notebook.exercises, whole=whole) | {MAIN: statements}
            guarded = self._guarded(statements)
            self._plans[key] = Plan(self.listing, modules, self.lesson, guarded, None, patient, note, is_whole=whole)
        return self._plans[key]

    def _guarded(self, statements: list[Statement]) -> tuple[str, ...]:
        """The answers, the functions that they call, and the lesson's own functions and modules."""
        called = union(statement.calls for statement in statements if statement.is_definition)
        bound = union(statement.binds for statement in statements)
        given = union(each.binds for each in self.outline.prelude if each.is_import or each.is_definition)
        return tuple(sorted({*(called & bound), *given, *self.functions} - set(self.notebook.values)))


def _only_define(statements: list[Statement]) -> bool:
    return all(statement.only_defines for statement in statements)


def _keeping_result(statement: Statement) -> Statement:
    """A kernel keeps the value of a cell's last expression as `_`."""
    if not isinstance(statement.node, ast.Expr):
        return statement
    assignment = ast.copy_location(ast.Assign([ast.Name("_", ast.Store())], statement.node.value), statement.node)
    return statement.edited(ast.fix_missing_locations(assignment))
