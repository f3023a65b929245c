"""What an edit may draw on: the function's own names, and what the stub says. Never the solution."""

import ast
import builtins
import copy
import re
from functools import cache
from typing import Any, NamedTuple

from optgrade.grading.repair.slips import Slip
from optkit.hints.code import default_values, functions_in, parameters, unread_parameters


class Change(NamedTuple):
    """What may stand in a node's place. Those of a lower rank are tried first: 0 is a strong suspicion."""

    rank: int
    slip: Slip
    new: Any  # a node, or for a statement a list of them


class Scope:
    """A method's variables include its object's attributes, written as `self.rate`."""

    def __init__(self, function: ast.FunctionDef, definition: ast.stmt, stub: ast.stmt | None) -> None:
        """`definition` is the function itself or its class, and `stub` that definition as the lesson gives it."""
        nodes = list(ast.walk(function))
        stubs = {each.name: each for each in functions_in(stub)}
        own_stub = stubs.get(function.name)
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.parameters = [name for name in parameters(function) if name != "self"]
        self.defaults = default_values(own_stub or function)
        self.called = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
        self.required = [name for name in self.parameters if name not in self.defaults and name not in self.called]
        self.given = (
            {ast.dump(node) for node in ast.walk(own_stub) if isinstance(node, ast.stmt)} if own_stub else set()
        )

        self.first_set = dict.fromkeys(self.parameters, 0)  # by variable, the line
        for name, line in _used(function, ast.Store):
            self.first_set.setdefault(name, line)
        attributes = [name for name, _ in _used(definition, ast.Store) if "." in name]
        self.first_set |= {name: 0 for name in attributes if function.name != "__init__"}
        for name, default in default_values(stubs["__init__"]).items() if "__init__" in stubs else ():
            self.defaults |= {f"self.{name}": default} if f"self.{name}" in attributes else {}
        read = {name for name, _ in _used(function, ast.Load)} | {
            name for name, _ in _used(definition, ast.Load) if "." in name
        }
        self.unread = unread_parameters(function)
        self.unread += [name for name in self.first_set if name not in read and name not in self.parameters]

        description = " ".join(ast.get_docstring(each) or "" for each in stubs.values())
        self.stated_numbers = [float(text) for text in re.findall(r"\d+\.\d+(?:e-?\d+)?|\d+e-?\d+", description)]
        self.stated_errors = [name for name in re.findall(r"\w+Error", description) if hasattr(builtins, name)]

    def variables(self, at: ast.expr | ast.stmt) -> list[str]:
        """Those that have a value by that line, without the functions."""
        return [name for name, line in self.first_set.items() if line < at.lineno and name not in self.called]

    def statement_of(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node


def variable(node: ast.AST) -> str:
    """`x` or `self.x`, if the node is that."""
    match node:
        case ast.Name(name) if name not in ("self", "_"):
            return name
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return ""


def _used(tree: ast.AST, way: type) -> list[tuple[str, int]]:
    """The variables that are loaded or stored, with their lines, from the top down."""
    nodes = [
        node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, way)
    ]
    return [(variable(node), node.lineno) for node in sorted(nodes, key=lambda node: node.lineno) if variable(node)]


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
        return altered(build(part), ctx=node.ctx) if isinstance(part, str) else part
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
