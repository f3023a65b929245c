"""Runs checks on edited versions of an answer, in the sandbox, and counts the work."""

import ast
import marshal
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from optkit.checks.answer import StudentNames
from optkit.checks.attempt import Attempt
from optkit.checks.calls import Calls, Shared
from optkit.checks.suite import Check
from optkit.checks.trial import Trial
from optkit.loading.session import Session
from optkit.loading.statements import Statement
from optkit.values.faults import fault_of
from optkit.values.functions import DEFAULT_BUDGET, Counted, Stopped
from optkit.values.line import ROOT

Version = Mapping[Statement, ast.stmt]  # the edited definitions
# The work is counted in units: one is a case of an answer in plain NumPy.
CALLBACKS_IN_A_UNIT = 20
WITH_A_LIBRARY = 7  # units for a case of an answer that uses more than NumPy: a solver takes milliseconds
FOR_A_RESTART = 200  # units, when an edit has to be stopped by the clock
LINES = "_lines_reached"
CASE_SECONDS = 0.2  # for a case, unless the answer itself is slow


class Bench:
    def __init__(self, attempt: Attempt, share: float) -> None:
        """`share` is the part of `search_cases` that may be spent."""
        self._session = _EditedSession(attempt.session)
        self.attempt = replace(attempt, session=self._session)
        self._work_left = share * attempt.session.host.limits.search_cases
        self._seconds_left = attempt.session.host.limits.cpu_seconds  # a net for slow answers: the count comes first
        self._case_seconds = max(CASE_SECONDS, 4 * attempt.longest_case)
        self._unit = WITH_A_LIBRARY + 2 * len(attempt.code.other_answers) if attempt.code.uses_a_library else 1
        self._shared: Shared = {}

    @property
    def is_spent(self) -> bool:
        return self._work_left <= 0 or self._seconds_left <= 0

    def load(self, version: Version) -> bool:
        """Returns whether it compiles."""
        try:
            self._session.edit({statement: _compiled(statement, node) for statement, node in version.items()})
        except (SyntaxError, ValueError, TypeError):
            return False
        self._shared = {}
        return True

    def run(self, check: Check, case: str, callbacks: int = DEFAULT_BUDGET) -> Trial:
        """`callbacks` lowers the budget of each function that the answer is given."""
        replies = len(self._shared)
        trial = self.attempt.trial(check, case, self._shared, self._case_seconds, partial(_lowered, callbacks))
        was_shared = len(self._shared) == replies > 0
        work = 1 if was_shared else max(self._unit / 3, 1) if trial.error and fault_of(trial.error) else self._unit
        self._work_left -= work + trial.callbacks / CALLBACKS_IN_A_UNIT
        self._work_left -= FOR_A_RESTART if trial.is_out_of_time else 0
        self._seconds_left -= trial.seconds
        return trial

    def lines_reached(self, check: Check, case: str) -> set[int]:
        """By a version that adds each line's number to the global set LINES."""
        self._shared = {}
        try:
            self._names()[LINES] = set()
            self.run(check, case)
            lines = self._names().get(LINES)
        except Stopped:
            return set()
        return {line for line in lines if type(line) is int} if type(lines) is set else set()

    def _names(self) -> StudentNames:
        self._session.host.seconds_left = self._case_seconds
        return StudentNames(Calls(self._session, self.attempt.lent, {}, in_place=True))

    def close(self) -> None:
        self._session.host.discard()  # so that the next to use it gets the student's own code


def _lowered(budget: int, argument: Any) -> Any:
    return argument.lowered(budget) if type(argument) is Counted else argument


def _compiled(statement: Statement, node: ast.stmt) -> bytes:
    with warnings.catch_warnings(action="ignore"):
        return marshal.dumps(compile(ast.Module([node], []), statement.code.co_filename, "exec"))


class _EditedSession(Session):
    """The plan as it is loaded, with some definitions made again. That is far quicker than loading it afresh."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.host, session.plan)
        self._wanted: dict[Statement, bytes] = {}
        self._made: dict[Statement, bytes] = {}
        self._made_in: Any = None

    def edit(self, definitions: dict[Statement, bytes]) -> None:
        self._wanted = {statement: statement.marshalled for statement in self._made} | definitions

    def prepare(self, lent: Mapping[str, Counted]) -> None:
        super().prepare(lent)
        if self._made_in is not self.host.end:
            self._made_in, self._made = self.host.end, {}
        for statement, code in self._wanted.items():
            if self._made.get(statement, statement.marshalled) != code:
                module = next(name for name, statements in self.plan.modules.items() if statement in statements)
                self._made[statement] = code
                self.host.end.request("call", ROOT, ("redefine", module, getattr(statement.node, "name", ""), code))
