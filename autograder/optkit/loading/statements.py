"""Top-level statements, and the names that each one sets and uses."""

import __future__

import ast
import copy
import dis
import hashlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType

from optkit.loading.cells import Unparsed, parse

DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
IMPORTS = ast.Import | ast.ImportFrom
LOAD_GLOBAL, LOAD_NAME, STORE_NAME, STORE_GLOBAL = (
    dis.opmap[name] for name in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_NAME", "STORE_GLOBAL")
)


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    code: CodeType
    binds: frozenset[str]
    uses: frozenset[str]
    alters: frozenset[str]  # `x[0] = 1`, `x.append(1)`, `global x`; in a definition, once it is called
    passes: frozenset[str]  # `fill(x)`, which may or may not change it
    script_only: bool  # under `if __name__ == "__main__":`

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, DEFINITIONS)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @property
    def sets_any_name(self) -> bool:
        if isinstance(self.node, ast.ImportFrom):
            return self.node.names[0].name == "*"
        return not self.is_definition and bool(self.uses & {"exec", "globals"})

    @property
    def sets_a_fixed_value(self) -> bool:
        """One that no call can change."""
        return isinstance(self.node, ast.FunctionDef) or isinstance(getattr(self.node, "value", None), ast.Constant)

    @cached_property
    def calls(self) -> set[str]:
        functions = (node.func for node in ast.walk(self.node) if isinstance(node, ast.Call))
        return {function.id for function in functions if isinstance(function, ast.Name)} & self.uses

    @property
    def is_stub(self) -> bool:
        """A function with nothing in it but its docstring and a placeholder."""
        return isinstance(self.node, ast.FunctionDef) and all(map(_is_placeholder, self.node.body))


@dataclass(frozen=True)
class Parsed:
    filename: str  # made from the text, so that a cell compiles to the same code wherever it stands
    statements: list[Statement]
    unparsed: list[Unparsed]
    had_magic: bool


@lru_cache(maxsize=128)  # most cells of most submissions are the lesson's own
def read_cell(source: str) -> Parsed:
    filename = f"[cell {hashlib.sha256(source.encode()).hexdigest()[:12]}]"
    nodes, unparsed, had_magic = parse(source)
    statements = []
    for node, script_only in _flatten(nodes):
        try:
            statements.append(_statement(node, filename, script_only))
        except (
            SyntaxError,
            RecursionError,
            MemoryError,
            ValueError,
        ) as error:  # `return` outside a function…
            line, cause = getattr(error, "lineno", node.lineno), getattr(error, "msg", "nested too deeply")
            unparsed.append(Unparsed(line or node.lineno, cause, getattr(node, "name", "")))
    return Parsed(filename, statements, unparsed, had_magic)


def _flatten(nodes: list[ast.stmt], script_only: bool = False) -> Iterator[tuple[ast.stmt, bool]]:
    for node in nodes:
        match node:
            case ast.If(test=ast.Compare(left=ast.Name("__name__"), ops=[ast.Eq()])):
                yield from _flatten(node.body, script_only=True)
                yield from _flatten(node.orelse, script_only)
            case ast.Import() | ast.ImportFrom():  # one name that is missing must not take the others along
                for alias in node.names:
                    single = copy.copy(node)
                    single.names = [alias]
                    yield single, script_only
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                yield node, script_only


def _statement(node: ast.stmt, filename: str, script_only: bool) -> Statement:
    if isinstance(node, ast.FunctionDef):
        node.body = _without_unused_imports(node)
    _forgive_calls(node)
    with warnings.catch_warnings(action="ignore"):
        # Annotations stay unevaluated: a type whose import has gone must not cost the function.
        code = compile(ast.Module([node], []), filename, "exec", __future__.annotations.compiler_flag, True)
    binds = frozenset(_names(code, STORE_NAME))
    everywhere = list(_nested(code))
    uses = frozenset(name for inner in everywhere for name in _names(inner, LOAD_GLOBAL, LOAD_NAME))
    mutated, passed = _touched(node)
    alters = {name for inner in everywhere for name in _names(inner, STORE_GLOBAL)} | (uses & mutated)
    return Statement(node, code, binds, uses, frozenset(alters), uses & passed, script_only)


def _forgive_calls(node: ast.stmt) -> None:
    """Within a top-level `if`, a call that fails, such as a change of folder, must not take the rest along."""
    if isinstance(node, ast.If):
        for block in (node.body, node.orelse):
            for position, inner in enumerate(block):
                _forgive_calls(inner)
                if isinstance(inner, ast.Expr):
                    forgiving = ast.Try([inner], [ast.ExceptHandler(None, None, [ast.Pass()])], [], [])
                    block[position] = ast.fix_missing_locations(ast.copy_location(forgiving, inner))


def _without_unused_imports(function: ast.FunctionDef) -> list[ast.stmt]:
    if not any(isinstance(node, IMPORTS) for node in function.body):
        return function.body
    used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    return [
        ast.copy_location(ast.Pass(), node)
        if isinstance(node, IMPORTS) and not any((a.asname or a.name).partition(".")[0] in used for a in node.names)
        else node
        for node in function.body
    ]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names(code: CodeType, *operations: int) -> Iterator[str]:
    """Reads the bytecode, since the compiler has already told global names from local ones."""
    extension, raw = 0, code.co_code
    for operation, low in zip(raw[::2], raw[1::2], strict=True):
        if operation in operations:
            yield code.co_names[(extension | low) >> (operation == LOAD_GLOBAL)]
        extension = (extension | low) << 8 if operation == dis.EXTENDED_ARG else 0


def _touched(node: ast.AST) -> tuple[set[str], set[str]]:
    """Names whose object some statement within changes, and names handed to a call that is made for its effect."""
    targets: list[ast.expr] = []
    arguments: list[ast.expr] = []
    pending = [node]
    while pending:
        match node := pending.pop():
            case ast.Assign():
                targets += node.targets
            case ast.AugAssign() | ast.AnnAssign():
                targets.append(node.target)
            case ast.Expr(ast.Call() as call):
                targets.append(call.func)
                if getattr(call.func, "id", "") not in ("print", "display"):
                    arguments += [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg == "out")]
            case ast.FunctionDef() | ast.ClassDef():  # `@table.register`
                targets += [getattr(decorator, "func", decorator) for decorator in node.decorator_list]
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            pending += getattr(node, block, ())
    return {_root(target) for target in targets if not isinstance(target, ast.Name)}, set(map(_root, arguments))


def _root(node: ast.expr) -> str:
    """The `x` of `x.a[0].b`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_placeholder(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name("NotImplementedError") | ast.Call(func=ast.Name("NotImplementedError"))):
            return True
    return False
