"""Known mistakes that no instructor has to write: they are made from the master's own answers."""

import ast
from collections.abc import Iterator
from typing import Any

from optgrade.notebooks import parse
from optkit.hints.code import default_values, functions_in, parameters, unread_parameters
from optkit.hints.families import ignored

Function = ast.FunctionDef


def family_mistakes(master: str, exercise: str) -> Iterator[tuple[str, str]]:
    """Each one's hint, and the master with the mistake in it. Some may do no harm."""
    lines = master.split("\n")
    definitions = [node for node in (parse(master) or ast.parse(master)).body if getattr(node, "name", "") == exercise]

    def with_text(node: Any, text: str) -> str:
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        before, after = lines[first].encode()[: node.col_offset], lines[last].encode()[node.end_col_offset :]
        return "\n".join([*lines[:first], before.decode() + text + after.decode(), *lines[last + 1 :]])

    for function in functions_in(definitions[-1] if definitions else None):
        for hint, node, text in (*_ignored(function), *_steps(function), *_stopping(function)):
            yield hint, with_text(node, text)


def _ignored(function: Function) -> Iterator[tuple[str, ast.stmt, str]]:
    first = function.body[0]
    for name in parameters(function):
        if name not in (*unread_parameters(function), "self") and first.lineno > function.lineno:
            replaced = f"{name} = {default_values(function).get(name)!r}"
            indent = "\n" + " " * first.col_offset
            yield ignored(name), first, indent.join([replaced, *ast.unparse(first).split("\n")])


def _steps(function: Function) -> Iterator[tuple[str, ast.expr, str]]:
    """A loop over `range(steps)`, where `steps` is an argument."""
    for node in ast.walk(function):
        match node:
            case ast.For(iter=ast.Call(ast.Name("range"), [ast.Name(name) as count])) if name in parameters(function):
                yield f"Its loop goes round once too often: {name} + 1 times.", count, f"{name} + 1"
                yield f"Its loop goes round once too seldom: {name} − 1 times.", count, f"{name} - 1"


def _stopping(function: Function) -> Iterator[tuple[str, ast.expr, str]]:
    """A loop that is left once something is within a tolerance, which is an argument."""
    for node in ast.walk(function):
        match node:
            case ast.If(
                ast.Compare(left, [ast.Lt() | ast.LtE() as operator], [ast.Name(tol)]) as test, [*_, ast.Break()]
            ) if tol in parameters(function):
                size, sign = ast.unparse(left), "<" if isinstance(operator, ast.Lt) else "<="
                yield f"It never stops early, however small the quantity that {tol} bounds.", test, f"{size} <= 0"
                if sign == "<=":
                    yield (
                        f"It goes on at a tie with {tol}: the rule for stopping has ≤, not <.",
                        test,
                        f"{size} < {tol}",
                    )
                match left:
                    case ast.Call(ast.Attribute(attr="norm") as norm, [vector], []):
                        start = f"{ast.unparse(norm)}({ast.unparse(vector)}"
                        hint = f"It compares the {{}} with {tol}. The rule for stopping uses the 2-norm."
                        yield hint.format("squared norm"), left, f"{size} ** 2"
                        yield hint.format("largest component"), left, f"{start}, float('inf'))"
                        yield hint.format("sum of the components' sizes"), left, f"{start}, 1)"
