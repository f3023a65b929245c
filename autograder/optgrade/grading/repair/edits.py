"""Every small edit of a function, the likeliest first. This is work on syntax trees alone: nothing is run here."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from optgrade.grading.repair import arithmetic, arrays, statements
from optgrade.grading.repair.scope import Scope, altered, build, name_of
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
    statements.errors,
    statements.endings,
)
MAX_NODES = 2000  # a longer function gets no search: the number of its edits grows with the square of its size


@dataclass(frozen=True)
class Edit:
    rank: int
    slip: Slip
    line: int
    replacements: dict[ast.AST, Any]  # for a node, the node or the statements that take its place

    def applied_to(self, tree: Any) -> Any:
        """A new tree. The given one is left as it is, and lines keep their numbers."""
        return ast.fix_missing_locations(_replaced(tree, self.replacements))


def edits_of(function: ast.FunctionDef, stub: ast.FunctionDef | None = None) -> list[Edit]:
    """`stub` is the function as the lesson gives it, with the right defaults and its description."""
    nodes = list(_computing(function))
    if len(nodes) > MAX_NODES:
        return []
    scope = Scope(function, stub)
    edits = []
    for node in nodes:
        for rule in RULES:
            for change in rule(node, scope):
                edits.append(Edit(change.rank, change.slip, node.lineno, {node: change.new}))
    for statement, rank, replacements in statements.moves(function, scope):
        edits.append(Edit(rank, Slip.PLACE, statement.lineno, replacements))
    return sorted(edits, key=lambda edit: edit.rank)


def _computing(node: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """The expressions and statements within a node, the inner ones first, without those that only tell things."""
    for child in ast.iter_child_nodes(node):
        if statements.is_docstring(child) or isinstance(child, ast.arg | ast.JoinedStr):
            continue
        if not (isinstance(child, ast.Raise) or (isinstance(child, ast.Call) and name_of(child) == "print")):
            yield from _computing(child)
        if isinstance(child, ast.expr | ast.stmt):
            yield child


def _replaced(node: Any, replacements: dict[ast.AST, Any]) -> Any:
    if isinstance(node, list):
        items = []
        for item in node:
            new = _replaced(item, replacements)
            items += new if isinstance(new, list) else [new]
        return node if items == node else items
    if not isinstance(node, ast.AST):
        return node
    if node in replacements:
        return replacements[node]
    changed = {}
    for field, value in ast.iter_fields(node):
        if (new := _replaced(value, replacements)) is not value:
            changed[field] = new
    return altered(node, **changed) if changed else node


def with_turns_limited(definition: ast.stmt, turns: int) -> Any:
    """A function or a class, made to raise once the `while` loops of one call have gone round so often.

    Many edits make a loop endless. A count ends them sooner than a clock would, and at the same point every time.
    """
    limited: dict[ast.AST, Any] = {}
    for function in functions_in(definition):
        if loops := [node for node in ast.walk(function) if isinstance(node, ast.While)]:
            tests: dict[ast.AST, Any] = {loop.test: build("_turns.__next__() and A", A=loop.test) for loop in loops}
            start = build(f"_turns = range(1, {turns}).__iter__()")
            limited[function] = altered(function, body=[start, *_replaced(function.body, tests)])
    return ast.fix_missing_locations(_replaced(definition, limited)) if limited else definition
