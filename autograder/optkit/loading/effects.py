"""What the text of a student's code proves about its effects.

Exercises share one process and one namespace. An answer that needs only `is_stateless` statements is out of reach
of every statement that `is_contained`. The rules read names, so they guard against accidents and not against intent.
"""

import ast
import builtins
import importlib
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from types import ModuleType

from optkit.loading.needs import union
from optkit.loading.plan import Plan
from optkit.loading.standins import stands_in_for
from optkit.loading.statements import Statement

LIBRARIES = ("collections", "copy", "fractions", "functools", "itertools", "math", "numpy", "numpy.linalg", "typing")
# What these offer that changes a setting, a function or a file, or that reads memory as earlier code has left it.
NOT_CONTAINED = """
    seterr seterrcall setbufsize set_printoptions update_wrapper wraps total_ordering get_type_hints test matlib
    load save savez savez_compressed savetxt dump tofile memmap empty empty_like recarray ctypes gi_frame
"""
BUILTINS = """
    abs all any bin bool bytes callable chr complex dict divmod enumerate filter float format frozenset hasattr int
    isinstance issubclass iter len list map max min next object ord pow print property range repr reversed round set
    slice sorted str sum super tuple type zip __name__
"""


def fares_alike(names: Collection[str], tried: Plan, other: Plan) -> bool:
    """Whether the answers with these names are sure to do on the other plan what they did on the one tried."""
    if tried.failed or tried.cells or len(tried.modules) > 1 or len(other.modules) > 1:
        return False
    needed = needed_for(names, tried.statements)
    if essence(needed) != essence(needed_for(names, other.statements)):
        return False
    if not all(is_stateless(each.node) for each in needed):
        return False
    if other.cells and _replaces_a_name(needed):  # a kernel may not get as far, since an error ends its cell
        return False
    in_both = {*needed, *_acting(tried.statements, tried, tried)}
    if not _spell_out_their_names(in_both, union(each.binds for each in other.statements)):
        return False
    may_draw = any(uses_random(each) or not is_contained(each) for each in in_both)
    extra = _acting(set(other.statements) - set(tried.statements), other, tried)
    return all(is_contained(each) and not (may_draw and uses_random(each)) for each in extra)


def may_leave_traces(earlier: Plan, later: Plan) -> bool:
    """Whether the later plan could tell that the earlier one has been loaded in its process."""
    return any(uses_random(each) or not is_contained(each) for each in _acting(earlier.statements, earlier, later))


def _acting(statements: Collection[Statement], plan: Plan, other: Plan) -> set[Statement]:
    """Those that do more than define a function or repeat an import of the other plan, and all that they may call."""
    imports = {each.text for each in other.statements if each.is_import and not each.sets_any_name}
    run = set()
    for each in statements:
        is_idle = each.text in imports if each.is_import else each.only_defines
        if not is_idle:
            run.add(each)
    return run.union(needed_for(union(each.uses for each in run), plan.statements))


def essence(statements: list[Statement]) -> list[tuple[str, int]]:
    """Is the same for statements that do the same, wherever they stand."""
    return [(statement.text, statement.code.co_flags) for statement in _unrepeated(statements)]


def _spell_out_their_names(statements: set[Statement], names: set[str]) -> bool:
    """Whether they use none of the names in a hidden way, as `eval` and `sys.modules` can.

    They may import any library but Python's own. That could be told a name in a string, as pandas' `query` is.
    """
    doubtful = [each for each in statements if not is_contained(each)]
    for each in doubtful:
        if not each.is_import or each.sets_any_name or each.imported & {*sys.stdlib_module_names, "__main__"}:
            return False
    return not doubtful or names.isdisjoint(union(map(_words_in_strings, statements)))


