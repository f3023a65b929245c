"""Which lines each case runs. A line that only failing cases reach is suspect."""

import ast
from typing import Any

from optgrade.grading.repair.bench import LINES, Bench
from optgrade.grading.repair.scope import altered
from optkit.checks.suite import Check
from optkit.checks.trial import Trial
from optkit.loading.statements import Statement

SAMPLE = 8  # cases that fail, and cases that pass
BLOCKS = ("body", "orelse", "handlers", "finalbody")


def failing_lines(
    statement: Statement, bench: Bench, failed: list[Trial], passing: list[tuple[Check, str]]
) -> set[int]:
    """The lines of a definition that all of a sample of failing cases run, and none of a sample of passing ones."""
    branches = [node.body for node in ast.walk(statement.node) if isinstance(node, ast.If | ast.ExceptHandler)]
    if all(isinstance(body[0], ast.Break | ast.Raise) for body in branches) or len(passing) < 3:
        return set()
    bench.load({statement: _noting(statement.node)})
    lines: set[int] | None = None
    for trial in _sample([each for each in failed if not each.is_endless]):
        reached = bench.lines_reached(trial.check, trial.case)
        lines = reached if lines is None else lines & reached
    for check, case in _sample(passing):
        if lines:
            lines -= bench.lines_reached(check, case)
    return lines or set()


def _sample(cases: list[Any]) -> list[Any]:
    return cases[:: max(len(cases) // SAMPLE, 1)]


def _noting(node: Any) -> Any:
    """The statement, with each statement in a function of it made to note its line."""
    blocks: dict[str, list[Any]] = {}
    for name in BLOCKS:
        if statements := getattr(node, name, None):
            blocks[name] = []
            for statement in statements:
                if isinstance(statement, ast.stmt) and not isinstance(node, ast.ClassDef):
                    blocks[name] += ast.parse(f"{LINES}.add({statement.lineno})").body
                blocks[name].append(_noting(statement))
    return altered(node, **blocks)
