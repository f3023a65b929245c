"""Sparing a resubmission the checks that the same code has passed before.

Exercises share one process, so that is sound only where the text shows that none can affect another. The exercise
must need only `_is_stateless` statements, and every statement that is loaded must be `_is_contained`.
"""

import ast
import builtins
import importlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from types import ModuleType

from optgrade.model.keys import digest
from optkit.checks.attempt import Attempt
from optkit.checks.suite import Suite
from optkit.loading.session import Session
from optkit.loading.standins import stands_in_for
from optkit.loading.statements import Statement
from optkit.loading.work import Work
from optkit.records import CheckResult
from optkit.values.functions import Counted, Stopped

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


class Unproved(Exception):
    """Checks have been spared, and now it turns out that they could have had another result."""


class Reuse:
    """Makes all the attempts of one submission. `earlier` has the keys of what passed under the same stamp."""

    def __init__(self, earlier: Collection[str] = ()) -> None:
        self.earlier = earlier
        self._all_contained = True
        self._has_spared = False

    def attempt(
        self, suite: Suite, work: Work, session: Session, lent: Mapping[str, Counted], pictures: bool
    ) -> Attempt:
        self._all_contained &= not suite.is_free_form and all(map(_is_contained, session.plan.statements))
        if self._has_spared and not self._all_contained:
            raise Unproved
        attempt = Attempt(suite, work, session, lent, pictures)
        if not self.earlier or self._key(attempt) not in self.earlier:
            return attempt
        self._has_spared = True
        return _Spared(suite, work, session, lent, pictures)

    def passes(self, attempts: Iterable[Attempt]) -> tuple[str, ...]:
        """The keys for the student's next submission."""
        keys = [self._key(attempt) for attempt in attempts if attempt.passed and not attempt.is_slow]
        return tuple(filter(None, keys))

    def _key(self, attempt: Attempt) -> str:
        """Of all the code that decides how the attempt fares. Empty if the text cannot tell."""
        name, work, plan = attempt.suite.name, attempt.work, attempt.session.plan
        is_ordinary = plan is work.first and len(plan.modules) == 1 and not plan.failed and not attempt.lent
        if not (self._all_contained and is_ordinary and work.is_answered(name)):
            return ""
        answers = {answer for check in (*attempt.suite.public, *attempt.suite.hidden) for answer in check.answers}
        needed = _needed(answers, plan.statements)
        if not all(_is_stateless(statement.node) and not _uses_random(statement) for statement in needed):
            return ""
        return digest(name, [(statement.text, statement.code.co_flags) for statement in _unrepeated(needed)])


class _Spared(Attempt):
    """Passes every case without running it, and leaves the host as running them would."""

    def run(self, *, public: bool) -> None:
        for check in self.suite.public if public else self.suite.hidden:
            with suppress(Stopped):
                self.session.prepare(self.lent)
            if self.session.plan.failed or self.session.plan.never_ends:
                raise Unproved
            self.session.host.has_seen_inputs = True
            cases = len(check.cases)
            self.checks.append(CheckResult(check.title, check.public, check.weight, cases, cases, None, check.cap))


def _needed(names: set[str], statements: list[Statement]) -> list[Statement]:
    """Those that set or change one of the names, or a name that those use, and so on."""
    needed = []
    for statement in statements:
        touched = statement.binds if statement.is_definition else statement.binds | statement.alters
        if touched & names:
            needed.append(statement)
    more = names.union(*(statement.uses for statement in needed))
    return needed if more == names else _needed(more, statements)


def _unrepeated(statements: list[Statement]) -> Iterator[Statement]:
    """Leaves out each import that is in force already, as other answers' cells may or may not repeat it."""
    set_by: dict[str, str] = {}
    for statement in statements:
        if not statement.is_import or any(set_by.get(name) != statement.text for name in statement.binds):
            yield statement
        set_by |= dict.fromkeys(statement.binds, statement.text)


def _is_stateless(node: ast.AST) -> bool:
    """Whether running it makes nothing that a call could change, such as a list, a cache or a closure."""
    match node:
        case ast.FunctionDef(decorator_list=[], args=arguments) | ast.Lambda(args=arguments):
            defaults = filter(None, [*arguments.defaults, *arguments.kw_defaults])
            return all(map(_is_stateless, defaults))
        case ast.ClassDef(decorator_list=[], keywords=[]):
            return all(map(_is_stateless, [*node.bases, *node.body]))
        case ast.Assign() | ast.Expr() | ast.Tuple() | ast.UnaryOp() | ast.BinOp() | ast.Attribute():
            return all(_is_stateless(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Pass | ast.Constant | ast.Name)


@lru_cache(maxsize=256)
def _uses_random(statement: Statement) -> bool:
    attributes = {node.attr for node in statement.nodes if isinstance(node, ast.Attribute)}
    return "random" in attributes | statement.imported


@lru_cache(maxsize=256)
def _is_contained(statement: Statement) -> bool:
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
