"""The cheap sources of hints, in order of certainty: a crash, a known mistake, a family."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from optkit.checks.attempt import Attempt
from optkit.checks.compare import Mismatch, find_pattern
from optkit.checks.trial import Trial, is_integers
from optkit.hints import families
from optkit.hints.crash import advice_for, crashes, endless_loop
from optkit.hints.known import Fingerprint, Known, is_whole, recognise
from optkit.records import ExerciseResult, Finding, Source
from optkit.values.faults import fault_of

INTEGERS = (
    "It fails on arrays of integers, and passes the same cases in floats. An array that is copied from one of "
    "integers, or made like it, cannot hold fractions."
)
NO_RETURN = "It returns None. Is a `return` missing, or is there a way through the function that reaches none?"
ONE_SIZE = "It works where an input has {} entries, rows or columns, and fails on other sizes. Is a size assumed?"
NOT_REFUSED = "It does not raise {} where it should. Is the test for that missing, or does it let this case through?"
MOSTLY_RIGHT = 0.6  # the share of failing cases up to which a check's suspicion is passed on
MAX_GUESSES = 2
ASSUMED = (2, 3)  # another size that the passing cases share is likelier to be chance
PROBE_SECONDS = 0.25  # for a case that is run again, unless the answer itself is slow


@dataclass
class Diagnosis:
    failed: Sequence[Trial]
    mistakes: list[str] = field(default_factory=list)
    in_part: list[str] = field(default_factory=list)  # those of the mistakes that only some cases point to
    findings: list[Finding] = field(default_factory=list)
    explained: set[str] = field(default_factory=set)  # cases. A crash's line may not be its cause.

    @property
    def unexplained(self) -> list[Trial]:
        return [each for each in self.failed if each.case not in self.explained]

    @property
    def named(self) -> set[str]:
        return {*self.mistakes, *(finding.text for finding in self.findings)}

    @property
    def leaves_something_open(self) -> bool:
        """Two known mistakes together give some values that neither gives alone."""
        return len(self.unexplained) > (len(self.failed) / 3 if len(self.mistakes) > 1 else 0)

    def add_family(self, text: str, explained: Sequence[Trial]) -> None:
        self.findings.append(Finding(Source.FAMILY, text, text))
        self.explained.update(each.case for each in explained)

    def added_to(self, result: ExerciseResult) -> ExerciseResult:
        with np.errstate(all="ignore"):
            pattern = find_pattern([each.error for each in self.failed if isinstance(each.error, Mismatch)])
        mistakes, findings = tuple(dict.fromkeys(self.mistakes)), tuple(dict.fromkeys(self.findings))
        return replace(result, pattern=pattern, mistakes=mistakes, findings=findings)


def diagnose(attempt: Attempt, known: Known, *, may_run: bool = True) -> Diagnosis:
    """Why an attempt failed. Unless `may_run`, the student's code is not called again."""
    failed = [each for each in attempt.failed if each.was_run]
    if not attempt.is_attempted:
        return Diagnosis([])
    if attempt.broken_rule:  # until it keeps the rules, nothing else matters
        return Diagnosis([], findings=[families.broken(attempt.broken_rule, attempt.code)])
    if not failed:
        return Diagnosis([])
    diagnosis, code = by_behaviour(attempt, failed, known, may_run=may_run), attempt.code
    found = list(families.wrong_functions(code))
    if found:
        diagnosis = Diagnosis(failed)  # the values are those of another function
    found += crashes([each.error for each in failed if each.error and not each.not_refused], code, attempt.suite.advice)
    for each in failed:
        if each.error and fault_of(each.error) and advice_for(each.error, code, attempt.suite.advice).cause:
            diagnosis.explained.add(each.case)
    if not diagnosis.mistakes and (size := _assumed_size(attempt, failed)):
        found.append(Finding(Source.GUESS, ONE_SIZE.format(size), ONE_SIZE.format(size)))
    if any(each.is_endless for each in failed) and not diagnosis.mistakes:
        found.append(endless_loop(code))
    for finding in families.wrong_arguments(code, fingerprint(failed), known):
        if finding.text in diagnosis.mistakes:
            diagnosis.mistakes.remove(finding.text)
            found.append(finding)
        elif diagnosis.unexplained:
            found.append(finding)
    diagnosis.findings[:0] = found
    return diagnosis


