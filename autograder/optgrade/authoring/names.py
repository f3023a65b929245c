"""Which names a piece of Python binds, and which it needs from elsewhere."""

import ast
import builtins
import symtable
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def bindings(node: ast.AST) -> Iterator[tuple[str, int]]:
    """Each global name that the statement binds, with its line."""
    if isinstance(node, DEFINITIONS):
        yield node.name, node.lineno
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0], node.lineno
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id, node.lineno
    if not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from bindings(child)


def bound(node: ast.AST) -> set[str]:
    return {name for name, _ in bindings(node)}


def mentioned(node: ast.AST) -> set[str]:
    """Every variable and parameter, in any scope."""
    names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    return names | {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}


def unbound(tree: ast.Module) -> set[str]:
    """The global names that the code reads, and neither binds nor finds in Python itself."""
    with warnings.catch_warnings(action="ignore"):
        tables = [symtable.symtable(ast.unparse(tree), "", "exec")]
    read = set()
    for table in tables:
        tables += table.get_children()
        read |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    return read - bound(tree) - {*dir(builtins), "__file__"}


def imported_modules(tree: ast.Module) -> set[str]:
    """The top-level modules that the code cannot do without: an import inside `try` or `if` may be meant to fail."""
    modules = set()
    pending: list[ast.AST] = [tree]
    for node in pending:
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.add(node.module)
        elif not isinstance(node, ast.Try | ast.If | ast.expr):
            pending += ast.iter_child_nodes(node)
    return {module.partition(".")[0] for module in modules}


def third_party(modules: set[str]) -> set[str]:
    return modules - sys.stdlib_module_names - {"optkit", "__main__"}


def hides_a_module(notebook: str, imported: Collection[str]) -> bool:
    """Whether the notebook's script, in the student's folder, would be imported in the place of a library."""
    loaded_by_jupyter = sys.stdlib_module_names - {"graphlib", "statistics", "turtle", "wave"}
    return notebook in {*imported, *loaded_by_jupyter, "numpy", "optkit", "properties", "psutil", "pytest"}


def needed_for(wanted: Iterable[str], statements: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that bind these names, and those that they need in turn, in their own order."""
    names = set(wanted)
    while True:
        needed = [node for node in statements if bound(node) & names or ("*" in bound(node) and names)]
        more = unbound(ast.Module(needed, []))
        if more <= names:
            return needed
        names |= more
