"""Top-level statements, and the names that each one sets and uses."""

import __future__

import ast
import copy
import dis
import hashlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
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
    script_only: bool  # under `if __name__ == "__main__":`

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, DEFINITIONS)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @property
    def is_star_import(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.names[0].name == "*"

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
    with warnings.catch_warnings(action="ignore"):
        # Annotations stay unevaluated: a type whose import has gone must not cost the function.
        code = compile(ast.Module([node], []), filename, "exec", __future__.annotations.compiler_flag, True)
    binds = frozenset(_names(code, STORE_NAME))
    everywhere = list(_nested(code))
    uses = frozenset(name for inner in everywhere for name in _names(inner, LOAD_GLOBAL, LOAD_NAME))
    alters = {name for inner in everywhere for name in _names(inner, STORE_GLOBAL)} | (uses & _mutated(node))
    return Statement(node, code, binds, uses, frozenset(alters), script_only)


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


def _mutated(node: ast.AST) -> set[str]:
    """Names whose object some statement within may change."""
    names, pending = set(), [node]
    while pending:
        node = pending.pop()
        targets: list[ast.expr] = []
        match node:
            case ast.Assign():
                targets = node.targets
            case ast.AugAssign() | ast.AnnAssign():
                targets = [node.target]
            case ast.Expr(ast.Call(func=ast.Attribute() as method)):
                targets = [method]
        for target in targets:
            while isinstance(target, ast.Attribute | ast.Subscript):
                target = target.value
                if isinstance(target, ast.Name):
                    names.add(target.id)
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            pending += getattr(node, block, ())
    return names


def _is_placeholder(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name("NotImplementedError") | ast.Call(func=ast.Name("NotImplementedError"))):
            return True
    return False
