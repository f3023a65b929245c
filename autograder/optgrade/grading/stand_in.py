"""The reference, in the place of a faulty answer that another answer calls."""

from functools import lru_cache
from inspect import isgenerator
from itertools import chain, islice
from typing import Any

from optgrade.grading.assignment import Assignment
from optkit.checks.attempt import Attempt
from optkit.hints.code import Code
from optkit.hints.symptoms import leaves
from optkit.loading.cells import script_cells
from optkit.loading.work import Work
from optkit.values.changes import can_change
from optkit.values.codec import TooLarge, encode
from optkit.values.functions import Counted

MAX_LENT_BYTES = 2**16  # of an argument: the reference runs in the grader's own process
MAX_REMEMBERED = 1000  # results


class StandIn:
    def __init__(self, assignment: Assignment, name: str) -> None:
        self.assignment, self.name = assignment, name
        self.results: set[int] = set()

    def __call__(self, *args: Any, **kwargs: Any) -> tuple[Any, list[tuple[int, Any]]]:
        """The result, and each argument that the call has changed, such as a random generator, with its position."""
        given = [*args, *kwargs.values()]
        try:
            before = list(map(_state, given))
        except TooLarge:
            raise ValueError(f"{self.name} was given a far larger input than this check has") from None
        result = getattr(self.assignment.reference, self.name)(*args, **kwargs)
        if isgenerator(result) and any(map(can_change, given)):  # it has changed nothing until it has run
            result = (item for item in chain(list(islice(result, MAX_REMEMBERED)), result))
        if len(self.results) < MAX_REMEMBERED:
            self.results |= _hashes(result)
        return result, [(place, each) for place, each in enumerate(given) if _state(each) != before[place]]


def lent_for(assignment: Assignment, name: str) -> Counted:
    return Counted(StandIn(assignment, name), budget=10**6, name=name)


def _state(argument: Any) -> bytes:
    return encode([argument], lambda value: ("", ()), MAX_LENT_BYTES)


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
