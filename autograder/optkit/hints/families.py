"""Mistakes that recur in every subject. These are read off the student's code, so they need no table."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from optkit.hints.code import Code, default_nodes, default_values, parameters, unread_parameters
from optkit.hints.known import Fingerprint, Known, may_have
from optkit.loading.statements import Statement
from optkit.records import Failure, Finding, Source

LOOK_ALIKE = 4  # letters that two names must start with


def ignored(parameter: str) -> str:
    """The hint of a known mistake that every exercise has, for each argument that its solution needs."""
    return f"The argument {parameter} is ignored: the result does not depend on the value that is passed."


def wrong_functions(code: Code) -> Iterator[Finding]:
    """Calls of one of the lesson's functions, where the answer is given a function to call."""
    for statement, function, _ in code.answers:
        for parameter, called in _mistaken_functions(function, code).items():
            text = f"It calls the notebook's {called.id}. It should call the function that it is given, {parameter}."
            yield _finding(text, code, statement, called.lineno)


def wrong_arguments(code: Code, seen: Fingerprint, known: Known) -> Iterator[Finding]:
    """Arguments that are ignored although they matter, and defaults that were changed."""
    for statement, function, stub in code.answers:
        for parameter in unread_parameters(function):
            effects = [each for hint, each in known if hint == ignored(parameter)]
            is_required = parameter not in default_nodes(function)
            matters = any(is_required or may_have(seen, each) for each in effects)
            if matters and parameter not in _mistaken_functions(function, code):
                yield _finding(ignored(parameter), code, statement, _line_for(parameter, function))
        stated = default_values(stub) if stub else {}
        for parameter, value in default_values(function).items():
            if stated.get(parameter, value) != value and stated[parameter] is not None and value is not None:
                text = f"The default of {parameter} has been changed. Keep the signature as it was given."
                yield _finding(text, code, statement, default_nodes(function)[parameter].lineno)


def broken(rule: Failure, code: Code) -> Finding:
    """A rule of the exercise, with the line that breaks it."""
    text = f"It breaks a rule. {rule.message}"
    for statement in code.definitions:
        for line in range(statement.node.lineno, (statement.node.end_lineno or 0) + 1):
            if code.plan.listing.place(statement.code.co_filename, line) == rule.where:
                return _finding(text, code, statement, line)
    return Finding(Source.FAMILY, f"{text} See {rule.where}" if rule.where else text, text)


def _finding(text: str, code: Code, statement: Statement, line: int) -> Finding:
    return Finding(Source.FAMILY, text, text, code.excerpt(statement.code.co_filename, [line]))


@lru_cache(maxsize=16)  # each failed check of an exercise asks again
def _mistaken_functions(function: ast.FunctionDef, code: Code) -> dict[str, ast.Name]:
    """By parameter: a function of the lesson with a name like it, such as `grad` for `grad_f`, called in its place."""
    found: dict[str, ast.Name] = {}
    own, local = parameters(function), _assigned(function)
    for call in ast.walk(function):
        if not (isinstance(call, ast.Call) and isinstance(called := call.func, ast.Name)):
            continue
        if called.id in own or called.id in local or not code.stub(called.id):
            continue
        passed = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
        for parameter in own:
            is_alike = parameter[:LOOK_ALIKE] == called.id[:LOOK_ALIKE] and parameter not in passed
            if is_alike and _is_a_function(parameter, function):
                found.setdefault(parameter, called)
    return found


def _assigned(function: ast.FunctionDef) -> set[str]:
    """With the function's own name."""
    names = set()
    for node in ast.walk(function):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name):
                names.add(name)
    return names


def _is_a_function(parameter: str, function: ast.FunctionDef) -> bool:
    """Whether all that is done with it, if anything, is to call it."""
    called = {node.func for node in ast.walk(function) if isinstance(node, ast.Call)}
    return all(node in called for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == parameter)


def _line_for(parameter: str, function: ast.FunctionDef) -> int:
    """Where an ignored argument is replaced, or its default stands in its place. Failing that, the signature."""
    default = default_values(function).get(parameter)
    for statement in function.body:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and node.id == parameter:
                return node.lineno
            if isinstance(node, ast.Constant) and default not in (None, 0, 1) and node.value == default:
                return node.lineno
    return function.lineno
