"""Edits to calls, collections and arrays: arguments, order, axes, copies and integer types."""

import ast
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from optgrade.grading.repair.scope import Change, Scope, altered, build, name_of, variable
from optgrade.grading.repair.slips import Slip

# Parts of functions' names that are mistaken for each other.
MIX_UPS = [
    ("max", "min"),
    ("Max", "Min"),
    ("sum", "mean"),
    ("mean", "max"),
    ("any", "all"),
    ("zeros", "ones"),
    ("ones", "eye"),
    ("empty", "zeros"),
    ("floor", "ceil"),
    ("var", "std"),
    ("dot", "outer"),
    ("hstack", "vstack"),
    ("append", "extend"),
    ("shuffle", "permutation"),
    ("log10", "log"),
    ("log2", "log"),
    ("sum_squares", "sum"),
]
REDUCTIONS = ("sum", "mean", "max", "min", "norm", "std", "var", "argmax", "argmin")


def calls(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if not isinstance(node, ast.Call):
        return
    name = name_of(node)
    for pair in MIX_UPS:
        for old, new in (pair, pair[::-1]):
            if name.startswith(old) or name.endswith(old):
                field = "attr" if isinstance(node.func, ast.Attribute) else "id"
                other = altered(node.func, **{field: name.replace(old, new)})
                yield Change(3, Slip.FUNCTION, altered(node, func=other))
    for args in _swaps(node.args):
        yield Change(3, Slip.ORDER, altered(node, args=args))
    for keyword in node.keywords:
        slip = Slip.INTEGERS if keyword.arg == "dtype" else Slip.EXTRA
        yield Change(2, slip, altered(node, keywords=_without(node.keywords, keyword)))
    for kept in range(1, len(node.args)):
        yield Change(3, Slip.EXTRA, altered(node, args=node.args[:kept]))

    if len(node.args) == 1 and isinstance(inner := node.args[0], ast.BinOp):  # sqrt(a + b) for sqrt(a) + b
        yield Change(3, Slip.BRACKETS, altered(inner, left=altered(node, args=[inner.left])))
    if len(node.args) > 1 and name == "array":
        yield Change(2, Slip.BRACKETS, altered(node, args=[ast.List(node.args, ast.Load())]))

    given = [keyword.arg for keyword in node.keywords]
    if name in REDUCTIONS and "axis" not in given:
        for axis in (0, 1):
            yield Change(4, Slip.INDEX, _with_keyword(node, "axis", ast.Constant(axis)))
    if isinstance(node.func, ast.Name):  # perhaps another answer, to which an option is not passed on
        for option in scope.defaults:
            if option in scope.unread and option not in given:
                yield Change(2, Slip.MISSING, _with_keyword(node, option, build("A", A=option)))

    slip = Slip.POWER if name in ("sqrt", "square") else Slip.EXTRA
    if name not in ("len", "range", "append", "print"):
        for argument in node.args[:2]:
            if not isinstance(argument, ast.Constant | ast.Starred):
                yield Change(3, slip, argument)
    if isinstance(node.func, ast.Attribute) and name_of(node.func.value) not in ("np", "numpy", "linalg"):
        yield Change(2, Slip.INTEGERS if name == "astype" else Slip.EXTRA, node.func.value)


def _with_keyword(call: ast.Call, name: str, value: ast.expr) -> Any:
    return altered(call, keywords=[*call.keywords, ast.keyword(name, value)])


def collections(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if not isinstance(node, ast.Tuple | ast.List):
        return
    for items in _swaps(node.elts):
        yield Change(2, Slip.ORDER, altered(node, elts=items))
    if len(node.elts) > 1:
        for item in node.elts:
            yield Change(4, Slip.EXTRA, altered(node, elts=_without(node.elts, item)))
    if isinstance(node.ctx, ast.Store):
        yield Change(3, Slip.MISSING, altered(node, elts=[*node.elts, ast.Name("_", ast.Store())]))
        return
    if isinstance(scope.parents[node], ast.Return):
        yield Change(2, Slip.EXTRA, node.elts[0] if node.elts else node)
    for name in scope.variables(node):
        if name in scope.unread:
            yield Change(2, Slip.MISSING, altered(node, elts=[*node.elts, build("A", A=name)]))
        if not node.elts and name not in scope.defaults:
            yield Change(3, Slip.MISSING, altered(node, elts=[build("np.array(A, dtype=float)", A=name)]))


def _swaps(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for first, second in combinations(range(len(items[:5])), 2):
        swapped = list(items)
        swapped[first], swapped[second] = items[second], items[first]
        yield swapped


def _without(items: list[Any], dropped: Any) -> list[Any]:
    return [item for item in items if item is not dropped]


def shapes(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if not (isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)):
        return
    parent = scope.parents[node]
    if isinstance(node, ast.Attribute) and node.attr == "T":
        yield Change(2, Slip.INDEX, node.value)
    elif isinstance(getattr(parent, "op", None), ast.MatMult) or isinstance(parent, ast.Return):
        yield Change(4, Slip.INDEX, build("A.T", A=node))
    if isinstance(node, ast.Subscript):
        yield Change(3, Slip.EXTRA, node.value)
        for name in scope.variables(node) if isinstance(parent, ast.Call) else ():
            if scope.first_set[name]:
                yield Change(4, Slip.VARIABLE, build("A", A=name))
    if isinstance(parent, ast.Call) and name_of(parent) == "range" and node in parent.args:
        yield Change(1, Slip.OFF_BY_ONE, build("A + 1", A=node))
        yield Change(1, Slip.OFF_BY_ONE, build("A - 1", A=node))
        for name in scope.required:
            yield Change(3, Slip.SIZE, build("A", A=name))
    if isinstance(node, ast.Call) and name_of(node) == "len" and node.args:
        for name in scope.required:
            yield Change(2, Slip.SIZE, build("len(A)", A=name))
        yield Change(4, Slip.SIZE, build("A.shape[1]", A=node.args[0]))
        yield Change(4, Slip.OFF_BY_ONE, build("A - 1", A=node))
        yield Change(5, Slip.OFF_BY_ONE, build("A + 1", A=node))
    if isinstance(node, ast.Name) and node.id in scope.required:
        for mask in scope.first_set:
            if scope.first_set[mask] and scope.first_set[mask] < node.lineno and isinstance(parent, ast.Call):
                yield Change(7, Slip.MISSING, build("A[B]", A=node, B=mask))
    may_be_a_mask = isinstance(parent, ast.Tuple) or node is getattr(parent, "slice", None)
    if isinstance(node, ast.Name | ast.Compare) and may_be_a_mask:
        yield Change(6, Slip.CONDITION, build("~A", A=node))


def copies(node: ast.AST, scope: Scope) -> Iterator[Change]:
    """A copy is tried before a copy in floats, so that the slip is named after the least that cures it."""
    if isinstance(node, ast.AugAssign) and variable(node.target):
        value = ast.BinOp(build("A", A=variable(node.target)), node.op, node.value)
        yield Change(1, Slip.COPY, ast.Assign([node.target], value))
    if not isinstance(node, ast.Name | ast.Call | ast.Subscript) or isinstance(getattr(node, "ctx", None), ast.Store):
        return
    parent = scope.parents[node]
    is_stored = isinstance(parent, ast.Assign | ast.List) or (
        name_of(parent) == "append" and node in getattr(parent, "args", ())
    )
    may_be_shared = not isinstance(node, ast.Call) or name_of(node) in (
        "asarray",
        "ravel",
        "reshape",
        *scope.parameters,
    )
    if is_stored and may_be_shared:
        yield Change(1, Slip.COPY, build("np.array(A)", A=node))
    if isinstance(parent, ast.Return | ast.Yield) and may_be_shared:
        yield Change(3, Slip.COPY, build("np.array(A)", A=node))
    is_new_array = name_of(node) in ("array", "copy") or name_of(node).endswith("_like")
    if isinstance(parent, ast.Assign | ast.Tuple) and (may_be_shared or is_new_array):
        yield Change(2, Slip.INTEGERS, build("np.array(A, dtype=float)", A=node))