def by_behaviour(attempt: Attempt, failed: Sequence[Trial], known: Known, *, may_run: bool = True) -> Diagnosis:
    """What the failures alone show, whatever the text of the code. `attempt` is there to run cases with."""
    diagnosis = Diagnosis(failed)
    matches = recognise(fingerprint(failed), known)
    diagnosis.mistakes += [match.hint for match in matches]
    diagnosis.in_part = [match.hint for match in matches if not is_whole(match, {each.case for each in failed})]
    for match in matches:
        diagnosis.explained |= match.agreed
    if len(matches) == 2:
        first, second = matches
        diagnosis.explained |= first.fails & second.fails
        if first.agreed == second.agreed:
            diagnosis.mistakes = [f"{first.hint} Or: {second.hint}"]

    named = {str(each.flaw) for each in failed if not each.error and each.case in diagnosis.explained}
    for text in dict.fromkeys(str(each.flaw) for each in failed if each.flaw):
        if text not in named and len(diagnosis.findings) < 2:
            diagnosis.add_family(text, [each for each in failed if not each.error])
    if may_run and (cured := _cured_by_floats(attempt, diagnosis.unexplained)):
        diagnosis.add_family(INTEGERS, cured)
    if refusals := [each for each in diagnosis.unexplained if each.not_refused]:
        diagnosis.add_family(NOT_REFUSED.format(refusals[0].not_refused), refusals)
    if any(each.returned_none for each in diagnosis.unexplained):
        diagnosis.add_family(NO_RETURN, [])
    return diagnosis


def suspicions(diagnosis: Diagnosis, cases: int) -> list[Finding]:
    """The last resort, for failures that nothing else explains: what the failing checks themselves suspect."""
    failed = diagnosis.unexplained if len(diagnosis.failed) <= MOSTLY_RIGHT * cases else []
    counts = Counter(vars(each.error).get("suspicion", "") for each in failed if each.error)
    likely = [text for text, count in counts.most_common(MAX_GUESSES) if count > 1 or 2 * count >= len(failed)]
    return [Finding(Source.GUESS, text, text) for text in likely if text]


def fingerprint(failed: Sequence[Trial]) -> Fingerprint:
    return {each.case: each.symptom for each in failed if each.was_run}


def _assumed_size(attempt: Attempt, failed: Sequence[Trial]) -> int | None:
    """The length along some axis of an argument that nearly all passing cases have, and no failing one."""
    found = []
    for axis, passing in attempt.passing_sizes.items():
        [(size, count)] = passing.most_common(1)
        failing = [each.sizes[axis] for each in failed if axis in each.sizes]
        if count >= max(3, 0.75 * passing.total()) and size not in failing and len(set(failing)) > 1:
            found.append(size)
    return min(found) if found and min(found) in ASSUMED else None


def _cured_by_floats(attempt: Attempt, failed: Sequence[Trial]) -> list[Trial]:
    suspects = [each for each in failed if each.error and each.has_integers and not each.is_out_of_time]
    seconds = max(PROBE_SECONDS, 4 * attempt.longest_case)
    cured: list[Trial] = []
    for tried, each in enumerate(suspects, 1):
        if not attempt.trial(each.check, each.case, {}, seconds, _in_floats).error:
            cured.append(each)
        elif tried > 2 * len(cured) + 1:
            return []
    return cured


def _in_floats(argument: Any) -> Any:
    return np.array(argument, float) if is_integers(argument) else argument
