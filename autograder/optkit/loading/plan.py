"""Which of a file's statements the answers need. Nothing is run here."""

import ast
import marshal
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from optkit.loading.cells import Cell, written_files
from optkit.loading.guest import MAIN, Program, Step
from optkit.loading.statements import Statement, read_cell
from optkit.records import printable


@dataclass
class Plan:
    program: Program
    statements: list[Statement] = field(default_factory=list)  # by step number
    unusable: dict[str, str] = field(default_factory=dict)  # why a name has no definition, and where
    repairs: list[str] = field(default_factory=list)

    def place(self, filename: str, line: int) -> str:
        """Where a line is, and what it says."""
        label, source = self.program["sources"].get(filename, ("your code", ""))
        text = "".join(source.split("\n", line)[line - 1 : line]).strip() if line > 0 else ""
        return printable(f"{label}, line {line}: {text}", 300)

    def place_of(self, statement: Statement) -> str:
        return self.place(statement.code.co_filename, statement.node.lineno)


def make_plan(
    cells: list[Cell],
    given: Sequence[Cell],
    exercises: Collection[str],
    helpers: Mapping[str, list[Cell]] = {},
) -> Plan:
    """The given code and the stubs come first, so that whatever the student deleted is still there."""
    plan = Plan({"modules": {}, "sources": {}, "guarded": []})
    lesson = _read(given, plan)
    plan.repairs.clear()
    own = _read(cells, plan)
    _explain_definitions(own, exercises, plan)
    worked = [statement for statement in own if not (statement.is_stub and statement.binds & set(exercises))]
    prelude = [statement for statement in lesson if statement.is_import or statement.is_definition]
    prelude += _needed([s for s in lesson if s not in prelude], _all(s.uses for s in prelude), exercises)
    needed = _needed([*prelude, *worked], set(exercises), exercises)
    called = _all(s.calls for s in needed if s.is_definition) & _all(s.binds for s in needed)
    plan.program["guarded"] = sorted(called | _all(s.binds for s in prelude if s.is_import or s.is_definition))
    plan.program["modules"][MAIN] = _steps(needed, plan)

    restored = _all(s.binds for s in needed) - _all(s.binds for s in own) - set(exercises)
    if restored and not any(statement.sets_any_name for statement in own):
        plan.repairs.append(f"The lesson's own {_listed(restored)} stood in, as your file no longer has that code.")
    familiar = {(s.code.co_code, s.code.co_names) for s in lesson} | {(s.code.co_code, s.code.co_names) for s in needed}
    if extra := sum((s.code.co_code, s.code.co_names) not in familiar for s in worked):
        plan.repairs.append(f"Top-level statements that no answer needs were not run ({extra} of your own).")
    _add_helpers(needed, {**helpers, **written_files(cells)}, exercises, plan)
    return plan


def _read(cells: Sequence[Cell], plan: Plan) -> list[Statement]:
    statements: list[Statement] = []
    with_magic = []
    for cell in cells:
        parsed = read_cell(cell.source)
        plan.program["sources"][parsed.filename] = (cell.label, cell.source)
        statements += parsed.statements
        with_magic += [cell.label] if parsed.had_magic else []
        for unparsed in parsed.unparsed[:20]:
            problem = f"Syntax error ({printable(unparsed.cause, 200)}) in {plan.place(parsed.filename, unparsed.line)}"
            plan.repairs.append(f"Left out: {problem}")
            plan.unusable[unparsed.defines] = problem
    if with_magic:
        plan.repairs.append(f"Notebook commands (% and !) were left out: {printable(', '.join(with_magic), 200)}.")
    return statements


def _explain_definitions(statements: list[Statement], exercises: Collection[str], plan: Plan) -> None:
    for name in exercises:
        definitions = [s for s in statements if s.is_definition and name in s.binds]
        worked = [s for s in definitions if not s.is_stub]
        if len(worked) > 1:
            plan.repairs.append(f"{name} is defined {len(worked)} times. The last counts: {plan.place_of(worked[-1])}")
        if worked and definitions[-1].is_stub:
            plan.repairs.append(f"The empty {name} below your answer was ignored.")


def _needed(statements: list[Statement], wanted: set[str], exercises: Collection[str]) -> list[Statement]:
    """Those that set a wanted name, or a name that one of those uses, and so on; in their order."""
    imported = _all(s.binds for s in statements if s.is_import)
    settled = _all(s.binds for s in statements if not (s.script_only or s.is_stub))
    fixed = _all(s.binds for s in statements if s.sets_a_fixed_value)
    # Calling a set-up function sets what it alters. Calling an answer is an experiment.
    effects = {name: s.alters for s in statements if s.is_definition for name in s.binds - set(exercises)}
    setters = defaultdict(list)
    for statement in statements:
        alters = _all(effects.get(name, ()) for name in statement.uses) | statement.alters
        if statement.is_definition and not getattr(statement.node, "decorator_list", None):
            alters = set()
        elif statement.uses.isdisjoint(exercises):
            alters |= statement.passes - fixed
        for name in statement.binds | (alters - imported):
            if not (statement.script_only and name in settled):
                setters[name].append(statement)
    chosen = {s for s in statements if s.sets_any_name or "setrecursionlimit" in s.code.co_names}
    pending = [*wanted, *_all(statement.uses for statement in chosen)]
    while pending:
        for statement in setters.pop(pending.pop(), ()):
            if statement not in chosen:
                chosen.add(statement)
                pending += statement.uses
    return [statement for statement in statements if statement in chosen]


def _add_helpers(
    users: list[Statement], files: Mapping[str, list[Cell]], exercises: Collection[str], plan: Plan
) -> None:
    """Plans each module of the student's own that the needed code imports, wherever in the upload it lies."""
    unplanned = dict(files)
    words = set(exercises)
    while unplanned and users:
        importing = (node for s in users for node in ast.walk(s.node) if isinstance(node, ast.Import | ast.ImportFrom))
        imported = {
            part
            for node in importing
            for name in (getattr(node, "module", None), *(alias.name for alias in node.names))
            for part in (name or "").split(".")
        }
        found = [path for path in unplanned if _module_name(path) in imported]
        users = []
        for path in found:
            words |= {word for _, source in plan.program["sources"].values() for word in re.findall(r"\w+", source)}
            statements = [s for s in _read(unplanned.pop(path), plan) if not s.is_stub]
            if _module_name(path) not in plan.program["modules"]:
                needed = _needed(statements, words, exercises)
                plan.program["modules"][_module_name(path)] = _steps(needed, plan)
                plan.repairs.append(f"Your module {printable(path, 100)} was loaded too.")
                users += needed


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem


def _steps(statements: list[Statement], plan: Plan) -> list[Step]:
    first = len(plan.statements)
    plan.statements += statements
    return [(first + n, marshal.dumps(s.code), sorted(s.binds), s.is_import) for n, s in enumerate(statements)]


def _all(sets: Iterable[Iterable[str]]) -> set[str]:
    return set().union(*sets)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
