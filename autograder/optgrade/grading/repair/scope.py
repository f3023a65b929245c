"""What an edit may draw on: the function's own names, and what the stub says. Never the solution."""

import ast
import builtins
import copy
import re
from functools import cache
from typing import Any, NamedTuple

from optgrade.grading.repair.slips import Slip
from optkit.hints.code import default_values, parameters, unread_parameters


class Change(NamedTuple):
    """What may stand in a node's place. Those of a lower rank are tried first: 0 is a strong suspicion."""

    rank: int
    slip: Slip
    new: Any  # a node, or for a statement a list of them


class Scope:
    def __init__(self, function: ast.FunctionDef, stub: ast.FunctionDef | None) -> None:
        nodes = list(ast.walk(function))
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.parameters = parameters(function)
        self.defaults = default_values(stub or function)
        names = [node for node in nodes if isinstance(node, ast.Name)]
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        self.called = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
        self.first_set = dict.fromkeys(self.parameters, 0)
        for name in sorted(names, key=lambda name: name.lineno):
            if isinstance(name.ctx, ast.Store) and name.id != "_":
                self.first_set.setdefault(name.id, name.lineno)
        self.unread = [
            *unread_parameters(function),
            *(n for n in self.first_set if self.first_set[n] and n not in read),
        ]
        self.required = [name for name in self.parameters if name not in self.defaults and name not in self.called]

        description = (ast.get_docstring(stub) if stub else "") or ""
        self.stated_numbers = [float(text) for text in re.findall(r"\d+\.\d+(?:e-?\d+)?|\d+e-?\d+", description)]
        self.stated_errors = [name for name in re.findall(r"\w+Error", description) if hasattr(builtins, name)]

    def variables(self, at: ast.expr | ast.stmt) -> list[str]:
        """Those that have a value by that line, without the functions."""
        return [name for name, line in self.first_set.items() if line < at.lineno and name not in self.called]


def build(template: str, **parts: Any) -> Any:
    """An expression or a statement from a template, as in `build("2 * A", A=node)`. A part may be a variable's name."""
    return _filled(_parsed(template), parts)


@cache
def _parsed(template: str) -> ast.AST:
    statement = ast.parse(template.replace("np.", "__import__('numpy').")).body[0]
    return statement.value if isinstance(statement, ast.Expr) else statement


def _filled(node: Any, parts: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_filled(item, parts) for item in node]
    if isinstance(node, ast.Name) and node.id in parts:
        part = parts[node.id]
        return ast.Name(part, node.ctx) if isinstance(part, str) else part
    if isinstance(node, ast.AST):
        return type(node)(**{field: _filled(value, parts) for field, value in ast.iter_fields(node)})
    return node


def altered(node: Any, **fields: Any) -> Any:
    """A copy of the node with other values in these fields. It shares the rest."""
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def name_of(node: ast.AST) -> str:
    """The last name in `norm`, `np.linalg.norm` or a call of either."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
