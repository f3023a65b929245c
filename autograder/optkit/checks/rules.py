"""An exercise's rules: what its answer may not use, and what it must. They are read off the text of the code."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from optkit.loading.plan import Plan
from optkit.loading.statements import Statement
from optkit.records import Failure
from optkit.settings import Exercise

LOOPS = "loops"
ADVICE = "An answer that breaks a rule of its exercise earns no points."
OWN = "__main__."  # sets a student's own `sum` apart from Python's
MAX_ALIASES = 8  # followed one after the other


def broken_rule(name: str, exercise: Exercise, plan: Plan, borrowed: Collection[str]) -> Failure | None:
    """The answers in `borrowed` are not the student's own here, so what they use does not count."""
    if not (exercise.forbid or exercise.require):
        return None
    uses = _reader(plan).uses_of(name, borrowed)
    for rule in exercise.forbid:
        if place := next((place for used, place in uses.items() if _falls_under(used, rule)), None):
            what = "loops or comprehensions" if rule == LOOPS else rule
            return Failure(f"This exercise may not use {what}.", where=plan.listing.place(*place), advice=ADVICE)
    for rule in exercise.require:
        if not any(_falls_under(used, rule) for used in uses):
            return Failure(f"This exercise must use {rule}.", advice=ADVICE)
    return None


def _falls_under(used: str, rule: str) -> bool:
    """A method is written `.name`. One of NumPy's functions stands for the method of that name too."""
    rule = re.sub(r"^np\.", "numpy.", rule)
    method = rule.removeprefix("numpy")
    if used == method and (method == rule or hasattr(np.ndarray, method[1:])):
        return True
    return used.startswith(f"{rule}.") or used == rule


@lru_cache(maxsize=4)
def _reader(plan: Plan) -> "_Reader":
    return _Reader(plan)


class _Reader:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.setters: dict[str, list[Statement]] = defaultdict(list)  # since the last one that replaced the name
        self.starred: list[str] = []
        for statement in plan.statements:
            if isinstance(statement.node, ast.ImportFrom) and statement.sets_any_name:
                self.starred.append(statement.node.module or "")
            if self._imports_own_module(statement):
                continue
            for name in statement.binds if statement.is_definition else statement.binds | statement.alters:
                if _replaces(statement, name):
                    self.setters[name].clear()
                self.setters[name].append(statement)

    def _imports_own_module(self, statement: Statement) -> bool:
        node = statement.node
        return isinstance(node, ast.ImportFrom) and node.module in self.plan.modules and not node.names[0].asname

    def uses_of(self, answer: str, borrowed: Collection[str]) -> dict[str, tuple[str, int]]:
        """The full names that the answer and its helpers use, each with a file name and a line."""
        uses: dict[str, tuple[str, int]] = {}
        pending, seen = [answer], set(borrowed)
        while pending:
            if (name := pending.pop()) in seen:
                continue
            seen.add(name)
            for statement in self.setters.get(name, ()):
                if statement.text in self.plan.lesson or (statement.is_import and name != answer):
                    continue
                for used, line in self._in_statement(statement):
                    uses.setdefault(used, (statement.code.co_filename, line))
                    module, _, rest = used.partition(".")
                    pending.append(rest.partition(".")[0] if module in self.plan.modules else module)
        return uses

    def _in_statement(self, statement: Statement) -> Iterator[tuple[str, int]]:
        nodes = statement.nodes
        aliases = _aliases(nodes)
        idle = {node.value for node in nodes if isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call)}
        for node in nodes:
            if isinstance(node, ast.For | ast.While | ast.AsyncFor):
                yield LOOPS, node.lineno
            elif isinstance(node, ast.comprehension):
                yield LOOPS, node.iter.lineno
            elif isinstance(node, ast.Import | ast.ImportFrom) and node is statement.node:
                yield from ((full, node.lineno) for _, full in _imported(node))
            elif isinstance(node, ast.Name | ast.Attribute | ast.Call) and node not in idle:
                yield from ((full, node.lineno) for full in self._full_names(node, statement, aliases))
            if (
                isinstance(node, ast.Call)
                and isinstance(node.func, ast.Attribute)
                and not self._is_library(node.func.value)
            ):
                yield f".{node.func.attr}", node.lineno

    def _is_library(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        name = getattr(node, "id", "")
        return name == "self" or any(statement.is_import for statement in self.setters.get(name, ()))

    def _full_names(
        self, node: ast.expr | str, statement: Statement, aliases: dict[str, list[ast.expr | str]], depth: int = 0
    ) -> set[str]:
        """What an expression may stand for, such as `numpy.linalg.solve` for `la.solve`."""
        match node:
            case str():
                return {node}
            case ast.Attribute(owner, name) | ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                return {f"{full}.{name}" for full in self._full_names(owner, statement, aliases, depth)}
            case ast.Call(ast.Name("__import__" | "import_module") | ast.Attribute(attr="import_module"), [module, *_]):
                return {str(getattr(module, "value", ""))}
            case ast.Name(name, ast.Load()) if depth < MAX_ALIASES:
                found = self._global(name, depth) if name in statement.uses else set()
                for meaning in aliases.get(name, [])[:MAX_ALIASES]:
                    others = {key: value for key, value in aliases.items() if key != name}
                    found |= self._full_names(meaning, statement, others, depth + 1)
                return found
        return set()

    def _global(self, name: str, depth: int) -> set[str]:
        setters = self.setters.get(name, [])
        if not setters:
            return {name, *(f"{module}.{name}" for module in self.starred if _exports(module, name))}
        last = setters[-1]
        found = set() if last.is_import else {f"{OWN}{name}" if hasattr(builtins, name) else name}
        if not last.is_definition:
            for meaning in _aliases([last.node]).get(name, []):
                found |= self._full_names(meaning, last, {}, depth + 1)
        return found


def _replaces(statement: Statement, name: str) -> bool:
    """Whether it gives the name a value that owes nothing to its earlier one."""
    is_fresh = isinstance(statement.node, ast.Assign) and name in statement.binds - statement.uses
    return statement.is_definition or statement.is_import or is_fresh


def _exports(module: str, name: str) -> bool:
    """Whether `from module import *` may have brought the name. Only NumPy is at hand to be asked."""
    return hasattr(np, name) if module == "numpy" else not hasattr(builtins, name)


def _aliases(nodes: list[ast.AST] | list[ast.stmt]) -> dict[str, list[ast.expr | str]]:
    aliases: dict[str, list[ast.expr | str]] = defaultdict(list)
    for node in nodes:
        match node:
            case ast.Import() | ast.ImportFrom():
                for name, full in _imported(node):
                    aliases[name].append(full)
            case ast.Assign([ast.Name(name)], value):
                aliases[name].append(value)
    return aliases


def _imported(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Each name that the import sets, and its full name."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, f"{node.module}.{alias.name}"
        else:
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)
