"""The cheap sources of hints, in order of certainty: a crash, a known mistake, a family."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from optkit.checks.attempt import Attempt
from optkit.checks.compare import Mismatch, find_pattern
from optkit.checks.trial import Trial, is_integers
from optkit.hints import families
from optkit.hints.crash import crashes, endless_loop
from optkit.hints.known import Fingerprint, Known, is_whole, recognise, resembled
from optkit.records import ExerciseResult, Finding, Source

INTEGERS = (
    "It fails on arrays of integers, and passes the same cases in floats. An array that is copied from one of "
    "integers, or made like it, cannot hold fractions."
)
NO_RETURN = "It returns None. Is a `return` missing, or is there a way through the function that reaches none?"
PROBE_SECONDS = 0.25  # for a case that is run again, unless the answer itself is slow


@dataclass
class Diagnosis:
    failed: Sequence[Trial]
    mistakes: list[str] = field(default_factory=list)
    in_part: list[str] = field(default_factory=list)  # those of the mistakes that only some cases point to
    findings: list[Finding] = field(default_factory=list)
    explained: set[str] = field(default_factory=set)  # cases. A crash's line may not be its cause, so it explains none.

    @property
    def unexplained(self) -> list[Trial]:
        return [each for each in self.failed if each.case not in self.explained]

    def add_family(self, text: str, explained: Sequence[Trial]) -> None:
        self.findings.append(Finding(Source.FAMILY, text, text))
        self.explained.update(each.case for each in explained)

    def add_resemblance(self, known: Known, cases: int) -> None:
        """The last resort among the known mistakes, for failures that nothing else explains."""
        hint = resembled(fingerprint(self.unexplained), known, cases) if self.unexplained and not self.mistakes else ""
        if hint and hint not in [finding.text for finding in self.findings]:
            self.findings.append(Finding(Source.RESEMBLANCE, hint, hint))

    def added_to(self, result: ExerciseResult) -> ExerciseResult:
        with np.errstate(all="ignore"):
            pattern = find_pattern([each.error for each in self.failed if isinstance(each.error, Mismatch)])
        mistakes, findings = tuple(dict.fromkeys(self.mistakes)), tuple(dict.fromkeys(self.findings))
        return replace(result, pattern=pattern, mistakes=mistakes, findings=findings)


def diagnose(attempt: Attempt, known: Known, *, may_run: bool = True) -> Diagnosis:
    """Why an attempt failed. Unless `may_run`, the student's code is not called again."""
    failed = [each for each in attempt.failed if each.was_run]
    if not (failed and attempt.is_attempted):
        return Diagnosis([])
    diagnosis, code = by_behaviour(attempt, failed, known, may_run=may_run), attempt.code
    found = list(families.wrong_functions(code))
    if found:
        diagnosis = Diagnosis(failed)  # the values are those of another function
    found += crashes([each.error for each in failed if each.error], code, attempt.suite.advice)
    if any(each.is_endless for each in failed):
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
    if any(each.returned_none for each in diagnosis.unexplained):
        diagnosis.add_family(NO_RETURN, [])
    return diagnosis


def fingerprint(failed: Sequence[Trial]) -> Fingerprint:
    return {each.case: each.symptom for each in failed if each.was_run}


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
