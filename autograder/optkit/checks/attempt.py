"""Running one exercise's checks on one answer."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from optkit.checks import marks
from optkit.checks.calls import Calls, Shared
from optkit.checks.case import explain
from optkit.checks.rules import broken_rule
from optkit.checks.suite import Check, Suite
from optkit.checks.trial import Trial
from optkit.hints.code import Code, code_of
from optkit.hints.crash import advice_for
from optkit.loading.guest import ALL_NAMES
from optkit.loading.session import Session
from optkit.loading.work import Work
from optkit.records import CheckResult, ExerciseResult, Failure, Outcome
from optkit.values.faults import Fault, fault_of
from optkit.values.functions import Counted, Stopped

NOT_RUN = "Not run: earlier checks of this exercise used up its time."
ONLY_LATER = "It passes this call by itself, and fails it after other calls. Does it keep anything between calls?"
RULES = "Keeps to the exercise's rules."
FORM = "Leaves its inputs unchanged, and returns its result in the stated form."
FORM_CAP = 70  # the most, in percent, that an answer with a flaw of form earns
MAX_KEPT_BYTES = 2**24  # of what failing cases returned, for the hints
MAX_OVERRUNS_FROM_THE_START = 3  # an answer that has ended on none of them is taken to end on nothing


@dataclass
class Attempt:
    """Gathers results over the public and then the hidden checks, with the reference standing in for `lent`."""

    suite: Suite
    work: Work
    session: Session
    lent: Mapping[str, Counted] = field(default_factory=dict)
    pictures: bool = True
    checks: list[CheckResult] = field(default_factory=list)
    failed: list[Trial] = field(default_factory=list)  # with those that have only a flaw of form
    first_trials: list[Trial] = field(default_factory=list)  # those of the first check
    passing_sizes: dict[tuple[int, int], Counter[int]] = field(default_factory=dict)  # as `Trial.sizes`
    cases_run: int = 0
    longest_case: float = 0.0  # in seconds, of those that ended
    overruns: int = 0  # cases that ran out of time
    is_slow: bool = False  # near enough to its limit for the machine to decide the mark
    is_unsteady: bool = False  # a case that failed has passed when run again
    _shared: Shared = field(default_factory=dict)
    _seconds_left: float = 0.0
    _passing_seconds: float = 0.0  # spent in this run on cases that passed
    _failing_bytes: int = 0  # that came back in cases that failed
    _has_run_code: bool = False  # and not only a placeholder

    def run(self, *, public: bool) -> None:
        host = self.session.host
        if not self.overruns:
            self._seconds_left = host.limits.cpu_seconds * host.grace
        self._passing_seconds = 0.0
        for check in self.suite.public if public else self.suite.hidden:
            self._run_check(check)
        self.is_slow |= self._passing_seconds > host.limits.cpu_seconds

    def trial(
        self,
        check: Check,
        case: str,
        shared: Shared,
        seconds: float,
        adapt: Callable[[Any], Any] | None = None,
    ) -> Trial:
        """Runs a case, and records nothing. `adapt` may change arguments."""
        in_place = self.suite.exercise.in_place or self.suite.is_free_form
        calls = Calls(self.session, self.lent, shared, in_place=in_place, adapt=adapt)
        return Trial(check, case, calls).run(self.work.notebook.values, seconds)

    def passes_any(self, failed: Sequence[Trial]) -> bool:
        """Whether it passes any of the cases that another attempt failed. A case that runs away ends the search."""
        limit = seconds = self.session.host.limits.cpu_seconds
        shared: Shared = {}
        for each in failed:
            again = self.trial(each.check, each.case, shared, _brief(limit) if each.is_out_of_time else seconds)
            seconds -= again.seconds
            if not (again.error if each.error else again.problem):  # a flaw of form costs less than an error
                return True
            if again.is_out_of_time or again.is_out_of_room:
                break
        return False

    def retell(self) -> None:
        """Explains each check's first failure again, in a process that has seen only the cases which are shown."""
        firsts = {id(each.check): each for each in reversed(self.failed) if each.error}
        checks = [*self.suite.public, *self.suite.hidden]
        shared: Shared = {}
        pictures = self.pictures
        for position, check in enumerate(checks[: len(self.checks)]):
            if (first := firsts.get(id(check))) and first.calls.may_tell_more:
                again = self.trial(check, first.case, shared, self.session.host.limits.cpu_seconds)
                self.is_unsteady |= again.error is None
                failure = self._explain(again, pictures)
                pictures &= not failure.pictures
                self.checks[position] = replace(self.checks[position], failure=failure)

    @property
    def passed(self) -> bool:
        return not self.failed and not self.broken_rule and self.is_attempted

    @property
    def is_attempted(self) -> bool:
        name = self.suite.name
        if self.suite.is_free_form:  # its points are those of the tool that it came from, also for a blank
            return self.work.is_answered(name) or any(check.passed for check in self.checks)
        return self.work.is_answered(name) or (self._has_run_code and not self.work.is_untouched(name))

    @property
    def borrowed(self) -> tuple[str, ...]:
        return tuple(name for name, function in self.lent.items() if function.calls)

    @property
    def faults(self) -> list[Fault]:
        """The exceptions in the student's code that failed a case."""
        return [fault for each in self.failed if each.error and (fault := fault_of(each.error))]

    @cached_property
    def broken_rule(self) -> Failure | None:
        return broken_rule(self.suite.name, self.suite.exercise, self.session.plan, self.lent)

    @property
    def code(self) -> Code:
        """The student's code behind the answer. For checks of the whole notebook, behind the names that failed."""
        if not self.suite.is_free_form:
            return code_of((self.suite.name,), self.session.plan, self.work.notebook.exercises)
        requests = [request for each in self.failed for request in each.calls.history]
        read = [args[0] for name, operation, args, _ in requests if (name, operation) == (ALL_NAMES, "getitem")]
        return code_of(tuple(dict.fromkeys(read)), self.session.plan, ())

    @property
    def share(self) -> Fraction:
        """Of the exercise's points, from the checks run so far."""
        hidden = [check for check in self.checks if not check.public]
        is_value = self.suite.name in self.work.notebook.values and not self.suite.is_free_form
        only_well_formed = is_value and hidden and not any(check.passed for check in hidden)
        if self.broken_rule or only_well_formed or not self.is_attempted:
            return Fraction(0)
        return marks.share([*self.checks, *self._form()], self.suite.public_share)

    def result(self) -> ExerciseResult:
        """The mark for the checks run so far. With only the public ones, it is out of their share."""
        name, points = self.suite.name, self.suite.exercise.points
        is_whole = len(self.checks) == len(self.suite.public) + len(self.suite.hidden)
        out_of = points if is_whole else marks.in_points(self.suite.public_share, points)
        if not self.is_attempted:
            blank = tuple(replace(check, passed=0, failure=None) for check in self.checks)
            return ExerciseResult(name, out_of, 0.0, Outcome.NOT_ATTEMPTED, blank)
        rules = [CheckResult(RULES, True, 0, 1, 0, self.broken_rule)] if self.broken_rule else []
        outcome = Outcome.PASSED if self.passed else Outcome.FAILED
        checks = (*rules, *self.checks, *self._form())
        return ExerciseResult(
            name, out_of, marks.in_points(self.share, points), outcome, checks, borrowed=self.borrowed
        )

    def _form(self) -> list[CheckResult]:
        """A flaw of form is one mistake, however many cases show it. So it is one check, which caps the mark."""
        for each in self.failed:
            if each.flaw:
                failure = Failure(str(each.flaw), each.calls.describe())
                return [CheckResult(FORM, each.check.public, 0, 1, 0, failure, FORM_CAP)]
        return []

    def _run_check(self, check: Check) -> None:
        trials = [self._try_in_time(check, case) for case in check.cases]
        self.first_trials = self.first_trials or trials
        self.failed += [each for each in trials if each.problem]
        errors = [each for each in trials if each.error]
        for each in trials:
            for axis, size in () if each.error else each.sizes.items():
                self.passing_sizes.setdefault(axis, Counter())[size] += 1
        # Only the first public failure with something to draw is drawn. `retell` draws for the final result.
        draws = self.pictures and check.public and not any(c.failure and c.failure.pictures for c in self.checks)
        failure = self._explain(errors[0], draws) if errors else None
        passed = len(trials) - len(errors)
        self.checks.append(
            CheckResult(check.title, check.public, check.weight, len(trials), passed, failure, check.cap)
        )

    def _try_in_time(self, check: Check, case: str) -> Trial:
        """Once a case has run out of time, the others share one more allowance, in brief turns."""
        never_ends = self.overruns >= MAX_OVERRUNS_FROM_THE_START and self.overruns == self.cases_run
        if never_ends or (self.overruns and self._seconds_left <= 0):
            return Trial(check, case, Calls(self.session, {}, {}, in_place=False), Stopped(NOT_RUN))
        limit = self.session.host.limits.cpu_seconds
        allowed = max(0 if self.overruns else self._seconds_left, _brief(limit))
        trial = self.trial(check, case, self._shared, allowed)
        self.cases_run += 1
        self._seconds_left -= trial.seconds
        if not trial.error:
            self._passing_seconds += trial.seconds
        elif self._failing_bytes > MAX_KEPT_BYTES:
            trial.forget_values()
        else:
            self._failing_bytes += trial.calls.received
        if trial.is_out_of_time:
            if not self.overruns:
                self.is_slow |= self._passing_seconds > limit / 2  # so it may have been slow, and not endless
                self._seconds_left = limit
            self.overruns += 1
        else:
            self.longest_case = max(self.longest_case, trial.seconds)
        fault = trial.calls.reply and trial.calls.reply.fault
        is_stub = fault and fault.is_placeholder and fault.function.partition(".")[0] in (self.suite.name, "")
        self._has_run_code |= not is_stub
        return trial

    def _explain(self, trial: Trial, draws: bool) -> Failure:
        if trial.error is None:
            return Failure(ONLY_LATER, trial.calls.describe())
        failure = explain(trial.error, trial.check, trial.calls)
        failure = replace(failure, advice=failure.advice or advice_for(trial.error, self.code, self.suite.advice).text)
        if draws and (draw := getattr(trial.error, "draw", None)):
            with suppress(ArithmeticError, ValueError), np.errstate(all="ignore"):  # wild values cost no mark
                return replace(failure, pictures=tuple(draw()))
        return failure


def _brief(limit: float) -> float:
    return max(limit / 20, 0.1)