def _words_in_strings(statement: Statement) -> list[str]:
    docstrings = {node.value for node in statement.nodes if isinstance(node, ast.Expr)}
    texts = [str(node.value) for node in statement.nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return re.findall(r"\w+", " ".join(texts))


def _replaces_a_name(statements: list[Statement]) -> bool:
    names = [name for statement in _unrepeated(statements) for name in statement.binds]
    return len(set(names)) < len(names) or not vars(builtins).keys().isdisjoint(names)


def needed_for(names: Collection[str], statements: list[Statement]) -> list[Statement]:
    """Those that set or change one of the names, or a name that those use, and so on."""
    setters = defaultdict(list)
    for statement in statements:
        for name in statement.binds if statement.is_definition else statement.binds | statement.alters:
            setters[name].append(statement)
    needed, pending = set(), list(names)
    while pending:
        for statement in setters.pop(pending.pop(), []):
            needed.add(statement)
            pending += statement.uses
    return [statement for statement in statements if statement in needed]


def _unrepeated(statements: list[Statement]) -> Iterator[Statement]:
    """Leaves out each import that is in force already, as other answers' cells may or may not repeat it."""
    set_by: dict[str, str] = {}
    for statement in statements:
        if not statement.is_import or any(set_by.get(name) != statement.text for name in statement.binds):
            yield statement
        set_by |= dict.fromkeys(statement.binds, statement.text)


def is_stateless(node: ast.AST) -> bool:
    """Whether running it makes nothing that a call could change, such as a list, a cache or a closure."""
    match node:
        case ast.FunctionDef(decorator_list=[], args=arguments) | ast.Lambda(args=arguments):
            defaults = filter(None, [*arguments.defaults, *arguments.kw_defaults])
            return all(map(is_stateless, defaults))
        case ast.ClassDef(decorator_list=[], keywords=[]):
            return all(map(is_stateless, [*node.bases, *node.body]))
        case ast.Assign() | ast.Expr() | ast.Tuple() | ast.UnaryOp() | ast.BinOp() | ast.Attribute():
            return all(is_stateless(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Pass | ast.Constant | ast.Name)


@lru_cache(maxsize=256)
def uses_random(statement: Statement) -> bool:
    """Whether it may draw from a source that all share. A generator with a seed of its own is none."""
    seeded = set()
    for node in statement.nodes:  # a call comes before its parts
        match node:
            case ast.Call(ast.Attribute(module, "default_rng"), [ast.Constant(int())]):
                seeded.add(module)
            case ast.Attribute(attr="random") if node not in seeded:
                return True
    return "random" in statement.imported


@lru_cache(maxsize=256)
def is_contained(statement: Statement) -> bool:
    """Whether it leaves alone, also when it is called, what all share: libraries, functions, classes and files."""
    if not statement.uses.isdisjoint(_refused_builtins()):
        return False
    is_class = isinstance(statement.node, ast.ClassDef)
    return not any(_reaches_out(node, is_class) for node in statement.nodes)


def _reaches_out(node: ast.AST, in_a_class: bool) -> bool:
    """An attribute is judged by its name alone, so it does not matter under what name its owner goes."""
    match node:
        case ast.Import(names):
            return not all(stands_in_for(each.name) or each.name in LIBRARIES for each in names)
        case ast.ImportFrom(module, names):
            is_allowed = module in LIBRARIES and not any(_is_refused(each.name) for each in names)
            return names[0].name == "*" or not (is_allowed or stands_in_for(module or ""))
        case ast.Attribute(ast.Name("self")) if in_a_class:
            return node.attr.startswith("__")
        case ast.Attribute(_, name, context):
            return _is_refused(name) or not isinstance(context, ast.Load)
        case ast.Global() | ast.Name(ctx=ast.Del()) | ast.Name("self", ast.Store()):
            return True
        case ast.Call(ast.Attribute(attr="ndarray") | ast.Name("ndarray")) | ast.keyword("where"):
            return True  # like `np.empty`, they leave entries unset
    return False


def _is_refused(attribute: str) -> bool:
    return attribute.startswith("_") or attribute in _refused_attributes()


@cache
def _refused_attributes() -> set[str]:
    """With the libraries' own tables, and the ways from them to other modules, such as `np.testing`."""
    refused = set(NOT_CONTAINED.split())
    for library in map(importlib.import_module, LIBRARIES):
        for name in dir(library):
            value = vars(library).get(name, library)  # one that is not there yet is a module
            if isinstance(value, ModuleType | dict | list | set) and f"{library.__name__}.{name}" not in LIBRARIES:
                refused.add(name)
    return refused - {"random"}  # its state matters only to those who use it, and they are not spared


@cache
def _refused_builtins() -> set[str]:
    lower_case = {name for name in vars(builtins) if name.islower()}  # the others are exceptions and constants
    return {"__builtins__", *lower_case} - set(BUILTINS.split())
