"""Edits to whole statements: their place, their flow, the errors that they raise, and the function's defaults."""

import ast
from collections.abc import Iterator
from typing import Any

from optgrade.grading.repair.scope import Change, Scope, altered, build, variable
from optgrade.grading.repair.slips import Slip

LOOPS = (ast.For, ast.While)


def flow(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if isinstance(node, ast.If) and not node.orelse:
        yield Change(3, Slip.FLOW, ast.While(node.test, node.body, []))
        yield Change(5, Slip.EXTRA, node.body)
    if isinstance(node, ast.If | ast.IfExp) and node.orelse:
        yield Change(4, Slip.CONDITION, altered(node, body=node.orelse, orelse=node.body))
        yield Change(4, Slip.EXTRA, node.body)
        yield Change(4, Slip.EXTRA, node.orelse)
    if isinstance(node, ast.Continue | ast.Pass):
        yield Change(3, Slip.FLOW, ast.Break())
    if isinstance(node, ast.Break):
        yield Change(5, Slip.FLOW, ast.Continue())
    if isinstance(node, ast.Expr) and node is _block_of(node, scope)[-1]:
        yield Change(3, Slip.RETURN, ast.Return(node.value))
    if isinstance(node, ast.stmt) and not isinstance(node, ast.Return | ast.FunctionDef | ast.Import | ast.ImportFrom):
        yield Change(4, Slip.EXTRA, ast.Pass())


def state(node: ast.AST, scope: Scope) -> Iterator[Change]:
    """A new value that is worked out from a variable, but is not kept in it."""
    if isinstance(node, ast.AugAssign):
        yield Change(3, Slip.OPERATOR, ast.Assign([node.target], node.value))
    if isinstance(node, ast.Assign) and len(node.targets) == 1 and (target := variable(node.targets[0])):
        sources = dict.fromkeys(variable(each) for each in ast.walk(node.value))
        for name in sources:
            if name in scope.first_set and name != target and name not in (*scope.defaults, *scope.called):
                kept = altered(build(name), ctx=ast.Store())
                yield Change(3 if "." in name else 5, Slip.STATE, altered(node, targets=[*node.targets, kept]))
        yield Change(5, Slip.OPERATOR, build("A += B", A=target, B=node.value))


def errors(node: ast.AST, scope: Scope) -> Iterator[Change]:
    for error in scope.stated_errors:
        raising = build("raise A()", A=error)
        if isinstance(node, ast.Assert):
            yield Change(1, Slip.EXCEPTION, ast.If(node.test, [ast.Pass()], [raising]))
        elif isinstance(node, ast.Raise | ast.Return | ast.Expr) and isinstance(scope.parents[node], ast.If):
            yield Change(2, Slip.EXCEPTION, raising)


def defaults(node: ast.AST, scope: Scope) -> Iterator[Change]:
    arguments = scope.parents[node]
    if isinstance(arguments, ast.arguments) and node in arguments.defaults:
        name = arguments.args[arguments.defaults.index(node) - len(arguments.defaults)].arg
        if name in scope.defaults and ast.dump(node) != ast.dump(stated := ast.Constant(scope.defaults[name])):
            yield Change(0, Slip.DEFAULT, stated)


def endings(node: ast.AST, scope: Scope) -> Iterator[Change]:
    """A function whose last statement is followed by no `return`."""
    if not isinstance(node, ast.stmt) or isinstance(node, ast.Return):
        return
    parent = scope.parents[node]
    if isinstance(parent, ast.FunctionDef) and node is parent.body[-1]:
        for name, line in reversed(scope.first_set.items()):
            if line:
                yield Change(3, Slip.RETURN, [node, build("return A", A=name)])


def moves(function: ast.FunctionDef, scope: Scope) -> Iterator[tuple[ast.stmt, int, dict[ast.AST, Any]]]:
    """Each statement that may be in the wrong place, a rank, and the replacements that move it."""
    for node in ast.walk(function):
        if node is function or not isinstance(node, ast.stmt) or is_docstring(node):
            continue
        block, parent = _block_of(node, scope), scope.parents[node]
        position = block.index(node)
        in_loop = isinstance(parent, LOOPS)
        for distance, other in enumerate(block[position + 1 : position + 5], 1):
            yield node, 3 if in_loop else 7, {node: [], other: [other, node]}
            if distance > 1:
                yield other, 3 if in_loop else 7, {other: [], node: [other, node]}
        if isinstance(parent, ast.For | ast.While | ast.If) and parent in scope.parents:
            rest = altered(parent, body=[each for each in parent.body if each is not node] or [ast.Pass()])
            if node in parent.body:
                yield node, 4, {parent: [node, rest]}
                yield node, 4, {parent: [rest, node]}
        for other in block:
            if isinstance(other, LOOPS) and other is not node:
                if isinstance(node, ast.Assign) and block.index(other) > position:
                    # Computed once, where it changes from turn to turn.
                    yield node, 3, {other: altered(other, body=[node, *other.body])}
                    yield node, 4, {other: altered(other, body=[*other.body, node])}
                elif block.index(other) == position - 1:
                    yield node, 4, {node: [], other: altered(other, body=[*other.body, node])}


def _block_of(statement: ast.stmt, scope: Scope) -> list[ast.stmt]:
    blocks = [value for _, value in ast.iter_fields(scope.parents[statement]) if isinstance(value, list)]
    return next(block for block in blocks if statement in block)


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
