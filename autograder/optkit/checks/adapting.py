"""A test that was written to run beside the student's objects, adapted to their proxies."""

import ast
import sys
from typing import Any

from optkit.values.faults import fault_of
from optkit.values.proxy import Proxy, is_proxy

RANDOM_MODULES = {"np.random": "numpy.random", "numpy.random": "numpy.random", "random": "random"}
NOT_THE_GLOBAL_STATE = ("default_rng", "Generator", "RandomState", "Random", "SeedSequence", "PCG64")
BY_IDENTITY: dict[type, ast.cmpop] = {ast.Eq: ast.Is(), ast.NotEq: ast.IsNot()}  # as a proxy equals nothing


class AcrossTheWire(ast.NodeTransformer):
    """Adapts what would otherwise be asked of a proxy, or of this process, and not of the student's."""

    def __init__(self, seeded: bool) -> None:
        self._seeded = seeded

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        function = node.func
        if isinstance(function, ast.Name) and function.id == "type" and len(node.args) == 1:
            function.id = "_type"
        elif isinstance(function, ast.Attribute) and function.attr not in NOT_THE_GLOBAL_STATE:
            module = RANDOM_MODULES.get(ast.unparse(function.value))
            if module and self._seeded:
                function.value = _call("_module", ast.Constant(module))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_proxy_s_own = node.attr in ("__class__", "__doc__", "__module__") and isinstance(node.ctx, ast.Load)
        return _call("_attribute", node.value, ast.Constant(node.attr)) if is_proxy_s_own else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.left, ast.Call) and ast.unparse(node.left.func) == "_type":
            node.left, *node.comparators = (_call("_own_class", side) for side in (node.left, *node.comparators))
            node.ops = [BY_IDENTITY.get(type(operator), operator) for operator in node.ops]
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        if node.type:
            node.type = _call("_caught_by", node.type)
        return node


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])


def _attribute(value: Any, name: str) -> Any:
    return Proxy.__getattr__(value, name) if is_proxy(value) else getattr(value, name)


def _type(value: Any) -> Any:
    return _attribute(value, "__class__") if is_proxy(value) else type(value)


def _own_class(remote: Any) -> Any:
    """This side's class of the same name, if there is one. The student names it, so it is only ever compared."""
    if not is_proxy(remote):
        return remote
    module = str(_attribute(remote, "__module__"))
    found = vars(sys.modules[module]).get(str(remote.__name__)) if module in sys.modules else None
    return found if isinstance(found, type) and module != "__main__" else remote


def _isinstance(value: Any, kinds: Any) -> bool:
    if isinstance(kinds, tuple):
        return any(_isinstance(value, kind) for kind in kinds)
    if is_proxy(value) and not is_proxy(kinds):
        bases = map(_own_class, _type(value).__mro__)
        return isinstance(value, kinds) or any(not is_proxy(base) and issubclass(base, kinds) for base in bases)
    return isinstance(value, kinds)


def _caught_by(kinds: Any) -> Any:
    """An exception class that the student defined catches an exception that has its name."""
    if isinstance(kinds, tuple):
        return tuple(map(_caught_by, kinds))
    if not is_proxy(kinds):
        return kinds
    error = sys.exception()
    fault = fault_of(error) if error else None
    return type(error) if fault and fault.is_a(str(kinds.__name__)) else _NeverRaised


class _NeverRaised(Exception):
    pass


HELPERS = {helper.__name__: helper for helper in (_attribute, _type, _own_class, _caught_by)} | {
    "isinstance": _isinstance
}
