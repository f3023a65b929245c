"""Edits to formulas and conditions: operators, numbers, variables, signs, factors and powers."""

import ast
from collections.abc import Iterator

from optgrade.grading.repair.scope import Change, Scope, altered, build, name_of, variable
from optgrade.grading.repair.slips import Slip

# For each operator, those that it is mistaken for, with a rank.
OPERATORS: dict[type, list[tuple[int, type]]] = {
    ast.Add: [(1, ast.Sub), (6, ast.Mult)],
    ast.Sub: [(1, ast.Add)],
    ast.Mult: [(2, ast.Div), (2, ast.MatMult), (5, ast.Pow), (6, ast.Add)],
    ast.Div: [(2, ast.Mult)],
    ast.FloorDiv: [(0, ast.Div)],
    ast.MatMult: [(4, ast.Mult)],
    ast.Pow: [(5, ast.Mult)],
    ast.BitXor: [(0, ast.Pow)],
    ast.BitAnd: [(2, ast.BitOr)],
    ast.BitOr: [(2, ast.BitAnd)],
}
COMPARISONS: dict[type, list[type]] = {
    ast.Lt: [ast.LtE, ast.Gt, ast.GtE],
    ast.LtE: [ast.Lt, ast.GtE, ast.Gt, ast.Eq],
    ast.Gt: [ast.GtE, ast.Lt, ast.LtE],
    ast.GtE: [ast.Gt, ast.LtE, ast.Lt, ast.Eq],
    ast.Eq: [ast.LtE, ast.GtE, ast.NotEq],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
NEGATED: dict[type, type] = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt}
QUANTITIES = (ast.Name, ast.BinOp, ast.UnaryOp, ast.Call, ast.Subscript, ast.Attribute)


