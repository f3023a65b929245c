"""Marking every exercise of one loaded submission, so that one mistake is charged once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from optgrade.grading.assignment import Assignment
from optkit.checks.attempt import Attempt
from optkit.hints.known import public_part
from optkit.loading.session import Session
from optkit.records import ExerciseResult
from optkit.values.functions import Counted

MAX_LENT_INPUT = 2000  # numbers in one argument: the reference runs in the grader's own process


class Assessment:
    def __init__(self, assignment: Assignment, session: Session, *, pictures: bool = True) -> None:
        self.pictures = pictures
        self.assignment = assignment
        self.session = session
        self._attempts: dict[tuple[str, tuple[str, ...]], Attempt] = {}

    def results(self, *, hidden: bool) -> tuple[ExerciseResult, ...]:
        """Ask for the public results first: student code that has seen no hidden case can give none away."""
        settings = self.assignment.settings
        kept: dict[str, Attempt] = {}
        results = {}
        for name in settings.marking_order():
            exercise = settings.exercises[name]
            known = self.assignment.fingerprints.get(name, [])
            faulty = tuple(other for other in exercise.builds_on if not kept[other].passed or kept[other].borrowed)
            kept[name] = helped = self._attempt(name, faulty, hidden)
            results[name] = helped.result(exercise.points, known if hidden else public_part(known))
            # With the reference unused, their own try would be the same; with an endless loop, far slower.
            if helped.borrowed and not helped.passed and not any(kept[other].out_of_time for other in faulty):
                own = self._attempt(name, (), hidden)
                if own.score(exercise.points) > results[name].score:
                    # A mistake is recognised by the try in which it was the only one.
                    mistakes = () if own.passed else results[name].mistakes
                    kept[name], results[name] = own, replace(own.result(exercise.points, []), mistakes=mistakes)
        return tuple(results[name] for name in settings.exercises)

    def _attempt(self, name: str, borrowed: tuple[str, ...], hidden: bool) -> Attempt:
        checks, seconds = self.assignment.checks, self.assignment.pack.limits.cpu_seconds
        if (attempt := self._attempts.get((name, borrowed))) is None:
            lent = {other: Counted(self._reference(other), budget=10**6, name=other) for other in borrowed}
            self._attempts[name, borrowed] = attempt = Attempt(name, self.session, lent, self.pictures)
            attempt.run(checks[name, True], seconds)
        if hidden:
            attempt.run(checks[name, False], seconds)
        return attempt

    def _reference(self, name: str) -> Callable[..., Any]:
        def reference(*args: Any, **kwargs: Any) -> Any:
            if any(np.size(argument) > MAX_LENT_INPUT for argument in (*args, *kwargs.values())):
                raise ValueError(f"{name} was given a far larger input than this check has")
            return getattr(self.assignment.reference, name)(*args, **kwargs)

        return reference
