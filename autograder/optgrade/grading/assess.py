"""Marking every exercise of one notebook, so that loading costs no mark and one mistake is charged once."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from optgrade.grading.assignment import Assignment
from optkit.checks.attempt import Attempt
from optkit.hints.known import public_part
from optkit.loading.plan import Plan
from optkit.loading.session import Host, Session
from optkit.loading.work import Work
from optkit.records import ExerciseResult
from optkit.values.codec import TooLarge, encode
from optkit.values.functions import Counted

MAX_LENT_BYTES = 2**16  # of a call's arguments: the reference runs in the grader's own process


class Assessment:
    def __init__(self, assignment: Assignment, host: Host, work: Work, *, pictures: bool = True) -> None:
        self.assignment, self.host, self.work, self.pictures = assignment, host, work, pictures
        checked = assignment.suites.keys() & work.notebook.exercises
        self.names = [name for name in assignment.settings.marking_order() if name in checked]
        self.kept: dict[str, Attempt] = {}  # the best attempt at each exercise
        self._telling: dict[str, Attempt] = {}  # the attempt in which an exercise's own mistake is the only one
        self._attempts: dict[tuple[str, Plan, tuple[str, ...]], Attempt] = {}
        self._hidden = False

    def run(self, *, hidden: bool) -> None:
        """Run the public checks first: student code that has seen no hidden case can give none away."""
        self._hidden = hidden
        if self.work.free_form:
            self.host.discard()  # such checks start from the notebook as it was
        for name in self.names:
            self.kept[name] = self._best(name)

    def retell(self) -> None:
        """Explains the failures in a new process. The one that ran the checks could quote every hidden case."""
        self.host.discard()
        for attempt in self.kept.values():
            attempt.retell()

    def results(self) -> dict[str, ExerciseResult]:
        results = {}
        for name, attempt in self.kept.items():
            known = self.assignment.fingerprints.get(name, [])
            known = known if self._hidden else public_part(known)
            results[name] = attempt.result(known)
            if not attempt.passed and self._telling.get(name, attempt) is not attempt:
                results[name] = replace(results[name], mistakes=self._telling[name].result(known).mistakes)
        return results

    def repairs(self) -> Iterator[str]:
        yield from self.work.repairs
        for name, attempt in self.kept.items():
            yield from attempt.session.plan.repairs(name)

    def _best(self, name: str) -> Attempt:
        plans = self._plans(name)
        best = self._on_plan(name, next(plans))
        while not best.passed and not self.work.is_untouched(name) and (plan := next(plans, None)):
            probe = self._new_attempt(name, plan, best.borrowed)
            if best.broken_rule or probe.passes_any(best.failed) or self._passes_alone(name, plan, best):
                telling = self._telling[name]
                other = self._on_plan(name, plan)
                if other.share > best.share or other.passed:
                    best = other
                else:
                    self._telling[name] = telling
        return best

    def _passes_alone(self, name: str, plan: Plan, best: Attempt) -> bool:
        return bool(best.borrowed) and self._new_attempt(name, plan, ()).passes_any(best.failed)

    def _plans(self, name: str) -> Iterator[Plan]:
        """A plan that has won already comes first, since loading it again may be slow."""
        winners = [self.kept[name].session.plan] if name in self.kept else []
        if name in self.work.functions:
            winners += [each.session.plan for each in self.kept.values() if each.session.plan.is_whole]
        seen = set()
        for plan in chain(winners, self.work.plans(name)):
            if plan not in seen:
                seen.add(plan)
                yield plan

    def _on_plan(self, name: str, plan: Plan) -> Attempt:
        """With the reference in place of the faulty answers that this one builds on, or without if that is better."""
        builds_on = [other for other in self.assignment.settings.exercises[name].builds_on if other in self.kept]
        faulty = tuple(other for other in builds_on if self._is_faulty(self.kept[other], plan))
        self._telling[name] = helped = self._attempt(name, plan, faulty)
        # With the reference unused, their own try would be the same; with an endless loop, far slower.
        if helped.borrowed and not helped.passed and not any(self.kept[other].overruns for other in faulty):
            own = self._attempt(name, plan, ())
            if own.share > helped.share:
                return own
        return helped

    def _is_faulty(self, attempt: Attempt, plan: Plan) -> bool:
        """One that passed on another plan only may be wrong on this one."""
        if attempt.suite.name in self.work.notebook.values:
            return False
        elsewhere = attempt.session.plan is not plan and bool(attempt.session.plan.note)
        return not attempt.passed or bool(attempt.borrowed) or elsewhere

    def _attempt(self, name: str, plan: Plan, borrowed: tuple[str, ...]) -> Attempt:
        if (attempt := self._attempts.get((name, plan, borrowed))) is None:
            self._attempts[name, plan, borrowed] = attempt = self._new_attempt(name, plan, borrowed)
            attempt.run(public=True)
        if self._hidden:
            attempt.run(public=False)
        return attempt

    def _new_attempt(self, name: str, plan: Plan, borrowed: tuple[str, ...]) -> Attempt:
        lent = {other: Counted(self._reference(other), budget=10**6, name=other) for other in borrowed}
        return Attempt(self.assignment.suites[name], self.work, Session(self.host, plan), lent, self.pictures)

    def _reference(self, name: str) -> Callable[..., Any]:
        def reference(*args: Any, **kwargs: Any) -> Any:
            try:
                encode([*args, *kwargs.values()], lambda value: ("", ()), MAX_LENT_BYTES)
            except TooLarge:
                raise ValueError(f"{name} was given a far larger input than this check has") from None
            return getattr(self.assignment.reference, name)(*args, **kwargs)

        return reference