def operators(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if isinstance(node, ast.BinOp | ast.AugAssign):
        for rank, other in OPERATORS.get(type(node.op), []):
            yield Change(rank, Slip.SIGN if rank == 1 else Slip.OPERATOR, altered(node, op=other()))
    if isinstance(node, ast.UnaryOp):
        yield Change(1, Slip.SIGN if isinstance(node.op, ast.USub) else Slip.CONDITION, node.operand)
    if not isinstance(node, ast.BinOp):
        return
    if isinstance(node.op, ast.Sub | ast.Div | ast.MatMult):
        slip = Slip.SIGN if isinstance(node.op, ast.Sub) else Slip.ORDER
        yield Change(2, slip, altered(node, left=node.right, right=node.left))
    for kept in (node.left, node.right):
        if not isinstance(kept, ast.Constant):
            yield Change(3, Slip.POWER if isinstance(node.op, ast.Pow) else Slip.EXTRA, kept)
    if isinstance(inner := node.left, ast.BinOp) and not _regroups_freely(inner, node):
        yield Change(3, Slip.BRACKETS, altered(inner, right=altered(node, left=inner.right)))
    if isinstance(inner, ast.BinOp) and isinstance(node.op, ast.Mult) and isinstance(node.right, ast.Constant):
        yield Change(3, Slip.POWER, altered(inner, right=build("A ** B", A=inner.right, B=node.right)))
    if isinstance(inner := node.right, ast.BinOp) and not _regroups_freely(node, inner):
        yield Change(3, Slip.BRACKETS, altered(inner, left=altered(node, right=inner.left)))


def _regroups_freely(first: ast.BinOp, second: ast.BinOp) -> bool:
    if isinstance(first.op, ast.Add):
        return isinstance(second.op, ast.Add | ast.Sub)
    return isinstance(first.op, ast.Mult) and isinstance(second.op, ast.Mult | ast.Div)


def conditions(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if isinstance(node, ast.BoolOp):
        yield Change(2, Slip.CONDITION, altered(node, op=ast.Or() if isinstance(node.op, ast.And) else ast.And()))
        for dropped in node.values:
            rest = [value for value in node.values if value is not dropped]
            yield Change(3, Slip.EXTRA, altered(node, values=rest) if len(rest) > 1 else rest[0])
    if isinstance(node, ast.Name) and node is getattr(scope.parents[node], "test", None):
        yield Change(2, Slip.CONDITION, build("A is not None", A=node))
    if isinstance(node, ast.Call) and name_of(node) in ("isnan", "isinf") and node.args:
        yield Change(1, Slip.NOT_FINITE, build("not np.isfinite(A)", A=node.args[0]))
    if isinstance(node, ast.Compare):
        for position, operator in enumerate(node.ops):
            for other in COMPARISONS.get(type(operator), []):
                ops = [*node.ops[:position], other(), *node.ops[position + 1 :]]
                yield Change(1, Slip.COMPARISON, altered(node, ops=ops))
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in NEGATED:
        yield from _inequalities(node, scope)


def _inequalities(node: ast.Compare, scope: Scope) -> Iterator[Change]:
    left, right = node.left, node.comparators[0]
    if not isinstance(scope.statement_of(node), ast.If | ast.While):
        return
    for side in (left, right):
        if not isinstance(side, ast.Constant):
            yield Change(4, Slip.NOT_FINITE, build("np.isfinite(A) and B", A=side, B=node))
            yield Change(4, Slip.NOT_FINITE, build("not np.isfinite(A) or B", A=side, B=node))
    if name_of(right) in scope.defaults:  # a tolerance, most likely
        for name in scope.variables(node):
            if name not in scope.defaults:
                yield Change(4, Slip.MEASURE, altered(node, left=build("np.linalg.norm(A)", A=name)))


def numbers(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if not isinstance(node, ast.Constant):
        return
    value, parent = node.value, scope.parents[node]
    if isinstance(value, bool):
        yield Change(4, Slip.CONDITION, ast.Constant(not value))
    if isinstance(value, bool) or not isinstance(value, int | float) or isinstance(parent, ast.arguments):
        return
    for name, default in scope.defaults.items():
        if value == default:
            yield Change(0 if name in scope.unread else 2, Slip.ARGUMENT, build("A", A=name))
        elif isinstance(default, int | float) and default and value / default in (2, 4, 8, 12, 0.5):
            yield Change(3, Slip.ARGUMENT, build("A * B", A=ast.Constant(value / default), B=name))
    for name in scope.unread:
        slip = Slip.ARGUMENT if name in (*scope.parameters, *scope.defaults) else Slip.MISSING
        yield Change(0 if name in scope.required else 1, slip, build("A", A=name))

    in_formula = isinstance(parent, ast.BinOp | ast.AugAssign | ast.UnaryOp)
    if isinstance(value, int) and not in_formula and value > 1:
        for name in scope.required:
            yield Change(2, Slip.SIZE, build("len(A)", A=name))
            yield Change(3, Slip.SIZE, build("A.shape[1]", A=name))
    is_index = isinstance(parent, ast.Subscript | ast.Slice) or getattr(parent, "arg", "") == "axis"
    for rank, other in _other_numbers(value, is_index, scope):
        if other != value:
            yield Change(rank, Slip.INDEX if is_index else Slip.NUMBER, ast.Constant(other))
    if not is_index:
        for name in scope.variables(node):
            yield Change(7, Slip.NUMBER, build("A", A=name))


def _other_numbers(value: float, is_index: bool, scope: Scope) -> Iterator[tuple[int, float]]:
    if is_index:
        yield from ((2, other) for other in dict.fromkeys([value + 1, value - 1, 0]))
        return
    yield from ((2, stated) for stated in scope.stated_numbers)
    if 0 < value < 0.25:  # a threshold or an allowance
        yield from ((3, other) for other in (0, value * 10, value / 10, 1e-3, 1e-4, 1e-8))
        return
    near = [value * 2, value // 2 if value % 2 == 0 else value / 2, value + 1, value - 1]
    yield from ((2, other) for other in dict.fromkeys(near))
    further = [value * 3, value * 1.5, value * 4, value / 4, value * 100, 1, 1e-3, 1e-6]
    yield from ((5, other) for other in dict.fromkeys(further) if other not in near)


def variables(node: ast.AST, scope: Scope) -> Iterator[Change]:
    if isinstance(node, ast.Attribute) and node.attr == "random":  # a library's generator, where one is given
        for other in scope.unread:
            yield Change(0, Slip.ARGUMENT, build("A", A=other))
    name, parent = variable(node), scope.parents[node]
    if not name or isinstance(getattr(node, "ctx", None), ast.Store):
        return
    is_own, is_called = name in scope.first_set, node is getattr(parent, "func", None)
    if not is_own and isinstance(parent, ast.Attribute):  # a module
        return
    if is_called:
        others = [other for other in scope.parameters if other in scope.unread or (is_own and other in scope.called)]
    else:
        others = scope.variables(scope.statement_of(node))
        others += [] if is_own else sorted(scope.called & set(scope.parameters))
    for other in others:
        if other != name:
            rank = 1 if other in scope.unread else 3 if _look_alike(name, other) or not is_own else 6
            slip = Slip.ARGUMENT if other in scope.parameters and not is_own else Slip.VARIABLE
            yield Change(rank, slip, build("A", A=other))
    if is_own and _is_a_count(name, scope) and isinstance(parent, ast.BinOp | ast.Compare | ast.Slice):
        yield Change(2, Slip.OFF_BY_ONE, build("A + 1", A=node))
        yield Change(2, Slip.OFF_BY_ONE, build("A - 1", A=node))


def _look_alike(first: str, second: str) -> bool:
    """As `m_hat` and `self.m` do, or `beta1` and `beta2`."""
    first, second = (name.removeprefix("self.").rstrip("0123456789") for name in (first, second))
    return first.startswith(second) or second.startswith(first)


def _is_a_count(name: str, scope: Scope) -> bool:
    for node in scope.parents:
        is_stepped = isinstance(node, ast.AugAssign) and isinstance(node.value, ast.Constant)
        if (is_stepped or isinstance(node, ast.For)) and variable(getattr(node, "target", node)) == name:
            return True
    return False


def omissions(node: ast.AST, scope: Scope) -> Iterator[Change]:
    """A sign, a factor or a power that a whole term lacks."""
    parent = scope.parents[node]
    if not isinstance(node, QUANTITIES) or isinstance(getattr(node, "ctx", None), ast.Store):
        return
    if variable(node) in scope.called or node is getattr(parent, "func", None) or name_of(parent) in ("len", "range"):
        return
    is_term = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub)
    is_factor = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mult | ast.Div | ast.MatMult)
    is_value = isinstance(parent, ast.Assign | ast.AugAssign | ast.Return | ast.Tuple | ast.List | ast.ListComp)
    is_argument, is_compared = isinstance(parent, ast.Call), isinstance(parent, ast.Compare)
    is_plain = bool(variable(node))
    later = 2 if is_argument and is_plain else 0
    names = scope.variables(node)
    if is_value or is_argument:
        yield Change(3, Slip.SIGN, build("-A", A=node))
    if is_term or is_value or is_argument or is_compared:
        yield Change(4 + later, Slip.FACTOR, build("A / 2", A=node))
        yield Change(4 + later, Slip.FACTOR, build("A * 2", A=node))
        for name in names:
            rank = 2 if name in scope.unread else 9 if not is_term else 7 if is_plain else 6
            yield Change(rank, Slip.FACTOR, build("B * A", A=node, B=name))
    if is_term or is_value or is_argument or is_compared or is_factor:
        yield Change(4 if isinstance(node, ast.Call) else 5 + later, Slip.POWER, build("A ** 2", A=node))
    if is_value or is_compared or (is_term and is_plain):
        yield Change(4 if is_term else 3, Slip.POWER, build("np.sqrt(np.maximum(A, 0))", A=node))
    if is_value or is_compared:
        yield Change(5, Slip.MISSING, build("np.maximum(A, 0)", A=node))
        yield Change(7, Slip.MISSING, build("abs(A)", A=node))
    if is_value and not is_plain:
        for name in scope.required:
            yield Change(4, Slip.FACTOR, build("A / len(B)", A=node, B=name))
    for name in names if is_value or is_term or is_factor else ():
        if name in scope.unread or is_value:
            yield Change(3 if name in scope.unread else 10, Slip.MISSING, build("A + B", A=node, B=name))
            yield Change(5 if name in scope.unread else 10, Slip.MISSING, build("A - B", A=node, B=name))
    for name in names if is_plain and variable(node) in scope.defaults else ():
        if _is_a_count(name, scope):
            yield Change(4, Slip.POWER, build("A ** B", A=node, B=name))
            yield Change(4, Slip.FACTOR, build("A * B", A=node, B=name))
