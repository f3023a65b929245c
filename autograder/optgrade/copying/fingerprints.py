"""Code as fingerprints that survive new names, new comments, another layout and another order.

Each statement, and each larger expression in it, gives two. In one, all variables are alike. In the other, a
variable stands for the expression that it holds, so the flow of data counts as well.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from optkit.loading.syntax import parse

CELL_START = re.compile(r"^(?=# %%)", re.M)
BUILTINS = frozenset(dir(builtins))
BODIES = ("body", "orelse", "finalbody", "handlers", "cases")
MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
SMALLEST_EXPRESSION = 4  # in nodes
MAX_CHARACTERS = 300_000  # of one submission; the rest is not read


@dataclass(frozen=True)
class Statement:
    """A simple one, or the head of a loop or a branch."""

    block: str  # the function or class that it is in; "" outside of any
    lines: range
    fingerprints: frozenset[int]


class _Shape(NamedTuple):
    plain: int
    with_flow: int
    size: int


def statements(code: str, given_cells: frozenset[str] = frozenset()) -> list[Statement]:
    """What cannot be parsed is left out. So are the cells that are still as they were given, to save time."""
    found: list[Statement] = []
    offset = 0
    for cell in CELL_START.split(code[:MAX_CHARACTERS]):
        source = re.sub(r"\A# %%.*\n", "", cell)
        if source.strip() not in given_cells:
            outside = _Reader("", offset + cell.count("\n") - source.count("\n"))
            for node in parse(source).nodes:
                is_block = isinstance(node, ast.FunctionDef | ast.ClassDef)
                reader = _Reader(getattr(node, "name", ""), outside.offset) if is_block else outside
                with suppress(RecursionError):
                    found += reader.read(node)
        offset += cell.count("\n")
    return found


class _Reader:
    def __init__(self, block: str, offset: int) -> None:
        self.block, self.offset = block, offset
        self.values: dict[str, int] = {}  # by variable: the shape of what it holds
        self.prints: set[int] = set()  # of the statement that is being read

    def read(self, node: ast.AST, within: int = 0) -> Iterator[Statement]:
        """`within` is the shape of the head that it stands under."""
        if isinstance(node, ast.FunctionDef):
            for position, argument in enumerate(node.args.args):
                self.values[argument.arg] = hash(("argument", position))
        elif isinstance(node, ast.stmt) and not _says_nothing(node):
            self.prints = set()
            shape = self._shape(node)
            self.prints |= {shape.plain, shape.with_flow, hash((within, shape.plain))}
            yield Statement(self.block, self._lines(node), frozenset(self.prints))
            self._note_assignments(_plainer(node), shape)
            within = shape.plain
        for field in BODIES:
            for child in getattr(node, field, ()):
                yield from self.read(child, within)

    def _lines(self, node: ast.stmt) -> range:
        ends = [getattr(part, "end_lineno", 0) for part in (_head(node) if hasattr(node, "body") else [node])]
        return range(self.offset + node.lineno, self.offset + max([node.lineno, *ends]) + 1)

    def _note_assignments(self, node: ast.AST, shape: _Shape) -> None:
        match node:
            case ast.Assign([ast.Name(name)], value):  # so that naming a step on the way changes nothing after it
                self.values[name] = self._shape(value).with_flow
            case _:
                names = [each for part in _head(node) for each in ast.walk(part) if isinstance(each, ast.Name)]
                for position, name in enumerate(each.id for each in names if isinstance(each.ctx, ast.Store)):
                    self.values[name] = hash((shape.with_flow, position))

    def _shape(self, node: ast.AST) -> _Shape:
        if isinstance(node, ast.Name):
            kind = hash(node.id if node.id in BUILTINS and node.id not in self.values else "variable")
            return _Shape(kind, self.values.get(node.id, kind), 1)
        node = _plainer(node)
        parts = [self._shape(part) for part in _head(node)]
        plain, with_flow = [part.plain for part in parts], [part.with_flow for part in parts]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
            plain, with_flow = sorted(plain), sorted(with_flow)
        label = _label(node)
        shape = _Shape(hash((label, *plain)), hash((label, *with_flow)), 1 + sum(part.size for part in parts))
        if shape.size >= SMALLEST_EXPRESSION:
            self.prints |= {shape.plain, shape.with_flow}
        return shape


def _head(node: ast.AST) -> Iterator[ast.AST]:
    """Its parts, without any statements under it."""
    for part in ast.iter_child_nodes(node):
        if not isinstance(part, ast.stmt | ast.excepthandler | ast.match_case | ast.expr_context | ast.operator):
            yield part


def _label(node: ast.AST) -> str:
    match node:
        case ast.Constant(bool() | None as value):
            return str(value)
        case ast.Constant(int() | float() as value):
            return f"number {hash(value)}"  # 2 and 2.0 are alike
        case ast.Attribute(attr=name) | ast.keyword(arg=name):
            return f".{name}"
        case ast.BinOp(op=operator):
            return type(operator).__name__
    return type(node).__name__


def _plainer(node: ast.AST) -> ast.AST:
    """One spelling for `x += y` and `x = x + y`, for `a > b` and `b < a`, and for an annotated assignment."""
    match node:
        case ast.AugAssign(target, operator, value):
            return ast.Assign([target], ast.BinOp(target, operator, value))
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            return ast.Assign([target], value)
        case ast.Compare(left, [ast.Gt() | ast.GtE() as operator], [right]):
            return ast.Compare(right, [MIRRORED[type(operator)]()], [left])
    return node


def _says_nothing(node: ast.stmt) -> bool:
    """Such as a docstring, which is as easy to change as a comment."""
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Pass | ast.Import | ast.ImportFrom | ast.ClassDef)
