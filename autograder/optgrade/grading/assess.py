"""Marking every exercise of one notebook, so that loading costs no mark and one mistake is charged once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import chain

from optgrade.grading.assignment import Assignment
from optgrade.grading.stand_in import called_by_solution, does_its_work, lent_for
from optkit.checks.attempt import Attempt
from optkit.hints.code import code_of
from optkit.loading.effects import fares_alike
from optkit.loading.plan import Plan
from optkit.loading.session import Host, Session
from optkit.loading.work import Work
from optkit.records import ExerciseResult


class Assessment:
    def __init__(
        self,
        assignment: Assignment,
        host: Host,
        work: Work,
        only: Collection[str] = (),
        new_attempt: Callable[..., Attempt] = Attempt,
    ) -> None:
        """`only` names the exercises of a trial by `verify`. It marks no others, and draws no pictures."""
        self.assignment, self.host, self.work, self.pictures = assignment, host, work, not only
        checked = assignment.suites.keys() & work.notebook.exercises & set(only or assignment.suites)
        self.names = [name for name in assignment.settings.marking_order() if name in checked]
        values = set(work.notebook.values) - set(work.free_form)
        self.names.sort(key=values.__contains__)  # they have plans of their own, so the others are then loaded once
        self.kept: dict[str, Attempt] = {}  # the best attempt at each exercise
        self.telling: dict[str, Attempt] = {}  # the attempt in which an exercise's own mistake is the only one
        self._attempts: dict[tuple[str, Plan, tuple[str, ...]], Attempt] = {}
        self._failed_probes: dict[tuple[str, Plan, tuple[str, ...]], set[str]] = defaultdict(set)  # cases
        self._make_attempt = new_attempt
        self._hidden = False
        self._begun: set[str] = set()  # in this run

    def run(self, *, hidden: bool) -> None:
        """Run the public checks first: student code that has seen no hidden case can give none away."""
        self._hidden, self._begun = hidden, set()
        if self.work.free_form:
            self.host.discard()  # such checks start from the notebook as it was
        for name in self.names:
            self._mark(name)

    def retell(self) -> None:
        """Explains the failures in a new process. The one that ran the checks could quote every hidden case."""
        self.host.discard()
        for attempt in self.kept.values():
            attempt.retell()

    def results(self) -> dict[str, ExerciseResult]:
        """The marks, without hints."""
        return {name: self.kept[name].result() for name in self.names}

    def repairs(self) -> Iterator[str]:
        yield from self.work.repairs
        for name, attempt in self.kept.items():
            yield from attempt.session.plan.repairs(name)

    def _mark(self, name: str) -> None:
        if name not in self._begun:
            self._begun.add(name)
            self.kept[name] = self._best(name)

    def _best(self, name: str) -> Attempt:
        plans = self._plans(name)
        best = self._on_plan(name, next(plans))
        while not best.passed and not self.work.is_untouched(name) and (plan := next(plans, None)):
            if self._may_do_better(name, plan, best):
                telling = self.telling[name]
                other = self._on_plan(name, plan)
                if other.share > best.share or other.passed:
                    best = other
                else:
                    self.telling[name] = telling
        return best

    def _may_do_better(self, name: str, plan: Plan, best: Attempt) -> bool:
        """On this plan, with the same stand-ins or with none."""
        if fares_alike(best.suite.answers, best.session.plan, plan):
            return False
        return self._mends_something(name, plan, best.borrowed, best) or self._mends_something(name, plan, (), best)

    def _mends_something(self, name: str, plan: Plan, borrowed: tuple[str, ...], other: Attempt) -> bool:
        """Whether an attempt may beat the other, which it cannot without passing a case that the other failed."""
        failed_here = self._failed_probes[name, plan, borrowed]
        untried = [each for each in other.failed if each.case not in failed_here]
        if other.broken_rule or (untried and self._new_attempt(name, plan, borrowed).passes_any(untried)):
            return True
        failed_here.update(each.case for each in untried)
        return False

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
        """With the reference in place of the faulty answers that this one calls, or without if that is better."""
        faulty = tuple(other for other in self._may_borrow(name, plan) if self._is_faulty(self.kept[other], plan))
        helped = self._attempt(name, plan, faulty)
        if misused := does_its_work(helped, self.assignment):
            faulty = tuple(other for other in faulty if other not in misused)
            helped = self._attempt(name, plan, faulty)
        self.telling[name] = helped
        # With the reference unused, their own try would be the same; with an endless loop, far slower.
        is_worth_a_try = helped.borrowed and not any(self.kept[other].overruns for other in faulty)
        if is_worth_a_try and self._mends_something(name, plan, (), helped):
            own = self._attempt(name, plan, ())
            if own.share > helped.share:
                return own
        return helped

    def _may_borrow(self, name: str, plan: Plan) -> Iterator[str]:
        """The exercises that this one is meant to build on, and any other that it calls and that was attempted."""
        meant = {*self.assignment.settings.exercises[name].builds_on, *called_by_solution(self.assignment, name)}
        called = code_of((name,), plan, self.work.notebook.exercises).other_answers
        for other in self.names:
            if other in meant or other in called:
                self._mark(other)
                if other in self.kept and (other in meant or self.kept[other].is_attempted):
                    yield other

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
        lent = {other: lent_for(self.assignment, other) for other in borrowed}
        return self._make_attempt(
            self.assignment.suites[name], self.work, Session(self.host, plan), lent, self.pictures
        )
