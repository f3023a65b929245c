"""Which marks have moved since they were last written out, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from optgrade.gradebook.store import Gradebook
from optgrade.model.marks import EXCUSED, HELD, Mark, Reported
from optgrade.model.results import Result
from optkit.records import ExerciseResult

NAMED_CHECKS = 2


@dataclass(frozen=True)
class Move:
    student: str  # their label
    before: str
    after: str
    causes: tuple[str, ...] = ()


def find_move(book: Gradebook, before: Reported, mark: Mark, result: Result) -> Move | None:
    was, now = _shown(before.total, before.status), _shown(mark.total, mark.status)
    causes: list[str] = []
    if before.result != mark.result and (old := book.submissions.result(before.result)):
        causes += _changed_exercises(old, result)
    if was == now and not causes:
        return None
    causes += [f"{hold.cause}: {hold.reason}" for hold in mark.holds]
    if not causes and before.result == mark.result:
        causes.append("a decision, or a change of deadline or penalty")
    return Move(mark.label, was, now, tuple(causes))


def departure(before: Reported) -> Move | None:
    """A student with no work goes by the roster's id, so they may still be listed under another."""
    return None if before.total is None else Move(before.key, f"{before.total:g}", "no longer listed under this id")


def _shown(total: float | None, status: str) -> str:
    if total is not None:
        return f"{total:g}"
    return status if status in (HELD, EXCUSED) else "no mark"


def _changed_exercises(old: Result, new: Result) -> Iterator[str]:
    earlier = {exercise.name: exercise for exercise in old.exercises}
    for exercise in new.exercises:
        was = earlier.get(exercise.name)
        if was and was.score != exercise.score:
            titles = sorted({title for title, _, _ in _failures(was) ^ _failures(exercise)})
            named = "; ".join(map(repr, titles[:NAMED_CHECKS]))
            more = f" and {len(titles) - NAMED_CHECKS} more" if len(titles) > NAMED_CHECKS else ""
            yield f"{exercise.name} {was.score:g} → {exercise.score:g}" + (f", on {named}{more}" if titles else "")


def _failures(exercise: ExerciseResult) -> set[tuple[str, int, int]]:
    return {(check.title, check.passed, check.cases) for check in exercise.failed_checks}
