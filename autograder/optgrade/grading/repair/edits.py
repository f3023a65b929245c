"""Every small edit of a function, the likeliest first. This is work on syntax trees alone: nothing is run here."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from optgrade.grading.repair import arithmetic, arrays, statements
from optgrade.grading.repair.scope import Scope, altered, name_of
from optgrade.grading.repair.slips import Slip
from optkit.hints.code import functions_in

RULES = (
    statements.defaults,
    arithmetic.operators,
    arithmetic.conditions,
    arithmetic.numbers,
    arithmetic.variables,
    arithmetic.omissions,
    arrays.copies,
    arrays.calls,
    arrays.collections,
    arrays.shapes,
    statements.flow,
    statements.state,
    statements.errors,
    statements.endings,
)
REPEATED = (Slip.ARGUMENT, Slip.SIZE, Slip.INTEGERS, Slip.VARIABLE)  # slips that are often made more than once
MAX_NODES = 2000  # a longer function gets no search: the number of its edits grows with the square of its size


@dataclass(frozen=True)
class Edit:
    rank: int
    slip: Slip
    line: int
    replacements: dict[ast.AST, Any]  # for a node, the node or the statements that take its place
    parents: dict[ast.AST, ast.AST]  # of the function's nodes

    def applied_to(self, definition: ast.stmt) -> Any:
        """A new function or class. The given one is left as it is, and lines keep their numbers."""
        above: set[ast.AST] = {definition}
        for old, new in self.replacements.items():
            for node in new if isinstance(new, list) else [new]:
                ast.fix_missing_locations(node if hasattr(node, "lineno") else ast.copy_location(node, old))
            while old in self.parents:
                above.add(old := self.parents[old])
        return _replaced(definition, self.replacements, above)


def edits_of(definition: ast.stmt, stub: ast.stmt | None = None) -> list[Edit]:
    """Of a function, or of a class's methods. `stub` is the definition as the lesson gives it."""
    edits = []
    for function in functions_in(definition):
        nodes = list(_computing(function))
        if len(nodes) <= MAX_NODES:
            edits += _edits_in(function, nodes, Scope(function, definition, stub))
    return sorted(edits, key=lambda edit: edit.rank)


def _edits_in(function: ast.FunctionDef, nodes: list[ast.expr | ast.stmt], scope: Scope) -> list[Edit]:
    given = {node for node in nodes if isinstance(node, ast.stmt) and scope.given and ast.dump(node) in scope.given}
    edits = []
    for node in nodes:
        for rule in () if scope.statement_of(node) in given else RULES:
            for change in rule(node, scope):
                edits.append(Edit(change.rank, change.slip, node.lineno, {node: change.new}, scope.parents))
    edits += _everywhere(edits)
    for statement, rank, replacements in statements.moves(function, scope):
        edits.append(Edit(rank, Slip.PLACE, statement.lineno, replacements, scope.parents))
    return edits


def _everywhere(edits: list[Edit]) -> list[Edit]:
    """The same edit in all of its places at once: a size that is written as 2 is seldom written so only once."""
    alike = defaultdict(list)
    for edit in edits:
        if edit.slip in REPEATED and edit.rank <= 3:
            [(old, new)] = edit.replacements.items()
            key = (type(old), getattr(old, "value", None) if isinstance(old, ast.Constant) else getattr(old, "id", ""))
            alike[edit.slip, key, "" if edit.slip is Slip.INTEGERS else ast.dump(new)].append(edit)
    merged = []
    for first, *others in alike.values():
        if others:
            replacements = {old: new for edit in (first, *others) for old, new in edit.replacements.items()}
            merged.append(replace(first, replacements=replacements))
    return merged


def _computing(node: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """The expressions and statements within a node, the inner ones first, without those that only tell things."""
    for child in ast.iter_child_nodes(node):
        if statements.is_docstring(child) or isinstance(child, ast.arg | ast.JoinedStr):
            continue
        if not (isinstance(child, ast.Raise) or (isinstance(child, ast.Call) and name_of(child) == "print")):
            yield from _computing(child)
        if isinstance(child, ast.expr | ast.stmt):
            yield child


def _replaced(node: Any, replacements: dict[ast.AST, Any], above: set[ast.AST]) -> Any:
    if isinstance(node, list):
        items = []
        for item in node:
            new = _replaced(item, replacements, above)
            items += new if isinstance(new, list) else [new]
        return items
    if not isinstance(node, ast.AST):
        return node
    if node in replacements or node not in above:
        return replacements.get(node, node)
    return altered(node, **{field: _replaced(value, replacements, above) for field, value in ast.iter_fields(node)})


def with_turns_limited(node: Any, turns: int) -> Any:
    """The statement, with each `while` loop in it made to raise once it has gone round so often.

    Many edits make a loop endless. A count ends them sooner than a clock would, and at the same point every time.
    """
    blocks = {
        field: [limited for statement in getattr(node, field) for limited in _limited(statement, turns)]
        for field in ("body", "orelse", "handlers", "finalbody")
        if hasattr(node, field)
    }
    return altered(node, **blocks) if blocks else node


def _limited(statement: ast.stmt, turns: int) -> list[ast.stmt]:
    statement = with_turns_limited(statement, turns)
    if not isinstance(statement, ast.While):
        return [statement]
    start, turn = _counter(f"_turns_{statement.lineno}", turns)
    return [start, altered(statement, body=[turn, *statement.body])]


@lru_cache(maxsize=64)
def _counter(name: str, turns: int) -> list[ast.stmt]:
    return ast.parse(f"{name} = range({turns}).__iter__(); {name}.__next__()").body
