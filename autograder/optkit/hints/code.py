"""The student's own code behind an answer, and excerpts of it with a line marked."""

import ast
import linecache
import sys
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import Any

from optkit.loading.plan import Plan
from optkit.loading.statements import Statement
from optkit.records import Excerpt, printable

CONTEXT = 25  # lines shown on either side of a marked one, at most


class Code:
    """The functions and classes that an answer reaches. Other exercises are left out: their mistakes are their own."""

    def __init__(self, names: tuple[str, ...], plan: Plan, exercises: tuple[str, ...]) -> None:
        self.plan, self.names = plan, names
        self.setters = {name: statement for statement in plan.statements for name in statement.binds}
        self.reached: list[Statement] = []  # with imports and constants; the answer comes first
        self.other_answers: list[str] = []
        pending = list(names)
        while pending:
            name = pending.pop(0)
            statement = self.setters.get(name)
            if name in exercises and name not in names:
                self.other_answers += [] if name in self.other_answers else [name]
            elif statement and statement not in self.reached:
                self.reached.append(statement)
                pending += sorted(statement.uses)
        self.definitions = [each for each in self.reached if each.is_definition and each.text not in plan.lesson]

    @property
    def uses_a_library(self) -> bool:
        """Other than NumPy. An answer that it calls counts too."""
        plain = {"numpy", *sys.stdlib_module_names}
        whole = code_of(self.names, self.plan, ())
        return any(each.imported and each.imported.isdisjoint(plain) for each in whole.reached)

    @cached_property
    def lines(self) -> list[tuple[str, int, str]]:
        """Each simple statement's file name, line and text, without comments and docstrings."""
        found = []
        for each in self.definitions:
            for node in each.nodes:
                is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
                if isinstance(node, ast.stmt) and not hasattr(node, "body") and not is_docstring:
                    found.append((each.code.co_filename, node.lineno, ast.unparse(node)))
        return found

    @cached_property
    def answers(self) -> list[tuple[Statement, ast.FunctionDef, ast.FunctionDef | None]]:
        """The functions that the checks call, without their helpers, each with its statement and its stub."""
        own = [each for each in self.definitions if not each.binds.isdisjoint(self.names)]
        found = []
        for statement in own:
            stubs = {each.name: each for each in functions_in(self.stub(getattr(statement.node, "name", "")))}
            found += [(statement, function, stubs.get(function.name)) for function in functions_in(statement.node)]
        return found

    def stub(self, name: str) -> ast.stmt | None:
        """The definition as the lesson gives it."""
        for text in self.plan.lesson:
            if text.startswith((f"def {name}(", f"class {name}(", f"class {name}:")):
                return ast.parse(text).body[0]
        return None

    def excerpt(self, filename: str, marked: Collection[int]) -> Excerpt | None:
        """The definition that holds these lines."""
        label, source = self.plan.listing.sources.get(filename, ("", ""))
        if not source and self.plan.is_running:
            label, source = "its cell", "".join(linecache.getlines(filename))
        lines = source.split("\n")
        if not (source and 0 < min(marked) <= max(marked) <= len(lines)):
            return None
        first, last = max(min(marked) - CONTEXT, 1), max(marked) + CONTEXT
        for statement in self.plan.statements:
            start, end = statement.node.lineno, statement.node.end_lineno or 0
            if statement.code.co_filename == filename and start <= min(marked) and max(marked) <= end:
                first, last = max(first, start), min(last, end)
        shown = tuple(printable(line, 200) for line in lines[first - 1 : last])
        return Excerpt(printable(label, 100), first, shown, tuple(sorted(marked)))


code_of = lru_cache(maxsize=32)(Code)


def functions_in(node: ast.stmt | None) -> list[ast.FunctionDef]:
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    return [member for member in members if isinstance(member, ast.FunctionDef)]


def parameters(function: ast.FunctionDef) -> list[str]:
    return [each.arg for each in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]


def default_nodes(function: ast.FunctionDef) -> dict[str, ast.expr]:
    arguments = function.args
    positional = zip(reversed([*arguments.posonlyargs, *arguments.args]), reversed(arguments.defaults), strict=False)
    named = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {argument.arg: default for argument, default in (*reversed(list(positional)), *named) if default}


def default_values(function: ast.FunctionDef) -> dict[str, Any]:
    """The defaults that are plain numbers, strings or None."""
    return {name: node.value for name, node in default_nodes(function).items() if isinstance(node, ast.Constant)}


def unread_parameters(function: ast.FunctionDef) -> list[str]:
    """Those that the body never reads, or replaces before it does."""
    undecided, unread = parameters(function), []
    for statement in function.body:
        targets = statement.targets if isinstance(statement, ast.Assign) else []
        replaced = [name for target in targets for name in getattr(target, "elts", [target])]
        mentioned = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and node not in replaced}
        undecided = [name for name in undecided if name not in mentioned and mentioned.isdisjoint({"locals", "eval"})]
        unread += [name for name in undecided if name in [getattr(each, "id", "") for each in replaced]]
        undecided = [name for name in undecided if name not in unread]
    return [name for name in (*unread, *undecided) if name != "self"]
