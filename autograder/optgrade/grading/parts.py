"""Where an answer returns several things and only some are wrong: the lines that work out those alone."""

import ast
from typing import Any

import numpy as np

from optkit.checks.attempt import Attempt
from optkit.checks.compare import Mismatch
from optkit.checks.trial import Trial
from optkit.records import Finding, Source

MAX_LINES = 3
PLACES = ("first", "second", "third", "fourth", "fifth", "sixth")


def wrong_parts(attempt: Attempt, unexplained: list[Trial]) -> Finding | None:
    wrong = sorted({position for each in unexplained for position in _blamed(each)})
    suspect = {position for each in attempt.failed for position in _blamed(each)}
    for statement, function, _ in attempt.code.answers[:1]:
        last = function.body[-1]
        if not (wrong and isinstance(last, ast.Return) and isinstance(last.value, ast.Tuple)):
            return None
        parts = last.value.elts
        if not len(suspect) < len(parts) <= len(PLACES) or wrong[-1] >= len(parts):
            return None
        right = [part for position, part in enumerate(parts) if position not in suspect]
        lines = _feeding([parts[position] for position in wrong], function) - _feeding(right, function)
        lines = set(sorted(lines)[-MAX_LINES:]) or {parts[position].lineno for position in wrong}
        which = " and ".join(PLACES[position] for position in wrong)
        text = f"Of the things that it returns, the checks find fault with the {which}. Start from the marked code."
        return Finding(Source.TRACE, text, code=attempt.code.excerpt(statement.code.co_filename, lines))
    return None


def _blamed(trial: Trial) -> list[int]:
    """The positions of the returned things that the check complained of."""
    parts = trial.returned if type(trial.returned) in (tuple, list) else ()
    if isinstance(trial.error, Mismatch):
        return [position for position, part in enumerate(parts) if _is_same(part, trial.error.got)][:1]
    return [position for position, part in enumerate(parts) if part is None]


def _is_same(part: Any, got: Any) -> bool:
    is_numeric = isinstance(part, float | np.floating) or (type(part) is np.ndarray and part.dtype.kind in "biuf")
    return is_numeric and np.array_equal(np.ravel(part), np.ravel(got))


def _feeding(values: list[ast.expr], function: ast.FunctionDef) -> set[int]:
    """The lines of the assignments that these values come from."""
    assignments = [node for node in ast.walk(function) if isinstance(node, ast.Assign | ast.AugAssign)]
    needed = {name for value in values for name in _names(value)}
    lines: set[int] = set()
    for node in sorted(assignments, key=lambda node: -node.lineno):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if any(_names(target) & needed for target in targets):
            lines.add(node.lineno)
            needed |= _names(node.value)
    return lines


def _names(node: ast.expr) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
