"""The reference, in the place of a faulty answer that another answer calls."""

from functools import lru_cache
from typing import Any

from optgrade.grading.assignment import Assignment
from optkit.checks.attempt import Attempt
from optkit.hints.code import Code
from optkit.hints.symptoms import leaves
from optkit.loading.cells import script_cells
from optkit.loading.work import Work
from optkit.values.codec import TooLarge, encode

MAX_LENT_BYTES = 2**16  # of a call's arguments: the reference runs in the grader's own process
MAX_REMEMBERED = 1000  # results


class StandIn:
    def __init__(self, assignment: Assignment, name: str) -> None:
        self.assignment, self.name = assignment, name
        self.results: set[int] = set()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            encode([*args, *kwargs.values()], lambda value: ("", ()), MAX_LENT_BYTES)
        except TooLarge:
            raise ValueError(f"{self.name} was given a far larger input than this check has") from None
        result = getattr(self.assignment.reference, self.name)(*args, **kwargs)
        if len(self.results) < MAX_REMEMBERED:
            self.results |= _hashes(result)
        return result


def called_by_solution(assignment: Assignment, name: str) -> list[str]:
    """The other exercises that the master's answer calls."""
    return _calls_in_master(assignment).get(name, [])


def does_its_work(attempt: Attempt, assignment: Assignment) -> set[str]:
    """The stand-ins whose results the answer mostly hands on as its own, where the master's answer does without."""
    found = set()
    for name, lent in attempt.lent.items():
        if isinstance(lent.function, StandIn) and name not in called_by_solution(assignment, attempt.suite.name):
            handed_on = [each for each in attempt.first_trials if _hashes(each.returned) & lent.function.results]
            if 2 * len(handed_on) > len(attempt.first_trials):
                found.add(name)
    return found


@lru_cache(maxsize=4)
def _calls_in_master(assignment: Assignment) -> dict[str, list[str]]:
    master: Work = assignment.work(script_cells("master.py", assignment.pack.sources["master.py"]))
    return {name: Code((name,), master.first, master.notebook.exercises).other_answers for name in master.functions}


def _hashes(value: Any) -> set[int]:
    return {hash(leaf.tobytes()) for leaf in leaves(value) if not isinstance(leaf, str) and leaf.any()}
