"""A test that was written to run beside the student's objects, adapted to their proxies.

A question about the student's objects alone, such as `a == b` or `inspect.signature(f)`, is put to their process.
A comparison with the test's own data never is.
"""

import ast
import operator
import sys
from collections.abc import Callable
from typing import Any

from optkit.checks.answer import StudentNames
from optkit.values.faults import fault_of
from optkit.values.proxy import Proxy, is_proxy

ADAPTER = "_adapter"  # its name in the test
RANDOM_MODULES = {"np.random": "numpy.random", "numpy.random": "numpy.random", "random": "random"}
NOT_THE_GLOBAL_STATE = ("default_rng", "Generator", "RandomState", "Random", "SeedSequence", "PCG64")
ASKED_OF_THE_OBJECT = ("abs", "bool", "dir", "hash", "int", "issubclass", "round", "type", "vars")
PROXY_S_OWN = ("__class__", "__doc__", "__module__")
COMPARISONS: dict[type, str] = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
NONSENSE = "\0no answer equals or holds this"


class AcrossTheWire(ast.NodeTransformer):
    """Has an Adapter do what would otherwise be asked of a proxy, or of this process."""

    def __init__(self, seeded: bool) -> None:
        self._seeded = seeded

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        owner, _, name = ast.unparse(node.func).rpartition(".")
        if (owner, name) == ("", "isinstance"):
            return _adapted("isinstance", *node.args)
        if node.args and (owner == "inspect" or (not owner and name in ASKED_OF_THE_OBJECT)):
            node.func = _adapted("there", node.func, owner or "builtins", name)
        elif self._seeded and owner in RANDOM_MODULES and name not in NOT_THE_GLOBAL_STATE:
            node.func = ast.Attribute(_adapted("module", RANDOM_MODULES[owner]), name, ast.Load())
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_hidden = node.attr in PROXY_S_OWN and isinstance(node.ctx, ast.Load)
        return _adapted("attribute", node.value, node.attr) if is_hidden else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        of_types = isinstance(node.left, ast.Call) and ast.unparse(node.left.func) == "type"
        self.generic_visit(node)
        if of_types:
            node.left, *node.comparators = (_adapted("own_class", side) for side in (node.left, *node.comparators))
        if len(node.ops) > 1 or isinstance(node.ops[0], ast.Is | ast.IsNot):
            return node
        if name := COMPARISONS.get(type(node.ops[0])):
            return _adapted("compare", name, node.left, *node.comparators)
        holds = _adapted("is_in", node.left, *node.comparators)
        return holds if isinstance(node.ops[0], ast.In) else ast.UnaryOp(ast.Not(), holds)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        return ast.Assert(_adapted("truth", node.test), node.msg)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return ast.UnaryOp(node.op, _adapted("truth", node.operand)) if isinstance(node.op, ast.Not) else node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.type = node.type and _adapted("caught_by", node.type)
        return node


def _adapted(method: str, *arguments: ast.expr | str) -> ast.expr:
    function = ast.Attribute(ast.Name(ADAPTER, ast.Load()), method, ast.Load())
    return ast.Call(function, [ast.Constant(each) if isinstance(each, str) else each for each in arguments], [])


class Adapter:
    def __init__(self, notebook: StudentNames) -> None:
        self.module = notebook.module

    def there(self, function: Callable[..., Any], module: str, name: str) -> Callable[..., Any]:
        """The function, or for a proxy, the one of that name in the student's process."""

        def call(first: Any, /, *args: Any, **kwargs: Any) -> Any:
            if not is_proxy(first):
                return function(first, *args, **kwargs)
            if name == "issubclass":
                return self._is_subclass(first, *args)
            return getattr(self.module(module), name)(first, *args, **kwargs)

        return call

    def attribute(self, value: Any, name: str) -> Any:
        return Proxy.__getattr__(value, name) if is_proxy(value) else getattr(value, name)

    def truth(self, value: Any) -> Any:
        return self.module("operator").truth(value) is True if is_proxy(value) else value

    def compare(self, name: str, left: Any, right: Any) -> Any:
        if not (is_proxy(left) and is_proxy(right)):
            return getattr(operator, name)(left, right)
        theirs = self.module("operator")
        return getattr(theirs, name)(left, right) is True and not self._agrees_to_anything("eq", left)

    def is_in(self, item: Any, container: Any) -> Any:
        if not is_proxy(container):
            return item in container
        return self.module("operator").contains(container, item) is True and not self._agrees_to_anything(
            "contains", container
        )

    def isinstance(self, value: Any, kinds: Any) -> bool:
        if is_proxy(value):
            return self._is_subclass(self.attribute(value, "__class__"), kinds)
        return isinstance(value, kinds)

    def own_class(self, kind: Any) -> Any:
        """This side's class of the same name, if there is one. The student names it, so it is only ever compared."""
        if not is_proxy(kind):
            return kind
        module, name = str(self.attribute(kind, "__module__")), str(kind.__name__)
        found = vars(sys.modules[module]).get(name) if module in sys.modules and module != "__main__" else None
        return found if isinstance(found, type) else kind

    def caught_by(self, kinds: Any) -> Any:
        """An exception class that the student defined catches an exception that has its name."""
        if not is_proxy(kinds):
            return tuple(map(self.caught_by, kinds)) if isinstance(kinds, tuple) else kinds
        error = sys.exception()
        fault = fault_of(error) if error else None
        return type(error) if fault and fault.is_a(str(kinds.__name__)) else _NeverRaised

    def _is_subclass(self, kind: Any, kinds: Any) -> bool:
        if type(kinds) is tuple:
            return any(self._is_subclass(kind, each) for each in kinds)
        if is_proxy(kinds):
            return self.module("builtins").issubclass(kind, kinds) is True
        if isinstance(kinds, type) and kinds.__module__ == "builtins" and kinds.__name__ == kind.__name__:
            return True  # such as `function`, which builtins has no name for
        return any(not is_proxy(base) and issubclass(base, kinds) for base in map(self.own_class, kind.__mro__))

    def _agrees_to_anything(self, name: str, value: Any) -> bool:
        try:
            return getattr(self.module("operator"), name)(value, NONSENSE) is True
        except Exception:  # an honest __eq__ may well trip over a text
            return False


class _NeverRaised(Exception):
    pass
