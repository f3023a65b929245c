"""Running one exercise's checks on one answer."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from optkit.checks import marks
from optkit.checks.calls import Calls
from optkit.checks.case import complaint, explain, run_case
from optkit.checks.compare import Mismatch, find_pattern
from optkit.checks.rules import broken_rule
from optkit.checks.suite import Check, Suite
from optkit.hints.known import Fingerprint, recognise, symptom
from optkit.loading.session import Reply, Session
from optkit.loading.work import Work
from optkit.records import CheckResult, ExerciseResult, Failure, Outcome
from optkit.values.faults import Fault, fault_of
from optkit.values.functions import Counted, Stopped

NOT_RUN = Failure("Not run: earlier checks of this exercise used up its time.")
ONLY_LATER = "It passes this call by itself, and fails it after other calls. Does it keep anything between calls?"
CHANGED = (
    "Inputs must be left unchanged, but it changed {}. `x += step` and `x[i] = …` change the caller's array, "
    "and np.asarray makes no copy: np.array does."
)
RULES = "Keeps to the exercise's rules."
MAX_OVERRUNS_FROM_THE_START = 3  # an answer that has ended on none of them is taken to end on nothing


@dataclass
class FailedCase:
    check: Check
    case: str
    error: BaseException | None  # None if it was not run
    may_tell_more: bool = False  # its process had seen inputs, which what came back could give away


@dataclass
class Attempt:
    """Gathers results over the public and then the hidden checks, with the reference standing in for `lent`."""

    suite: Suite
    work: Work
    session: Session
    lent: Mapping[str, Counted] = field(default_factory=dict)
    pictures: bool = True
    checks: list[CheckResult] = field(default_factory=list)
    failed: list[FailedCase] = field(default_factory=list)
    fingerprint: dict[str, list[float]] = field(default_factory=dict)
    overruns: int = 0  # cases that ran out of time
    is_slow: bool = False  # near enough to its limit for the machine to decide the mark
    is_unsteady: bool = False  # a case that failed has passed when run again
    _shared: dict[bytes, Reply] = field(default_factory=dict)
    _seconds_left: float = 0.0
    _has_ended: bool = False  # on some case
    _has_run_code: bool = False  # and not only a placeholder

    def run(self, *, public: bool) -> None:
        host = self.session.host
        if not self.overruns:
            self._seconds_left = host.limits.cpu_seconds * host.grace
        # Changing an input is one mistake, so it costs one check of a run and not every one.
        excused = False
        for check in self.suite.public if public else self.suite.hidden:
            excused |= self._run_check(check, excused)
        self.is_slow |= not self.overruns and self._seconds_left < host.limits.cpu_seconds * (host.grace - 1)

    def passes_any(self, failed: Sequence[FailedCase]) -> bool:
        """Whether it passes any of the cases that another attempt failed. Nothing is recorded."""
        limits = self.session.host.limits
        shared: dict[bytes, Reply] = {}
        self.session.host.seconds_left = limits.cpu_seconds
        for each in failed:
            if _is_out_of_time(each.error):
                self.session.host.seconds_left = _brief(limits.cpu_seconds)
            error, calls = self._try(each.check, each.case, shared)
            if _is_out_of_time(error) or (error is None and not calls.changed):
                return error is None
        return False

    def retell(self) -> None:
        """Explains each check's first failure again, in a process that has seen only the cases which are shown."""
        firsts = {id(each.check): each for each in reversed(self.failed)}
        checks = [*self.suite.public, *self.suite.hidden]
        shared: dict[bytes, Reply] = {}
        pictures = self.pictures
        for position, check in enumerate(checks[: len(self.checks)]):
            if (first := firsts.get(id(check))) and first.may_tell_more:
                self.session.host.seconds_left = self.session.host.limits.cpu_seconds
                error, calls = self._try(check, first.case, shared)
                error = error or _changed_input(calls)
                self.is_unsteady |= error is None
                failure = explain(error, check, calls) if error else Failure(ONLY_LATER, calls.describe())
                failure = _illustrated(failure, error) if pictures else failure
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
    def share(self) -> Fraction:
        """Of the exercise's points, from the checks run so far."""
        hidden = [check for check in self.checks if not check.public]
        is_value = self.suite.name in self.work.notebook.values and not self.suite.is_free_form
        only_well_formed = is_value and hidden and not any(check.passed for check in hidden)
        if self.broken_rule or only_well_formed or not self.is_attempted:
            return Fraction(0)
        return marks.share(self.checks, self.suite.public_share)

    def result(self, known: Sequence[tuple[str, Fingerprint]] = ()) -> ExerciseResult:
        """The mark for the checks run so far. With only the public ones, it is out of their share."""
        name, points = self.suite.name, self.suite.exercise.points
        is_whole = len(self.checks) == len(self.suite.public) + len(self.suite.hidden)
        out_of = points if is_whole else marks.in_points(self.suite.public_share, points)
        if not self.is_attempted:
            blank = tuple(replace(check, passed=0, failure=None) for check in self.checks)
            return ExerciseResult(name, out_of, 0.0, Outcome.NOT_ATTEMPTED, blank)
        rules = [CheckResult(RULES, True, 0, 1, 0, self.broken_rule)] if self.broken_rule else []
        with np.errstate(all="ignore"):
            pattern = find_pattern([each.error for each in self.failed if isinstance(each.error, Mismatch)])
        return ExerciseResult(
            name,
            out_of,
            marks.in_points(self.share, points),
            Outcome.PASSED if self.passed else Outcome.FAILED,
            (*rules, *self.checks),
            pattern,
            recognise(self.fingerprint, known, sum(check.cases for check in self.checks)),
            self.borrowed,
        )

    def _run_check(self, check: Check, excused: bool) -> bool:
        """Returns whether it was charged for a changed input."""
        before, charged = len(self.failed), False
        failure = None
        for case in check.cases:
            if self._has_given_up:
                self.failed.append(FailedCase(check, case, None))
                failure = failure or NOT_RUN
                continue
            error, calls = self._try_in_time(check, case)
            if error is None and calls.changed and not excused:
                error, charged = _changed_input(calls), True
            if error is not None:
                self._record(check, case, error, calls)
                failure = failure or self._explain(error, check, calls)
        passed = len(check.cases) - (len(self.failed) - before)
        self.checks.append(CheckResult(check.title, check.public, check.weight, len(check.cases), passed, failure))
        return charged

    @property
    def _has_given_up(self) -> bool:
        never_ends = self.overruns >= MAX_OVERRUNS_FROM_THE_START and not self._has_ended
        return never_ends or (self.overruns > 0 and self._seconds_left <= 0)

    def _try_in_time(self, check: Check, case: str) -> tuple[BaseException | None, Calls]:
        """Once a case has run out of time, the others share one more allowance, in brief turns."""
        host = self.session.host
        limit = host.limits.cpu_seconds
        host.seconds_left = allowed = _brief(limit) if self.overruns else self._seconds_left
        error, calls = self._try(check, case, self._shared)
        self._seconds_left -= allowed - host.seconds_left
        if _is_out_of_time(error):
            if not self.overruns:
                self.is_slow |= allowed < limit  # the cases before it, which did end, took much of the time
                self._seconds_left = limit
            self.overruns += 1
        else:
            self._has_ended = True
        fault = calls.reply and calls.reply.fault
        is_stub = fault and fault.is_placeholder and fault.function.partition(".")[0] in (self.suite.name, "")
        self._has_run_code |= not is_stub
        return error, calls

    def _try(self, check: Check, case: str, shared: dict[bytes, Reply]) -> tuple[BaseException | None, Calls]:
        in_place = self.suite.exercise.in_place or self.suite.is_free_form
        calls = Calls(self.session, self.lent, shared, in_place=in_place)
        return run_case(check, check.cases[case], calls, self.work.notebook.values), calls

    def _record(self, check: Check, case: str, error: BaseException, calls: Calls) -> None:
        fault = fault_of(error)
        returned = calls.reply.value if calls.reply else None
        self.fingerprint[case] = symptom(fault.kind.lower() if fault else complaint(error), returned)
        self.failed.append(FailedCase(check, case, error, calls.may_tell_more))

    def _explain(self, error: BaseException, check: Check, calls: Calls) -> Failure:
        """Only the first public failure with something to draw is drawn. `retell` draws for the final result."""
        failure = explain(error, check, calls)
        wanted = self.pictures and check.public and not any(c.failure and c.failure.pictures for c in self.checks)
        return _illustrated(failure, error) if wanted else failure


def _brief(limit: float) -> float:
    return max(limit / 20, 0.1)


def _is_out_of_time(error: BaseException | None) -> bool:
    return isinstance(error, Stopped) and error.out_of_time


def _changed_input(calls: Calls) -> AssertionError | None:
    return AssertionError(CHANGED.format(calls.changed)) if calls.changed else None


def _illustrated(failure: Failure, error: BaseException | None) -> Failure:
    if draw := getattr(error, "draw", None):
        with suppress(ArithmeticError, ValueError), np.errstate(all="ignore"):  # wild values cost no mark
            return replace(failure, pictures=tuple(draw()))
    return failure
