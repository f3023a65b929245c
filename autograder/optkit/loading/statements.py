"""Top-level statements, compiled, and the names that each one sets and uses."""

import __future__

import ast
import copy
import dis
import hashlib
import marshal
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from types import CodeType

from optkit.loading.cells import exercise_name
from optkit.loading.salvage import salvaged, without_unused_imports
from optkit.loading.syntax import Unparsed, parse

DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
IMPORTS = ast.Import | ast.ImportFrom
SLOW = ast.Call | ast.While | ast.For | ast.comprehension | ast.Pow | IMPORTS
LOAD_GLOBAL, LOAD_NAME, STORE_NAME, STORE_GLOBAL = (
    dis.opmap[name] for name in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_NAME", "STORE_GLOBAL")
)


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    code: CodeType
    text: str
    binds: frozenset[str]
    uses: frozenset[str]
    alters: frozenset[str]  # `x[0] = 1`, `x.append(1)`, `global x`; in a definition, once it is called
    passes: frozenset[str]  # `fill(x)`, which may or may not change it
    script_only: bool  # under `if __name__ == "__main__":`

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def is_definition(self) -> bool:
        return isinstance(self.node, DEFINITIONS)

    @cached_property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @cached_property
    def sets_any_name(self) -> bool:
        if self.is_definition:
            return False
        imports_all = any(isinstance(node, ast.alias) and node.name == "*" for node in self.nodes)
        return imports_all or bool(self.uses & {"exec", "globals"})

    @cached_property
    def sets_a_fixed_value(self) -> bool:
        """One that no call can change."""
        return isinstance(self.node, ast.FunctionDef) or isinstance(getattr(self.node, "value", None), ast.Constant)

    @cached_property
    def may_be_slow(self) -> bool:
        nodes = self.nodes
        if isinstance(self.node, ast.FunctionDef) and not self.is_decorated:  # its body is not run yet
            nodes = list(ast.walk(self.node.args))
        return any(isinstance(node, SLOW) for node in nodes)

    @cached_property
    def calls(self) -> set[str]:
        functions = (node.func for node in self.nodes if isinstance(node, ast.Call))
        return {function.id for function in functions if isinstance(function, ast.Name)} & self.uses

    @cached_property
    def looks_up_later(self) -> set[str]:
        """The global names that the functions and generators in it read or set, whenever those are run."""
        inner = list(_nested(self.code))[1:]
        return {name for code in inner for name in _names(code, LOAD_GLOBAL, LOAD_NAME, STORE_GLOBAL)}

    @cached_property
    def imported(self) -> set[str]:
        """Each part of each dotted name in its imports."""
        names = []
        for node in self.nodes:
            if isinstance(node, IMPORTS):
                names += [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
        return {part for name in names for part in name.split(".")}

    @cached_property
    def checked(self) -> dict[str, int]:
        """The exercises that it checks, as `check("grad")` and otter's `grader.check("q1")` do, each with the line."""
        lines = {}
        for node in self.nodes if "check" in self.code.co_names else ():
            match node:
                case ast.Call(ast.Name("check") | ast.Attribute(attr="check"), [ast.Constant(name) | ast.Name(name)]):
                    lines[exercise_name(str(name))] = node.lineno
        return lines

    def acts_above(self, line: int) -> bool:
        """Whether it is a block, such as a `try`, with a whole statement above that line."""
        return any(isinstance(node, ast.stmt) and (node.end_lineno or line) < line for node in self.nodes)

    @cached_property
    def is_stub(self) -> bool:
        """A definition with nothing in it but docstrings and placeholders, or `name = ...`."""
        is_plain = isinstance(self.node, DEFINITIONS | ast.Assign) and not self.is_decorated
        return is_plain and _is_placeholder(self.node)

    @property
    def is_decorated(self) -> bool:
        return bool(getattr(self.node, "decorator_list", None))

    @property
    def only_defines(self) -> bool:
        """Whether it is an import or a plain function, and so does the same wherever it stands."""
        return self.is_import or (
            isinstance(self.node, ast.FunctionDef) and not (self.is_decorated or self.may_be_slow)
        )

    @cached_property
    def marshalled(self) -> bytes:
        return marshal.dumps(self.code)

    @cached_property
    def salvage(self) -> tuple[bytes, ...]:
        """The code for what may still work when the statement as a whole fails."""
        return tuple(marshal.dumps(_compile(node, self.code.co_filename)) for node in salvaged(self.node))

    @cached_property
    def with_lazy_annotations(self) -> "Statement":
        """As it is compiled after `from __future__ import annotations`."""
        return replace(self, code=_compile(self.node, self.code.co_filename, __future__.annotations.compiler_flag))

    def edited(self, node: ast.stmt) -> "Statement":
        """Another statement in the place of this one. Raises SyntaxError if it does not compile."""
        return _statement(node, self.code.co_filename, ast.unparse(node), self.script_only)


@dataclass
class Parsed:
    filename: str  # made from the text, so that a cell compiles to the same code wherever it stands
    sources: dict[str, str]  # its own, and those of the cells that an export has wrapped in it
    had_magic: bool
    not_run: set[str]  # the file names of those that a kernel would not run
    statements: list[Statement] = field(default_factory=list)
    unparsed: list[tuple[str, Unparsed]] = field(default_factory=list)  # each with its file name


@lru_cache(maxsize=256)  # most cells of most submissions are the lesson's own
def read_cell(source: str) -> Parsed:
    filename = f"[cell {hashlib.sha256(source.encode()).hexdigest()[:12]}]"
    syntax, lines = parse(source), source.split("\n")
    parsed = Parsed(filename, {filename: source}, syntax.had_magic, set() if syntax.runs else {filename})
    parsed.unparsed += [(filename, unparsed) for unparsed in syntax.unparsed]
    for node, script_only in _flatten(syntax.nodes):
        if wrapped := _wrapped_cell(node):
            inner = read_cell(wrapped)
            parsed.sources |= inner.sources
            parsed.statements += inner.statements
            parsed.unparsed += inner.unparsed
            parsed.not_run |= inner.not_run
            continue
        try:
            parsed.statements.append(_statement(node, filename, _text(node, lines), script_only))
        except (SyntaxError, RecursionError, MemoryError, ValueError) as error:  # `return` outside a function…
            line, cause = getattr(error, "lineno", None) or node.lineno, getattr(error, "msg", "nested too deeply")
            parsed.unparsed.append((filename, Unparsed(line, cause, getattr(node, "name", ""))))
    return parsed


def _text(node: ast.stmt, lines: list[str]) -> str:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    if isinstance(node, IMPORTS) or node.col_offset or ";" in lines[(node.end_lineno or first) - 1]:
        return ast.unparse(node)  # it may share its line
    return "\n".join(lines[first - 1 : node.end_lineno])


def _wrapped_cell(node: ast.stmt) -> str:
    """The cell with a magic that nbconvert's export, or the kernel's history, has made a call of."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), "run_cell_magic"), [*arguments])):
            match [getattr(argument, "value", None) for argument in arguments]:
                case [str(name), str(options), str(body)]:
                    return f"%%{name} {options}\n{body}"
    return ""


def _flatten(nodes: list[ast.stmt], script_only: bool = False) -> Iterator[tuple[ast.stmt, bool]]:
    for node in nodes:
        match node:
            case ast.If(test=ast.Compare(left=ast.Name("__name__"), ops=[ast.Eq()]), orelse=[]):
                yield from _flatten(node.body, script_only=True)
            case ast.Import() | ast.ImportFrom():  # one name that is missing must not take the others along
                for alias in node.names:
                    single = copy.copy(node)
                    single.names = [alias]
                    yield single, script_only
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                yield node, script_only


def _compile(node: ast.stmt, filename: str, flags: int = 0) -> CodeType:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(ast.Module([node], []), filename, "exec", flags, True)
    return code


def _statement(node: ast.stmt, filename: str, text: str, script_only: bool) -> Statement:
    if isinstance(node, ast.FunctionDef):
        node.body = without_unused_imports(node)
    code = _compile(node, filename)
    binds = frozenset(_names(code, STORE_NAME))
    everywhere = list(_nested(code))
    uses = frozenset(name for inner in everywhere for name in _names(inner, LOAD_GLOBAL, LOAD_NAME))
    mutated, passed = _touched(node)
    alters = {name for inner in everywhere for name in _names(inner, STORE_GLOBAL)} | (uses & mutated)
    return Statement(node, code, text, binds, uses, frozenset(alters), uses & passed, script_only)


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
        case ast.Assign(value=ast.Constant(value)):
            return value is ...
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef(bases=[]):
            return all(map(_is_placeholder, node.body))
    return False
