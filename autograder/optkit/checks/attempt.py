"""Running one exercise's checks on one answer."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from optkit.checks import marks
from optkit.checks.answer import Answer, Raised
from optkit.checks.compare import Mismatch, find_pattern
from optkit.checks.suite import BrokenCheck, Check
from optkit.hints.known import Fingerprint, recognise, symptom
from optkit.loading.session import Reply, Session
from optkit.records import CheckResult, ExerciseResult, Failure, Outcome
from optkit.values.functions import Counted, Stopped

NOT_RUN = Failure("Not run: an earlier check of this exercise used up its time.")


@dataclass
class Attempt:
    """Gathers results over one or more runs of checks, with the reference standing in for `lent`."""

    exercise: str
    session: Session
    lent: Mapping[str, Counted] = field(default_factory=dict)
    pictures: bool = True
    checks: list[CheckResult] = field(default_factory=list)
    fingerprint: dict[str, list[float]] = field(default_factory=dict)
    mismatches: list[Mismatch] = field(default_factory=list)
    shared: dict[object, Reply] = field(default_factory=dict)
    attempted: bool = False
    out_of_time: bool = False

    def run(self, checks: Sequence[Check], seconds: float) -> None:
        if not self.out_of_time:
            self.session.begin(seconds, self.lent)
        changed_inputs = False
        for check in checks:
            failures = []
            # Changing an input is one mistake, so it costs one check of a run and not every one.
            excused = changed_inputs
            for case, arguments in check.cases.items():
                if self.out_of_time:
                    failures.append(NOT_RUN)
                    continue
                answer = Answer(self.exercise, self.session, self.lent, self.shared)
                fault = _fault(check, answer, arguments)
                if fault is None and answer.changed and not excused:
                    changed_inputs = True
                    fault = AssertionError(
                        f"Inputs must be left unchanged, but it changed {answer.changed}. `x += step` and "
                        "`x[i] = …` change the caller's array, and np.asarray makes no copy: np.array does."
                    )
                self.attempted |= not answer.is_stub
                if fault is not None:
                    self._record(case, fault, answer)
                    failures.append(failures[0] if failures else self._explain(fault, answer))
                    self._illustrate(failures, fault)
            cases = len(check.cases)
            first = failures[0] if failures else None
            self.checks.append(
                CheckResult(check.title, check.public, check.weight, cases, cases - len(failures), first)
            )

    @property
    def passed(self) -> bool:
        return all(check.passed == check.cases for check in self.checks)

    @property
    def borrowed(self) -> tuple[str, ...]:
        return tuple(name for name, function in self.lent.items() if function.calls)

    def score(self, points: float) -> float:
        return marks.score(points, self.checks)

    def result(self, points: float, known: Sequence[tuple[str, Fingerprint]]) -> ExerciseResult:
        """The mark for the checks run so far. With only the public ones, it is out of their share."""
        out_of = marks.public_points(points) if all(check.public for check in self.checks) else points
        if not self.attempted and self.exercise not in self.session.unusable:
            blank = tuple(replace(check, failure=None) for check in self.checks)
            return ExerciseResult(self.exercise, out_of, 0.0, Outcome.NOT_ATTEMPTED, blank)
        with np.errstate(all="ignore"):
            pattern = find_pattern(self.mismatches)
        return ExerciseResult(
            self.exercise,
            out_of,
            self.score(points),
            Outcome.PASSED if self.passed else Outcome.FAILED,
            tuple(self.checks),
            pattern,
            recognise(self.fingerprint, known, sum(check.cases for check in self.checks)),
            self.borrowed,
        )

    def _record(self, case: str, fault: BaseException, answer: Answer) -> None:
        reply = answer.reply
        complaint = "".join(reply.kinds[:1]).lower() if reply and isinstance(fault, Raised) else str(fault)
        self.fingerprint[case] = symptom(complaint, reply.value if reply else None)
        self.out_of_time = isinstance(fault, Stopped) and fault.out_of_time
        if isinstance(fault, Mismatch):
            self.mismatches.append(fault)

    def _explain(self, fault: BaseException, answer: Answer) -> Failure:
        return answer.failure(None if isinstance(fault, Raised) else str(fault) or "This does not hold.")

    def _illustrate(self, failures: list[Failure], fault: BaseException) -> None:
        """Draws for the first failure shown that has something to draw."""
        draw: Callable[[], Any] | None = getattr(fault, "draw", None)
        if draw and self.pictures and len(failures) == 1:
            with suppress(ArithmeticError, ValueError), np.errstate(all="ignore"):  # wild values cost no mark
                failures[0] = replace(failures[0], pictures=tuple(draw()))
            self.pictures = not failures[0].pictures


def _fault(check: Check, answer: Answer, arguments: Mapping[str, Any]) -> BaseException | None:
    """Why the answer fails this case, or None. Anything else that goes wrong, a skip included, is ours."""
    try:
        with np.errstate(all="ignore"):
            check.function(**arguments, **{check.exercise: answer})
    except (AssertionError, Raised, Stopped) as fault:
        return fault
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if type(error).__name__ == "Failed":  # pytest.fail
            return AssertionError(str(error))
        frames, folder = traceback.extract_tb(error.__traceback__), Path(check.function.__code__.co_filename).parent
        last = next((frame for frame in reversed(frames) if Path(frame.filename).parent == folder), frames[-1])
        place = f"{Path(last.filename).name}, line {last.lineno}"
        raise BrokenCheck(f"{check.function.__name__} ended with {error!r} in {place}") from error
    return None
